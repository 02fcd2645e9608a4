#!/usr/bin/env bats
# sw-sim.

load helper

# trace ROW ...: plain jobs, given as job|submit|gpus|seconds, whose time limit is their length.
trace() {
	tsv 'job|submit|gpus|limit_s|profile|regimes'
	printf '%s\n' "$@" | awk -F '|' -v OFS='\t' '{ print $1, $2, $3, $4, "1:" $4, "1:1" }'
}

@test "a job starts at the next round, loses a restart, and leaves its GPU idle to the round's end" {
	trace 'a|10|1|130' 'b|10|1|200' | sw-sim --gpus 1 --schedule schedule.tsv |
		columns job start finish jct_s wait_s starts | same 'a|120|270|260|110|1' 'b|360|580|570|350|1'
	columns round job place <schedule.tsv |
		same '1|a|node1:0' '2|a|node1:0' '3|b|node1:0' '4|b|node1:0'
}

@test "--gpus makes nodes of four, the last perhaps smaller" {
	trace 'a|0|6|50' | sw-sim --gpus 6 --schedule schedule.tsv >/dev/null
	columns place <schedule.tsv | same 'node1:0,node1:1,node1:2,node1:3,node2:0,node2:1'
}

@test "fifo keeps the order, srpt preempts for a shorter job, and tiresias for a newer one" {
	trace 'long|0|1|1000' 'short|100|1|100' >trace.tsv
	sw-sim --gpus 1 --policy fifo trace.tsv | columns finish starts | same '1020|1' '1200|1'
	sw-sim --gpus 1 --policy srpt trace.tsv | columns finish starts | same '1160|2' '240|1'
	sw-sim --gpus 1 --policy tiresias --threshold 240 trace.tsv | columns finish | same 1160 360
}

@test "gavel shares a GPU round by round, and with --reallocate a new job waits" {
	trace 'a|0|1|360' 'b|100|1|360' >trace.tsv
	sw-sim --gpus 1 --restart 0 --policy gavel --schedule schedule.tsv trace.tsv >/dev/null
	columns job <schedule.tsv | same a a b a b b
	sw-sim --gpus 2 --restart 0 --policy gavel --reallocate 1000 trace.tsv | columns start | same 0 1080
}

@test "every policy finishes every job within capacity, and repeats itself" {
	sw-gen --count 40 --seed 5 >trace.tsv
	tsv 'node|gpus' node{1,2}'|4' 'node3|2' >cluster.tsv
	for policy in shockwave paper ossp themis 'themis --filter 0.8' gavel allox mst gandiva-fair fifo \
		srpt tiresias 'shockwave --replan lazy' 'shockwave --declared-share 0.5 --noise 0.5'; do
		# shellcheck disable=SC2086 # a list of words
		set -- sw-sim --gpus 10 --unused allow --solver price --policy $policy
		"$@" --schedule schedule.tsv trace.tsv >run.tsv
		awk -f "$ROOT/t/constraints.awk" cluster.tsv trace.tsv schedule.tsv
		sw-report run.tsv | columns jobs unfinished | same '40|0'
		"$@" <trace.tsv | cmp - run.tsv
	done
}

@test "sw-plan on a recorded round decides what the simulator decided" {
	sw-gen --count 50 --seed 2 --jitter 0.3 --users 3 >trace.tsv
	for options in '' '--policy paper' '--replan lazy' '--declared-share 0.5 --preemptible-share 0.5'; do
		for round in 0 7 30 90; do
			rm -rf round
			# shellcheck disable=SC2086 # a list of words
			sw-sim --gpus 10 $options --record round --at $round --schedule schedule.tsv trace.tsv >/dev/null
			sw-plan round | columns action job place | sed -n 's/^\(create\|extend\)|//p' | sort >planned
			[ -s planned ]
			columns round job place <schedule.tsv | sed -n "s/^$round|//p" | sort | diff - planned
		done
	done
}

@test "a run that starts from its own snapshot ends as it did" {
	sw-gen --count 40 --seed 3 --rate 30 >trace.tsv
	sw-sim --gpus 8 --record round --at 20 trace.tsv | columns job finish | sort >whole
	sw-sim --snapshot round trace.tsv | columns job finish | sort >resumed
	join -t '|' whole resumed | awk -F '|' '{ n++; late += ($2 - $3)^2 > 0.01 } END { print (n > 30), late }' |
		same '1 0'
}

