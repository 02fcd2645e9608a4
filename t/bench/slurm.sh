#!/bin/bash
# A round over a long queue on a real Slurm, beside one scontrol call for each waiting job.

here=$(cd "$(dirname "$0")" && pwd)
# shellcheck source=t/bench/common.bash
. "$here/common.bash"
# shellcheck source=t/slurm/lab.bash
. "$here/../slurm/lab.bash"
# shellcheck source=t/slurm/cluster.bash
. "$here/../slurm/cluster.bash"

heading "A round on Slurm, at level advisory"
if [ "$(id -u)" != 0 ] || [ ! -x /usr/sbin/slurmctld ]; then
	echo "skipped: this needs root, and what make check-slurm needs"
	exit 0
fi

wall_s() {
	local TIMEFORMAT=%2R

	{ time "$@" >/dev/null 2>&3; } 3>&2 2>&1
}

call_for_each() {
	lab sh -c 'squeue -h -t pending -o %i | xargs -n 1 scontrol show job'
}

trap 'lab_down; rm -rf "$scratch"' EXIT
cluster_up SchedulerParameters=bf_interval=30
cd "$LAB/work"
{
	tsv 'waiting|first round s|calls|next round s|calls|a call a job s|times slower'
	for jobs in 10 100 1000; do
		rm -rf state
		as planner sw-init --slurm state -- --level advisory >/dev/null 2>&1
		flood $jobs
		first_s=$(wall_s counted_round)
		first_calls=$(wc -l <calls)
		next_s=$(wall_s counted_round)
		each_s=$(wall_s call_for_each)
		tsv "$jobs|$first_s|$first_calls|$next_s|$(wc -l <calls)|$each_s|$(ratio "$each_s" "$first_s")"
		lab scancel -p gpu
		eventually 120 queue_is_empty
	done
} | align
