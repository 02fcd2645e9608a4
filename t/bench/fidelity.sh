#!/usr/bin/env bash
# The same training jobs, live on pretend GPUs and in the simulator. It takes about three minutes.
# shellcheck source=t/bench/live.bash
. "$(dirname "$0")/live.bash"

GPUS=8 JOBS=30 ROUND=0.5 RESTART=0.1
settings=(--round "$ROUND" --restart "$RESTART" --min-lease 1)

# compare SEED: leaves a row in SEED/row.
compare() {
	local origin live simulated

	mkdir "$1"
	cd "$1"
	make_trace "$1" $JOBS 1.5 0.6 >trace.tsv
	sw-sim --gpus $GPUS "${settings[@]}" trace.tsv >simulated.tsv
	sw-init --local --gpus $GPUS "${settings[@]}" box >/dev/null
	origin=$EPOCHREALTIME
	submit_trace trace.tsv $RESTART "$origin" &
	while unfinished trace.tsv; do sw-round --act --watch 5 box; done
	wait
	columns outcome <box/archive.tsv | sort -u | same 'done'
	live=$(measure "$origin" <box/archive.tsv)
	simulated=$(measure 0 <simulated.tsv)
	awk -v OFS='\t' -v seed="$1" '{ print seed, $1, $4, sprintf("%+.1f%%", 100 * ($4 / $1 - 1)),
		$2, $5, sprintf("%+.1f%%", 100 * ($5 / $2 - 1)), $3, $6 }' <<<"$live $simulated" >row
}

# measure ORIGIN: the makespan, the average completion time and the starts.
measure() {
	columns submit finish starts | awk -F '|' -v origin="$1" '
		{ jct += $2 - $1; starts += $3; if ($2 > last) last = $2 }
		END { printf "%.1f %.2f %d\n", last - origin, jct / NR, starts }'
}

heading "$JOBS jobs on $GPUS GPUs, in rounds of $ROUND s: live, and simulated"
runs=()
for seed in 1 2 3 4; do compare $seed & runs+=($!); done
for run in "${runs[@]}"; do wait "$run"; done
{
	tsv 'seed|makespan_s|simulated|error|avg_jct_s|simulated|error|starts|simulated'
	cat ./*/row
} | align
