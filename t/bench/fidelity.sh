#!/usr/bin/env bash
# The same training jobs, live on pretend GPUs and in the simulator. It takes about six minutes.
# Its rounds are short, so it needs a machine that is not overloaded, or a negative nice value.
# shellcheck source=t/bench/live.bash
. "$(dirname "$0")/live.bash"

GPUS=8 JOBS=30 ROUND=1 RESTART=0.2
settings=(--round "$ROUND" --restart "$RESTART" --min-lease 2)

# compare SEED: leaves a row in SEED/row.
compare() {
	local live simulated

	mkdir "$1"
	cd "$1"
	make_trace "$1" $JOBS 3 1.2 >trace.tsv
	sw-sim --gpus $GPUS "${settings[@]}" trace.tsv >simulated.tsv
	run_live trace.tsv $RESTART --gpus $GPUS "${settings[@]}"
	live=$(measure <state/archive.tsv)
	simulated=$(measure <simulated.tsv)
	awk -v OFS='\t' -v seed="$1" '{ print seed, $1, $4, sprintf("%+.1f%%", 100 * ($4 / $1 - 1)),
		$2, $5, sprintf("%+.1f%%", 100 * ($5 / $2 - 1)), $3, $6 }' <<<"$live $simulated" >row
	replay "seed $1" >replayed
}

# replay NAME: how far the first starts are from the real ones when the cluster replays its history.
replay() {
	sw-import --from state state >past.tsv
	sw-sim --clock events --cluster state/cluster.tsv --accounts state/accounts.tsv \
		--settings state/latest/settings.tsv past.tsv |
		sw-diff past.tsv - | columns start_change_s |
		awk -v OFS='\t' -v name="$1" -v jobs=$(($(wc -l <past.tsv) - 1)) -v round=$ROUND '
			{ off = $1 < 0 ? -$1 : $1; missed += off > round; if (off > most) most = off }
			END { print name, jobs, jobs - missed, most + 0 }'
}

# demos COUNT: the workload of make demo-live, so many times in a row on one cluster.
demos() {
	local k job seed gpus epochs

	mkdir demos
	cd demos
	sw-init --local --gpus 4 --round $ROUND --restart $RESTART state >/dev/null
	for ((k = 0; k < $1; k++)); do
		for job in 1:2:70 2:1:90 3:1:60 4:2:50 5:1:80 6:1:12 7:2:16 8:1:20 9:1:10 10:1:30 11:2:20 12:4:14; do
			IFS=: read -r seed gpus epochs <<<"$job"
			[ "$seed" != 6 ] || sw-round --act --watch 5 state
			sw-submit --dir state --gpus "$gpus" --preemptible --epochs "$epochs" --mode gns \
				--profile 8:0.4,16:0.3,32:0.25,64:0.225 -- \
				"$train" -s $((12 * k + seed)) -e "$epochs" -p 0.4 -w $RESTART "$k.$seed.model" >/dev/null
		done
		until [ "$(grep -cs 'done' state/archive.tsv)" = $((12 * k + 12)) ]; do sw-round --act --watch 5 state; done
	done
	replay "$1 demos" >replayed
}

# The makespan, the average completion time and the starts.
measure() {
	columns submit finish starts | awk -F '|' '
		NR == 1 || $1 < origin { origin = $1 }
		{ jct += $2 - $1; starts += $3; if ($2 > last) last = $2 }
		END { printf "%.1f %.2f %d\n", last - origin, jct / NR, starts }'
}

heading "$JOBS jobs on $GPUS GPUs, in rounds of $ROUND s: live, and simulated"
runs=()
for seed in 1 2 3 4; do compare $seed & runs+=($!); done
demos 6 &
runs+=($!)
for run in "${runs[@]}"; do wait "$run"; done
{
	tsv 'seed|makespan_s|simulated|error|avg_jct_s|simulated|error|starts|simulated'
	cat ./*/row
} | align

heading "The same clusters replay their own histories: first starts within a round of the real ones"
{
	tsv 'run|jobs|within a round|largest error_s'
	cat ./*/replayed
} | align
