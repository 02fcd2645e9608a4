#!/usr/bin/env bats
# sw-sim: its clocks, split gangs, dependencies and quotas.

load helper

POLICIES=(shockwave paper ossp themis gavel allox mst gandiva-fair fifo qssf srpt tiresias pollux slurm)

# trace 'COLUMN|...' ROW ...: jobs given as job|submit|gpus|seconds and those further columns.
trace() {
	tsv "job|submit|gpus|limit_s|$1|profile|regimes"
	printf '%s\n' "${@:2}" | awk -F '|' -v OFS='\t' '{ $(NF + 1) = "1:" $4; print $0, "1:1" }'
}

@test "with events a job starts when it arrives or when GPUs come free, under every policy" {
	trace preemptible 'a|10|1|130|no' 'b|15|1|200|no' 'c|1000.5|1|5|no' >trace.tsv
	for policy in "${POLICIES[@]}"; do
		sw-sim --gpus 1 --clock events --policy "$policy" trace.tsv | columns start finish wait_s |
			same '10|140|0' '140|340|125' '1000.5|1005.5|0'
	done
	sw-sim --gpus 1 --clock events --first-start 7 trace.tsv | columns finish | same 147 354 1012.5
	sw-sim --gpus 1 --first-start 0 trace.tsv | columns finish | same 250 560 1085
}

@test "with events a resume still costs a restart, and the schedule has times" {
	trace user 'long|0|1|300|ann' 'short|50|1|10|bob' >trace.tsv
	sw-sim --gpus 1 --clock events --policy srpt --schedule schedule.tsv --record round --at 2 trace.tsv |
		columns finish starts | same '330|2' '60|1'
	columns round time job <schedule.tsv | same '0|0|long' '0|50|short' '0|60|long' '1|120|long' '2|240|long'
	has -x $'now\t240' round/settings.tsv
}

@test "with events a job alone is treated fairly, and gavel still takes turns each round" {
	trace user 'a|10|1|30|ann' | sw-sim --gpus 1 --clock events | sw-report | columns worst_rho_share | same 1
	trace user 'a|0|1|240|ann' 'b|0|1|240|bob' | sw-sim --gpus 1 --clock events --restart 0 --policy gavel |
		columns start finish | same '0|360' '120|480'
}

@test "with events an account pays for the seconds that it has used" {
	tsv 'account|shares' 'x|1' 'y|1' >accounts.tsv
	trace account 'a|10|2|25|x' 'b|20|1|200|y' 'c|500|1|1|y' >trace.tsv
	sw-sim --gpus 4 --clock events --accounts accounts.tsv --half-life 0 --record round --at 3 trace.tsv >/dev/null
	columns account user usage <round/usage.tsv | grep '^[xy]||' | same 'x||50' 'y||200'
}

@test "rounds that are skipped are charged as if each had been planned" {
	tsv 'account|shares' 'x|3' 'y|1' >accounts.tsv
	trace 'account|preemptible' 'a|10|1|5000|x|no' 'b|20|1|9000|y|no' 'c|500|2|100|x|no' >trace.tsv
	set -- sw-sim --gpus 2 --accounts accounts.tsv --half-life 3000 --record round --at 60 trace.tsv
	"$@" >/dev/null
	columns usage credit_s <round/usage.tsv | tr '|' '\n' >skipped
	"$@" --forecasts forecasts.tsv >/dev/null
	columns usage credit_s <round/usage.tsv | tr '|' '\n' | paste - skipped >both
	has -v '^0	' both
	while read -r planned skipped; do near "$skipped" "$planned"; done <both
}

@test "a round logs exactly the epochs that it completes, however many" {
	tsv 'job|submit|gpus|epochs|profile|regimes' 'a|0|1|900000|8:0.004,16:0.002|8:10000,16:890000' >trace.tsv
	sw-sim --gpus 1 --record round --at 1 trace.tsv | columns finish | same 1840
	# After its restart the job has 100 s: 40 s at the first size, and 60 s at the second.
	sw-plan --keep stages round >/dev/null
	columns epochs_done attained_s <stages/predict.tsv | same '40000|120'
}

@test "qssf takes the least GPU time first, and neither preempts nor backfills" {
	trace epochs 'first|0|2|1000|1' 'wide|1|3|100|1' 'short|2|1|50|1' 'long|3|1|900|1' >trace.tsv
	sw-sim --gpus 3 --clock events --policy qssf trace.tsv | columns job start starts |
		same 'first|0|1' 'wide|1000|1' 'short|2|1' 'long|1100|1'
}

@test "a gang on more nodes than it needs is slower by --split-cost" {
	tsv 'node|gpus' 'big|4' 'm|2' 'n|2' >cluster.tsv
	trace preemptible 'a|0|4|100|no' 'b|1|4|100|no' >trace.tsv
	sw-sim --cluster cluster.tsv --clock events --policy fifo --split-cost 0.5 trace.tsv >run.tsv
	columns finish gang_gpu_s split_gpu_s <run.tsv | same '100|400|0' '151|600|600'
	sw-report run.tsv | columns split | same 0.6
}