@test "a snapshot with no trace plays out its forecasts" {
	mkdir D
	tsv 'node|gpus' 'n|1' >D/cluster.tsv
	tsv 'job|submit|gpus|epochs|profile' 'a|0|1|10|32:30' >D/jobs.tsv
	sw-sim --snapshot D | columns finish | same 320
}

@test "changing a job's future regimes changes no decision before they are observed" {
	sw-gen --count 30 --seed 4 >others.tsv
	for regimes in 32:100 32:60,64:40; do
		{ cat others.tsv; tsv "odd|0|1||odd|gns|100|32:60,64:10|$regimes"; } >trace.tsv
		for policy in shockwave paper srpt themis ossp; do
			sw-sim --gpus 8 --policy $policy --unused allow --solver price --schedule "$policy-$regimes" trace.tsv >/dev/null
		done
	done
	for policy in shockwave paper srpt themis ossp; do
		# The change comes after 3,600 s of work, so it cannot be seen in the job's first 30 rounds.
		seen=$(awk '$2 == "odd" && ++n == 30 { print $1 }' "$policy-32:100")
		diff <(awk -v t="$seen" '$1 <= t' "$policy-32:100") <(awk -v t="$seen" '$1 <= t' "$policy-32:60,64:40")
		run -1 cmp -s "$policy-32:100" "$policy-32:60,64:40"
	done
}

# forecast_error OPTION ...: absolute errors over true times, on trace.tsv.
forecast_error() {
	sw-sim --gpus 32 --forecasts forecasts.tsv "$@" trace.tsv >/dev/null
	columns remaining_s true_s <forecasts.tsv |
		awk -F '|' '{ miss += $1 > $2 ? $1 - $2 : $2 - $1; all += $2 } END { printf "%.5f\n", miss / all }'
}

@test "learning from finished jobs lowers the forecast's error, noise raises it, and an oracle has none" {
	for seed in 1 2 3; do
		sw-gen --count 400 --seed $seed --jitter 0.3 --utilization 0.9 --gpus 32 >trace.tsv
		learned=$(forecast_error)
		holds "$learned < 0.8 * $(forecast_error --learn no)"
	done
	holds "$(forecast_error --noise 0.5) > 2 * $learned"
	holds "$(forecast_error --rule agnostic) > 2 * $learned"
	holds "$(forecast_error --rule oracle) < 0.0001"
}

@test "--policy-cmd with sw-solve is the default policy, and never sees the truth" {
	sw-gen --count 8 --seed 1 --sizes 1500:1 --gangs 1:1,2:1 >trace.tsv
	sw-sim --gpus 3 --round 300 --label x trace.tsv >built-in.tsv
	# shellcheck disable=SC2016 # the simulator's shell expands them
	sw-sim --gpus 3 --round 300 --label x --policy-cmd \
		'tee -a seen | sw-solve --cluster "$SW_CLUSTER" --leases "$SW_LEASES" --settings "$SW_SETTINGS"' \
		trace.tsv | diff built-in.tsv -
	head -n 1 seen | tr '\t' '\n' | grep -x 'regimes\|remaining_s' | same remaining_s
}

@test "a filter that fails or drops a job is an error" {
	trace 'a|0|1|100' >trace.tsv
	refuses "--policy-cmd: round 0: it exited with 3" sw-sim --gpus 1 --policy-cmd 'exit 3' trace.tsv
	refuses "no row for 'a'" sw-sim --gpus 1 --policy-cmd "printf 'job\tgpus\tr0\n'" trace.tsv
}

@test "a job that declares nothing shows no profile, and one that may not be preempted starts once" {
	sw-gen --count 30 >trace.tsv
	sw-sim --gpus 8 --declared-share 0 --preemptible-share 0 --record round --at 15 trace.tsv |
		columns starts | sort -u | same 1
	columns epochs mode profile preemptible <round/jobs.tsv | sort -u | same '|||no'
	columns job <round/epochs.tsv | same
}

