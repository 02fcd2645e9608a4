#!/usr/bin/env bats
# Jobs that declare nothing and may not be preempted: their forecasts, bids and reservations. The
# numbers are worked out by hand from sw-predict(1) and sw-method(7).

load helper

# guess [OPTION ...]: the forecasts of the unfinished jobs of jobs.tsv at 10,000 s.
guess() {
	[ -e leases.tsv ] || tsv 'job|state|place' >leases.tsv
	tsv 'job|epoch|batch|seconds' | sw-predict --jobs jobs.tsv --leases leases.tsv --now 10000 "$@" |
		columns job basis remaining_s | grep -v '|finished|'
}

@test "width, user, name and burst each refine the estimate before" {
	# (600 + 2 x 1800) / 3 = 1400, then 1133.33, 955.56, and (600 + 955.56) / 2.
	tsv 'job|submit|gpus|user|name|finish|run_s' 'old|0|4|ana|try-1|700|600' 'burst|1|4|ana|try-22||' \
		'name|900|4|ana|try-3||' 'user|901|4|ana|other||' 'width|902|7|ben|try-1||' 'wider|903|8|ana|try-1||' >jobs.tsv
	guess | same 'burst|burst|777.778' 'name|name|955.556' 'user|user|1133.333' 'width|width|1400' \
		'wider|attained|1800'
	guess --learn no | cut -d '|' -f 2- | uniq | same 'attained|1800'
}

@test "an account stands in for the user, and a model, with its digits, for the name" {
	tsv 'job|submit|gpus|account|model|finish|run_s' 'old|0|1|lab|net18|700|600' 'a|900|1|lab|net18||' \
		'b|901|1|lab|net50||' 'c|902|1|shop|net18||' >jobs.tsv
	guess | same 'a|name|955.556' 'b|user|1133.333' 'c|width|1400'
}

@test "failed and cancelled jobs teach too, unless they never ran" {
	tsv 'job|submit|gpus|finish|run_s|outcome' 'f|0|1|700|100|failed' 'c|0|1|700|300|cancelled' \
		'never|0|1|700||cancelled' 'new|900|1|||' >jobs.tsv
	guess | same 'new|width|1000'
}

@test "run times count in proportion to the time limit, and jobs with another limit teach nothing" {
	# (0.2 + 2 x 0.5) / 3 = 0.4 of the limit, and (0.2 + 2 x 0.4) / 3 for the same user and limit.
	tsv 'job|submit|gpus|user|limit_s|finish|run_s' 'old|0|1|ana|4500|950|900' 'same|900|1|ana|4500||' \
		'near|901|1|ana|8000||' 'far|902|1|ana|259200||' 'none|903|1|ana|||' >jobs.tsv
	guess | same 'same|user|1500' 'near|width|3200' 'far|limit|259200' 'none|attained|1800'
}

@test "a job that has started runs as long again, or 4 times if preemptible, within its limit" {
	tsv 'job|submit|gpus|limit_s|finish|run_s|preemptible' 'old|0|1|4500|950|900|no' 'a|900|1|4500|||no' \
		'b|901|1|4500|||no' 'c|902|1|4500|||no' 'd|903|1|4500|||no' 'e|904|1|4500|||yes' >jobs.tsv
	tsv 'job|state|place|served_s' 'a|suspended||300' 'b|suspended||1000' 'c|suspended||4000' \
		'd|suspended||6000' 'e|suspended||500' >leases.tsv
	guess | same 'a|width|1500' 'b|width|1000' 'c|width|500' 'd|attained|6000' 'e|width|2000'
}

@test "what a burst's running jobs have run counts for those that wait" {
	tsv 'job|submit|gpus|user' 'runs|0|1|ana' 'waits|1|1|ana' 'later|600|1|ana' >jobs.tsv
	tsv 'job|state|place|since' 'runs|running|n:0|1000' >leases.tsv
	guess | same 'runs|attained|9000' 'waits|burst|10800' 'later|attained|1800'
}

