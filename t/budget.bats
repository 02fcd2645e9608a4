#!/usr/bin/env bats
# sw-budget, and the account tree as a table.

load helper

setup() {
	cd "$BATS_TEST_TMPDIR" || return
	tsv 'node|gpus' 'n1|8' >cluster.tsv
	tsv 'account|shares' 'a|4' 'b|1' >accounts.tsv
}

# weights [OPTION ...]: the weights of jobs.tsv.
weights() {
	sw-budget --accounts accounts.tsv --cluster cluster.tsv "$@" jobs.tsv | columns job weight
}

# active ROW ...: writes jobs.tsv from rows of job|account|user|weight.
active() {
	tsv 'job|account|user|weight|gpus|status' "${@/%/|1|active}" >jobs.tsv
}

@test "with nothing owed, weights follow the shares and are divided among a user's jobs" {
	active 'j1|a|u|' 'j2|b|v|3' 'j3|b|v|'
	weights | same 'j1|1' 'j2|0.1875' 'j3|0.0625'
}

@test "a job that is not active, or has no GPUs, keeps its weight and takes none from the others" {
	tsv 'job|account|weight|gpus|status' 'j1|a||1|active' 'j2|a|7|1|finished' 'j3|a|5|0|active' >jobs.tsv
	weights | same 'j1|1' 'j2|7' 'j3|5'
}

@test "past usage lowers a weight" {
	tsv 'account|usage' 'a|500' 'b|0' >accounts.tsv
	active 'j1|a||' 'j2|b||'
	weights | same 'j1|0.25' 'j2|1'
}

@test "an account that is owed much outweighs one with more shares" {
	tsv 'account|credit_s' 'a|-9000' 'b|9000' 'gone|5' >usage.tsv
	active 'j1|a||' 'j2|b||'
	weights --usage usage.tsv >got
	holds "$(sed -n 's/j1|//p' got) < 1e-9"
	grep -qx 'j2|1' got
}

@test "the remaining time of non-preemptible jobs counts against their account" {
	tsv 'job|account|gpus|status|preemptible|attained_s|remaining_s' 'j1|a|4|active|yes|60|9000' \
		'j2|b|1|active|no|0|9000' >jobs.tsv
	weights | same 'j1|1' 'j2|0.25'
	sed -i 's/yes/no/' jobs.tsv
	weights >got
	holds "$(sed -n 's/j1|//p' got) < 1e-3"
	grep -qx 'j2|1' got
}

@test "a tree of only the root gives each user one share" {
	tsv account root >accounts.tsv
	active 'j1||u|' 'j2||v|' 'j3||v|'
	weights | same 'j1|1' 'j2|0.5' 'j3|0.5'
}

@test "the children of an account whose shares are parent compete with its siblings" {
	tsv 'account|parent|shares' 'a||1' 'p||parent' 'b|p|2' >accounts.tsv
	active 'j1|a||' 'j2|b||'
	weights | same 'j1|0.5' 'j2|1'
}

@test "a job without an account is in its user's, and an unknown account is named" {
	tsv 'account|user|shares' 'a||4' 'a|u|' >accounts.tsv
	active 'j1||u|' 'j2|typo|v|'
	weights 2>said | same 'j1|1' 'j2|0.25'
	grep -q "jobs.tsv:3: account: 'typo' is not in accounts.tsv" said
}

@test "sw-plan runs the stage if and only if the snapshot has accounts, as the pipe does" {
	cp -R "$ROOT/examples/snapshot" D
	sw-plan --keep plain D >/dev/null
	[ ! -e plain/budget.tsv ]
	cp "$ROOT/examples/accounts.tsv" D
	tsv 'account|credit_s' 'teaching|-500' 'vision|-90000' 'language|90000' >D/usage.tsv
	sw-plan --keep kept D >/dev/null
	sw-budget --accounts D/accounts.tsv --usage D/usage.tsv --cluster D/cluster.tsv \
		kept/estimate.tsv | cmp - kept/budget.tsv
	sw-solve --cluster D/cluster.tsv --leases D/leases.tsv kept/budget.tsv | cmp - kept/solve.tsv
	# Within research, language is owed, so chi's two jobs come before all of vision's.
	columns rank user <kept/solve.tsv | grep -v '^|\|dev' | sort -n | sed -n 1,2p | cut -d '|' -f 2 |
		same chi chi
}

@test "a cycle, an unknown parent, a negative share or a repeat is refused with its line" {
	active 'j1|a||'
	refused() {
		tsv 'account|user|parent|shares' "${@:2}" >accounts.tsv
		refuses "accounts.tsv:$1" sw-budget --accounts accounts.tsv --cluster cluster.tsv jobs.tsv
	}
	refused '4: parent: a cycle' 'a||c|' 'b||a|' 'c||b|' 'd||c|'
	refused '2: parent: a cycle' 'a||a|'
	refused '3: parent: a cycle' 'a|||' 'root||a|'
	refused "3: parent: 'x' is unknown" 'a|||' 'b||x|'
	refused "2: account: 'x' is unknown" 'x|u||'
	refused "3: shares: '-1'" 'a|||' 'a|u||-1'
	refused "4: user: 'u' is repeated from line 3" 'a|||' 'a|u||' 'a|u||2'
}

@test "an account that is owed time can displace a debtor beside a third account's pinned job" {
	mkdir s
	tsv 'node|gpus' 'n|4' >s/cluster.tsv
	tsv account owed debtor third >s/accounts.tsv
	tsv 'account|credit_s' 'owed|3000' 'debtor|-3000' >s/usage.tsv
	tsv 'job|state|place|since' 'd|running|n:0,n:1,n:2|0' 'pinned|running|n:3|0' >s/leases.tsv
	tsv 'job|submit|gpus|account|limit_s|preemptible' 'd|0|3|debtor|30000|' 'pinned|0|1|third|90000|no' \
		'new|900|1|owed|600|' >s/jobs.tsv
	sw-plan --now 1000 s | columns job action | has -x 'new|create'
}

@test "an account that understates its lengths gets no more than its share" {
	tsv account red blue >accounts.tsv
	tsv 'node|gpus|type|speed' 'a|4|slow|1' 'b|4|fast|2' >cluster.tsv
	awk 'BEGIN { OFS = "\t"; print "job", "submit", "gpus", "account", "profile", "regimes", "epochs", "preemptible"
		for (i = 0; i < 200; i++)
			print "j" i, i, 1 + int(i / 2) % 2, i % 2 ? "red" : "blue", "1:1440", "1:10", i % 2 ? 1 : 10, "no" }' >trace.tsv
	sw-sim --cluster cluster.tsv --accounts accounts.tsv --round 600 trace.tsv | columns account gpus start finish |
		awk -F '|' '$3 < 172800 { held[$1] += $2 * ($4 - $3) } END { print held["red"] / held["blue"] }' >ratio
	near "$(cat ratio)" 1 0.2
}

@test "a round charges the time since the last one to the job that ran in it, not to the next" {
	sw-init --local --gpus 1 box >/dev/null
	tsv account a b >box/accounts.tsv
	export SW_DIR=$PWD/box
	sw-round --act
	first=$(sw-submit --account a -- sleep 4)
	sw-round --act
	second=$(sw-submit --account b -- true)
	until sw-job wait --timeout 1 "$first" "$second" 2>/dev/null; do sw-round --act; done
	sw-round --act
	columns account user usage <box/latest/next-usage.tsv | sed -n 's/||/ /p' >used
	holds "$(sed -n 's/^a //p' used) >= 3.9 && $(sed -n 's/^b //p' used) < 3.9"
}
