#!/usr/bin/env bash
# Empty jobs on four pretend GPUs, beside task-spooler with four slots. Wall time from the first
# submission to the last end, on the disk of TMPDIR. JOBS sets the smaller number of jobs.
# shellcheck source=t/bench/common.bash
. "$(dirname "$0")/common.bash"

command -v tsp >/dev/null || { echo "skipped: this needs task-spooler"; exit 0; }
jobs=${JOBS:-1000}

wall_s() {
	local TIMEFORMAT=%2R
	{ time "$@" >/dev/null 2>&3; } 3>&2 2>&1
}

# It is given a path for its socket and its jobs' output, and keeps nothing else on the disk.
spooler() {
	local n
	export TS_SOCKET=$PWD/socket TMPDIR=$PWD/output
	mkdir output
	tsp -S 4
	for ((n = 0; n < jobs; n++)); do tsp true; done
	tsp -w
	tsp -K
}

one_by_one() {
	local n
	for ((n = 0; n < $1; n++)); do sw-submit --name last -- true; done
}

sweep() {
	{ echo n; seq "$1"; } | sw-submit --name "${2:-last}" --each - "${@:3}" -- true '{n}'
}

two_sweeps() {
	sweep $(($1 / 2)) first
	sweep $(($1 / 2)) last --after first
}

submit_and_wait() {
	"$@"
	sw-job wait --mine
}

# ours HOW COUNT
ours() {
	export SW_DIR=$PWD/$1-$2
	sw-init --local --gpus 4 "$SW_DIR" >/dev/null
	sw-round --act --watch 3600 >/dev/null &
	wall_s submit_and_wait "$@"
	kill $!
	wait $! || flock "$SW_DIR/lock" true
}

peer=$(wall_s spooler)
heading "Seconds for $jobs empty jobs, and for ten times as many"
{
	tsv "|$jobs|times task-spooler|$((10 * jobs))|times $jobs" "task-spooler|$peer"
	for how in sweep two_sweeps; do
		few=$(ours $how "$jobs")
		many=$(ours $how $((10 * jobs)))
		tsv "${how/_/ }|$few|$(ratio "$few" "$peer")|$many|$(ratio "$many" "$few")"
	done
	few=$(ours one_by_one "$jobs")
	tsv "sw-submit for each|$few|$(ratio "$few" "$peer")"
} | align