@test "a job waits for its dependencies, present or still to come, under every policy" {
	trace after 'a|0|1|100|' 'b|0|1|50|a' 'c|0|1|10|b,late,archived' 'd|5|1|10|' 'late|900|1|20|' >trace.tsv
	for policy in "${POLICIES[@]}"; do
		sw-sim --gpus 4 --clock events --policy "$policy" trace.tsv | columns job start held_s wait_s |
			same 'a|0|0|0' 'b|100|100|0' 'c|920|920|0' 'd|5|0|0' 'late|900|0|0'
	done
}

@test "a job never starts if its dependency fails, cannot run or waits for it" {
	trace 'after|outcome' 'a|0|1|100||failed' 'b|0|1|10|c|' 'c|0|1|10|a|' 'late|900|1|10|a|' \
		'huge|0|9|10||' 'e|0|1|10|huge|' 'x|0|1|10|y|' 'y|0|1|10|x|' 'free|999999|1|10||' >trace.tsv
	for options in '' '--clock events' '--policy fifo' '--policy slurm' '--policy gavel'; do
		# shellcheck disable=SC2086 # a list of words
		sw-sim --gpus 4 $options trace.tsv 2>errors | columns job starts | grep -v '|0' | same 'a|1' 'free|1'
		has '7 of 9 jobs' errors
	done
}

@test "a job starts after one that may fail, whether that fails in the run or has failed before" {
	trace 'after|may_fail|outcome' 'bad|0|1|100|||failed' 'any|0|1|10|bad|bad|' 'ok|0|1|10|bad||' \
		'late|1000|1|10|bad|bad|' 'tidy|0|1|10|ok|ok|' 'huge|0|9|10|||' 'stuck|0|1|10|huge|huge|' >trace.tsv
	sw-sim --gpus 4 --clock events trace.tsv | columns job start | sort |
		same 'any|100' 'bad|0' 'huge|' 'late|1000' 'ok|' 'stuck|' 'tidy|100'
}

@test "quotas hold under every policy, and do not block the jobs behind them" {
	trace quotas s{1,2,3}'|0|1|100|sweep:jobs=2' u{1,2}'|0|2|50|ann:gpus=3' 'z|0|1|10|' >trace.tsv
	for policy in "${POLICIES[@]}"; do
		sw-sim --gpus 16 --clock events --policy "$policy" trace.tsv | columns start | same 0 0 100 0 50 0
	done
}

@test "narrow jobs pass a wide one within their quota only until it is wait-target old" {
	# One of 150 s comes every 100 s. The last to pass comes at 1,000 s.
	for i in $(seq 0 40); do echo "s$i|${i}00|1|150|q:gpus=4"; done >rows
	# shellcheck disable=SC2046 # a word for each row
	trace quotas $(<rows) 'wide|10|4|50|q:gpus=4' >trace.tsv
	for policy in shockwave fifo; do
		sw-sim --gpus 8 --clock events --wait-target 1000 --policy $policy trace.tsv |
			columns job start | has -x 'wide|1150'
	done
}

@test "a run from its own snapshot keeps the dependencies and the quotas" {
	trace 'after|quotas|outcome' 'bad|0|1|10|||failed' s{1,2}'|0|1|500||sweep:jobs=1|' 't|0|1|50|s2||' \
		'u|0|1|50|v||' 'v|2000|1|50|||' 'w|2000|1|50|bad||' >trace.tsv
	sw-sim --gpus 4 --record round --at 2 trace.tsv | columns job finish held_s | sed 1d >whole
	same 's1|520|0' 's2|1120|600' 't|1270|1200' 'u|2230|2160' 'v|2110|0' 'w||0' <whole
	sw-sim --snapshot round trace.tsv | columns job finish held_s | diff - whole
}

@test "skipping decisions changes no result" {
	tsv 'account|shares' 'x0|3' 'x1|1' >accounts.tsv
	for i in $(seq 60); do
		rows+=("j$i|$((i * 170))|$((1 << i % 4))|$((100 + i * 997 % 2000))|x$((i % 2))|no|q$((i % 3)):jobs=2")
	done
	trace 'account|preemptible|quotas' "${rows[@]}" >trace.tsv
	for options in '' '--clock events' '--accounts accounts.tsv' '--policy qssf' '--policy fifo'; do
		# shellcheck disable=SC2086 # a list of words
		set -- sw-sim --gpus 8 $options trace.tsv
		# With --forecasts every round is planned.
		diff <("$@" | columns job start) <("$@" --forecasts forecasts.tsv | columns job start)
	done
	[ -s forecasts.tsv ]
}