@test "a gang as wide as the cluster ends within twice its equal-share time, preemption or not" {
	for offered in 0.7 0.95 1.2; do
		sw-gen --count 700 --gangs 1:1 --static 1 --shortest 300 --sizes 1800:1 --utilization $offered \
			--gpus 8 --seed 11 >trace.tsv
		tsv 'gang|3000|8||gang|static|100|1:36|1:100' >>trace.tsv
		for share in 1 0.5 0; do
			sw-sim --gpus 8 --preemptible-share $share trace.tsv | sw-report --by model >models.tsv
			holds "$(columns model worst_rho_share <models.tsv | sed -n 's/^gang|//p') <= 2"
		done
	done
}

@test "a job that can never fit has no finish, and the others run" {
	trace 'a|0|9|100' 'b|0|1|100' >trace.tsv
	run -0 --separate-stderr sw-sim --gpus 8 trace.tsv
	columns finish <<<"$output" | same '' 120
	# shellcheck disable=SC2154 # run sets stderr
	[[ $stderr == *"1 of 2 jobs"* ]]
}

@test "a trace that does not say what a job does is refused with its line" {
	tsv 'job|submit|gpus|profile|regimes' 'a|0|1|32:5|32:1' 'b|0|1|32:5|64:1' >trace.tsv
	refuses "trace.tsv:3: regimes: batch size 64 is not in the profile" sw-sim --gpus 1 trace.tsv
	tsv 'job|submit|gpus' 'a|0|1' >trace.tsv
	refuses "trace.tsv:2: regimes:" sw-sim --gpus 1 trace.tsv
	run -2 sw-sim --gpus 1 --policy best trace.tsv
}

@test "a progress line goes to a terminal only" {
	trace 'a|0|1|100' >trace.tsv
	run -0 --separate-stderr sw-sim --gpus 1 trace.tsv
	[ -z "$stderr" ]
	slow="sleep 0.3; awk 'BEGIN { print \"job\tgpus\tr0\na\t1\t1\" }'"
	# shellcheck disable=SC2016 # the inner shell expands it
	SLOW=$slow script -qec 'sw-sim --gpus 1 --policy-cmd "$SLOW" trace.tsv >/dev/null' typescript </dev/null
	grep -q '1 of 1 jobs done' typescript
}

@test "an option that cannot affect the run is named, with what it needs" {
	sw-gen --count 3 --gangs 1:1 >trace.tsv
	while IFS='|' read -r options needs; do
		# shellcheck disable=SC2086 # a list of words
		run -0 sw-sim --gpus 4 $options trace.tsv
		[[ $output == *"${options%%[ =]*} cannot affect this run: it goes with $needs"* ]]
	done <<-END
		--now 5000|--snapshot
		--k 50|--policy paper
		--lambda=100|--policy paper
		--filter 0.5|--policy themis
		--threshold 3|--policy tiresias
		--reallocate 1000|one of the paper's
		--seed 2|--jitter
		--half-life 1h|--accounts
		--window 5 --policy srpt|--policy shockwave
		--rule greedy --policy fifo|a policy that forecasts
	END
	sw-sim --gpus 4 --unused list --k 1 --round 60 --seed 2 trace.tsv | same k seed
	sw-sim --gpus 4 --objective paper --k 2 trace.tsv >run.tsv
	tsv 'key|value' 'k|2' >settings.tsv
	sw-sim --gpus 4 --settings settings.tsv trace.tsv >run.tsv
	sw-sim --gpus 4 --k 2 --unused allow trace.tsv 2>&1 | cmp - run.tsv
}

@test "--first and --last cut a trace in two, and --jitter only delays" {
	tsv 'job|submit|gpus|profile|regimes' {c'|2000',a'|0',b'|1000'}'|1|1:10|1:1' >trace.tsv
	sw-sim --gpus 1 --first 0.7 trace.tsv | columns job | same a b
	sw-sim --gpus 1 --last 0.3 trace.tsv | columns job | same c
	for seed in 1 2; do sw-sim --gpus 1 --jitter 100 --seed $seed trace.tsv | columns submit; done >submits
	awk '$1 % 1000 > 100' submits | same
	holds "$(sort -u submits | wc -l) > 3"
}
