#!/usr/bin/env bash
# A sweep of a thousand rows, beside a call of sw-submit for each. Wall time, on the disk of TMPDIR.
# shellcheck source=t/bench/common.bash
. "$(dirname "$0")/common.bash"

# wall_s COMMAND ...
wall_s() {
	local TIMEFORMAT=%3R

	{ time "$@" >/dev/null 2>&3; } 3>&2 2>&1
}

one_by_one() {
	local n

	for n in {1..100}; do sw-submit --dir singly -- echo "$n"; done
}

for dir in sweep singly; do sw-init --local --gpus 8 $dir >/dev/null; done
{ echo n; seq 1000; } >table
heading "Seconds for a thousand jobs"
{
	tsv "sw-submit for each, from a hundred|$(ratio "$(wall_s one_by_one)" 0.1)"
	tsv "sw-submit --each|$(wall_s sw-submit --dir sweep --each table -- echo '{n}')"
	tsv "the round that takes them in|$(wall_s sw-round sweep)"
	tsv "the next round|$(wall_s sw-round sweep)"
	tsv "sw-job show|$(wall_s sw-job --dir sweep show echo)"
} | align