@test "priors of the first release teach their user's jobs of that width, with or without a limit" {
	tsv 'job|finish|run_s|gpus|user' 'old|700|600|2|ana' >priors.tsv
	tsv 'job|submit|gpus|user|limit_s' 'a|900|2|ana|' 'b|901|2|ana|6000' 'c|902|8|ana|6000' >jobs.tsv
	guess --priors priors.tsv | same 'a|user|1400' 'b|user|2200' 'c|limit|6000'
}

# A trace of 400 short jobs of two users, with a hundred names, and then a queue.
many_names() {
	awk 'BEGIN { OFS = "\t"; print "job", "submit", "gpus", "user", "name", "profile", "regimes", "preemptible"
		for (i = 0; i < 430; i++) {
			k = i < 400 ? i : 400
			print "j" i, k * 240, 1, "u" i % 2, sprintf("%c%c", 97 + k % 10, 97 + k / 10 % 10),
			    "1:" 100 + i * 37 % 300, "1:1", "no"
		} }'
}

@test "priors stay bounded, and give the same forecasts as the jobs that they stand for" {
	many_names >trace.tsv
	sw-sim --gpus 2 --record round --at 804 trace.tsv >run.tsv
	columns user <round/priors.tsv | sort | uniq -c | tr -d ' ' | same 64u0 64u1
	sw-plan --keep out round >/dev/null
	columns job basis basis_jobs remaining_s <out/predict.tsv >from-priors
	has '|burst|' from-priors
	# The same moment, with every ended job in the table.
	paste <(cut -f 1-5,8 trace.tsv) <(echo 'finish|run_s' | tr '|' '\t'; columns finish start <run.tsv |
		awk -F '|' '$1 <= 804 * 120 { print $1 "\t" $1 - $2; next } { print "\t" }') >jobs.tsv
	sw-predict --jobs jobs.tsv --leases round/leases.tsv --now $((804 * 120)) round/epochs.tsv |
		columns job basis basis_jobs remaining_s | grep -v '|finished|' | diff from-priors -
}

@test "short tries on one GPU say nothing of a wide job with a limit of three days" {
	tsv 'node|gpus' 'box|8' >cluster.tsv
	tsv 'job|submit|gpus|user|limit_s|preemptible|finish|run_s' 't1|0|1|ana||no|60|60' \
		't2|100|1|ana||no|160|60' 't3|200|1|ana||no|260|60' 'ben-1h|3000|8|ben|3600|no||' \
		'ana-3day|3900|8|ana|259200|no||' >jobs.tsv
	sw-plan --now 4000 . | columns job | same ben-1h
}

# solve GPUS 'OPTION ...' ROW ...: plans undeclared jobs given as
# job|gpus|remaining_s|waited|attained_s|limit_s|weight. Those with service run, on the first GPUs.
solve() {
	local options=$2

	tsv 'node|gpus' "n|$1" >cluster.tsv
	shift 2
	printf '%s\n' "$@" | awk -F '|' -v OFS='\t' 'BEGIN {
			print "job", "submit", "gpus", "remaining_s", "remaining_hi_s", "age_s", "attained_s", "limit_s",
			    "weight", "preemptible\tbasis\tstatus\tcontention\trho\tnow"
			print "job", "state", "place" >"leases.tsv" }
		{ print $1, 1e7 - $4 - $5, $2, $3, $6 == "" ? 2 * $3 : $6 - $5, $4 + $5, $5 + 0, $6, $7,
			    ($1 ~ /^declared/ ? "no\tprofile" : "no\tuser") "\tactive\t1\t1\t10000000" }
		$5 > 0 { for (place = ""; $2-- > 0;) place = place ",n:" gpu++
			print $1, "running", substr(place, 2) >"leases.tsv" }' >jobs.tsv
	# shellcheck disable=SC2086 # several words
	sw-solve --cluster cluster.tsv --leases leases.tsv --round 100 --restart 0 --guard no $options jobs.tsv
}

# The jobs that start now.
starting() {
	columns job attained_s r0 | sed -n 's/|0|1$//p'
}

@test "the bid is weight over hours left, whatever the width and the wait" {
	solve 8 '' 'wide|8|900|0' 'old|1|1800|3000' 'heavy|1|3600|0|||3' | columns job bid | sort |
		same 'heavy|3' 'old|2' 'wide|4'
}

@test "overdue jobs go first, the oldest first, after an hour where nobody else waits" {
	solve 1 '' 'old|1|9000|3500' 'new|1|100|0' | starting | same new
	solve 1 '' 'older|1|9000|3700' 'old|1|8000|3600' 'new|1|100|0' | starting | same older
}

@test "overdue is 50 times the mean wait of the running jobs, and at most three days" {
	solve 2 '' 'runs|1|100|200|100' 'old|1|9000|9900' 'new|1|100|0' | starting | same new
	solve 2 '' 'runs|1|100|200|100' 'old|1|9000|10000' 'new|1|100|0' | starting | same old
	solve 2 '' 'runs|1|100|20000|100' 'old|1|9000|259000' 'new|1|100|0' | starting | same new
	solve 2 '' 'runs|1|100|20000|100' 'old|1|9000|259200' 'new|1|100|0' | starting | same old
}

@test "overdue jobs go first only on their share of the GPUs, counting those that started so" {
	queue=('a|1|9000|4e5' 'b|1|9000|3e5' 'c|1|9000|3e5' 'x|1|100|0' 'y|1|100|0' 'z|1|100|0')
	solve 4 '' "${queue[@]}" | starting | same a x y z
	solve 4 '--overdue-share 0.5' "${queue[@]}" | starting | same a b x y
	solve 3 '--overdue-share 0' "${queue[@]}" | starting | same x y z
	solve 4 '' 'runs|1|100|3e5|100' "${queue[@]}" | starting | same x y z
}

@test "a job with 1/256 of the weight is overdue after twice as long, and one with none never" {
	solve 1 '' 'old|1|9000|7100' 'new|1|100|0|||256' | starting | same new
	solve 1 '' 'old|1|9000|7200' 'new|1|100|0|||256' | starting | same old
	solve 1 '' 'old|1|9000|1e6|||0' 'new|1|100|0' | starting | same new
}

@test "a reservation that idles at most half an hour of the cluster is made at once" {
	# Half of the GPUs idle until the limit: 1,800 s of the cluster, and then 1,850.
	solve 2 '' 'runs|1|100|0|100|3700' 'gang|2|100|0' 'long|1|9000|0||9000' | starting | same
	solve 2 '' 'runs|1|100|0|100|3800' 'gang|2|100|0' 'long|1|9000|0||9000' | starting | same long
}

@test "a dearer one needs a wait of 4 times the delay to the others, and 1 times once overdue" {
	# 2,000 s of the cluster is 200 s too many, for each of two jobs.
	others=('runs|1|100|0|100|4100' 'a|1|9000|0||9000' 'b|1|9000|0||9000')
	solve 2 '' "${others[@]}" 'gang|2|100|1500' | starting | same a
	solve 2 '' "${others[@]}" 'gang|2|100|1600' | starting | same
	# Now it is 3,000 s too many.
	others[0]='runs|1|100|0|100|9700'
	others[1]='a|1|9000|0||20000' others[2]='b|1|9000|0||20000'
	solve 2 '' "${others[@]}" 'gang|2|100|5900' | starting | same a
	solve 2 '' "${others[@]}" 'gang|2|100|6000' | starting | same
	# The delay to much lighter jobs does not count.
	solve 2 '' "${others[@]}" 'gang|2|100|10|||1e4' | starting | same
}

@test "only the first undeclared job that does not fit gets a reservation" {
	# The first needs 3 of 4 GPUs and leaves one spare. The second would need that one too.
	solve 4 '' 'runs|3|100|0|100|600' 'first|3|100|0' 'second|4|200|0' 'long|1|9000|0||9000' | starting | same long
}

@test "a job passes a reservation by its limit, or without one by a guess of at most four hours" {
	gang=('runs|7|20000|0|100' 'gang|8|10|1e5')
	solve 8 '' "${gang[@]}" 'x|1|100|0||20000' | starting | same x
	solve 8 '' "${gang[@]}" 'x|1|100|0||20100' | starting | same
	solve 8 '' "${gang[@]}" 'x|1|14400|0' | starting | same x
	solve 8 '' "${gang[@]}" 'x|1|14500|0' | columns job r0 reason |
		has -Fx 'x|0|not yet: it may not be preempted, and would delay gang, which needs 8 GPUs'
}

@test "declared and undeclared jobs meet on one scale, and an overdue one passes a declared one" {
	solve 1 '' 'declared|1|600|0' 'guess|1|900|0' | starting | same declared
	solve 1 '' 'declared|1|900|0' 'guess|1|600|0' | starting | same guess
	solve 1 '' 'declared|1|10|3000' 'guess|1|9000|3600' | starting | same guess
	# On its own, a declared gang of 16 bids half as much for a GPU.
	solve 16 '' 'declared|16|600|0' 'guess|16|900|0' | columns job bid | same 'declared|6' 'guess|4'
}

@test "a job as wide as the cluster waits at most two hours in a stream of small ones" {
	awk 'BEGIN { OFS = "\t"; print "job", "submit", "gpus", "profile", "regimes", "preemptible", "limit_s"
		print "wide", 3000, 16, "1:3600", "1:1", "no", 7200
		for (i = 0; i < 400; i++) print "s" i, i * 150, 1, "1:" 600 + i * 977 % 2400, "1:1", "no", 3600 }' >trace.tsv
	holds "$(sw-sim --gpus 16 trace.tsv | columns job wait_s | sed -n 's/^wide|//p') <= 7200"
}

@test "shares hold when every job is overdue" {
	tsv 'account|parent|shares' 'big|root|7' 'small|root|1' >accounts.tsv
	awk 'BEGIN { OFS = "\t"; print "job", "submit", "gpus", "account", "profile", "regimes", "preemptible"
		for (i = 0; i < 900; i++) print "j" i, i < 300 ? 0 : (i - 300) * 1500, 1, i < 300 ? "small" : "big",
		    "1:" 9000 + i * 977 % 6000, "1:1", "no" }' >trace.tsv
	sw-sim --gpus 8 --round 600 --accounts accounts.tsv trace.tsv >run.tsv
	# Between days 4 and 10 both have work waiting, and small's has waited over three days.
	near "$(columns account start finish <run.tsv | awk -F '|' '$2 > 4 * 86400 && $2 < 10 * 86400 {
		all += $3 - $2; small += ($1 == "small") * ($3 - $2) } END { print small / all }')" 0.125 0.15
}

@test "an account of wide jobs gets its share beside forty users of small ones" {
	tsv account a b >accounts.tsv
	for width in 16 32; do
		awk -v width=$width 'BEGIN { OFS = "\t"; print "job", "submit", "gpus", "user", "account", "profile", "regimes", "preemptible"
			for (i = 0; i < 60; i++) print "a" i, 0, width, "a", "a", "1:" 7000 + i * 977 % 14000, "1:1", "no"
			for (i = 0; i < 800; i++) print "b" i, 0, 1, "b" i % 40, "b", "1:" 3000 + i * 977 % 20000, "1:1", "no" }' >trace.tsv
		sw-sim --gpus 32 --round 600 --accounts accounts.tsv trace.tsv >run.tsv
		# Both have work waiting throughout the first five days.
		near "$(columns account gpus start finish <run.tsv | awk -F '|' '$3 < 5 * 86400 {
			held[$1] += $2 * ($4 - $3) } END { print held["a"] / held["b"] }')" 1 0.15
	done
}
