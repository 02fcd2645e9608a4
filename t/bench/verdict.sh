#!/bin/bash
# One scaled-down workload on a real Slurm, with and without level advisory, beside what sw-compare
# predicts from the history of the plain run alone. It takes about eight minutes, mostly asleep.

here=$(cd "$(dirname "$0")" && pwd)
# shellcheck source=t/bench/common.bash
. "$here/common.bash"
# shellcheck source=t/slurm/lab.bash
. "$here/../slurm/lab.bash"
# shellcheck source=t/slurm/cluster.bash
. "$here/../slurm/cluster.bash"

JOBS=70 GPUS=8 ROUND=5 SEED=${SEED:-1}
settings=(--round "$ROUND" --restart 1)

heading "$JOBS jobs on $GPUS GPUs, seed $SEED: the real Slurm, and sw-compare"
if [ "$(id -u)" != 0 ] || [ ! -x /usr/sbin/slurmctld ]; then
	echo "skipped: this needs root, and what make check-slurm needs"
	exit 0
fi

# Lines of: submit, user, GPUs, limit in minutes, run time. Three jobs in ten are long.
make_workload() {
	awk -v seed="$SEED" -v jobs=$JOBS '
		function draw() { seed = seed * 48271 % 2147483647; return seed / 2147483647 }
		BEGIN { split("alice bob carol", user)
			for (i = 0; i < 5; i++) draw()
			for (j = 0; j < jobs; j++) {
				u = draw(); long = draw() < 0.3
				printf "%d %s %d %d %d\n", t, user[1 + int(3 * draw())],
					u < 0.5 ? 1 : u < 0.8 ? 2 : 4, long ? 5 : 1, (long ? 5 : 1) * (4 + 8 * draw())
				t += -2.2 * log(draw()) } }'
}

submit_workload() {
	# shellcheck disable=SC2016 # the inner shell expands them
	lab bash -c 'SECONDS=0
		while read -r at user gpus minutes seconds; do
			((at <= SECONDS)) || sleep $((at - SECONDS))
			setpriv --reuid "$user" --regid lab --clear-groups \
				sbatch -Q -o /dev/null --gpus "$gpus" -t "$minutes" --wrap "sleep $seconds"
		done' <"$scratch/workload"
}

# run_on_slurm plain|advisory: leaves Slurm's history and configuration in a folder of that name.
run_on_slurm() {
	local what submitter began

	trap lab_down EXIT
	cluster_up SchedulerParameters=batch_sched_delay=0,sched_interval=1,bf_interval=2,bf_resolution=1
	cd "$LAB/work"
	lab scontrol update 'nodename=node[3-4]' state=drain reason=benchmark
	mkdir "$1"
	for what in config partition node; do lab scontrol show $what; done >"$1/config.txt"
	lab sacctmgr -P show qos >"$1/qos.txt"
	lab sshare -a -l -m -P >"$1/sshare.txt"
	[ "$1" = plain ] ||
		as planner sw-init "${settings[@]}" --slurm state -- --level advisory >/dev/null 2>&1
	submit_workload &
	submitter=$! began=$SECONDS
	while kill -0 $submitter 2>/dev/null || ! queue_is_empty; do
		[ "$1" = plain ] || round
		sleep $((ROUND - (SECONDS - began) % ROUND))
	done
	wait $submitter
	eventually 60 dump_history "$1/sacct.txt"
	cp -R "$1" "$scratch"
}

dump_history() {
	lab sacct -a -X -P -S now-1hour \
		-o JobID,User,Account,Partition,QOS,State,Submit,Eligible,Start,End,Timelimit,AllocTRES >"$1"
	[ "$(grep -c COMPLETED "$1")" = $JOBS ]
}

# summary FOLDER: sw-compare's table for that history.
summary() {
	sw-compare --plot no --repeats 20 --gpus $GPUS "${settings[@]}" --config "$1/config.txt" \
		--qos "$1/qos.txt" --sshare "$1/sshare.txt" "$1/sacct.txt" "$1/compared" |
		columns run avg_wait_s avg_wait_low_s avg_wait_high_s p95_wait_s | sed "s/^/$1 /"
}

make_workload >workload
(run_on_slurm plain) &
plain=$!
(run_on_slurm advisory) &
wait $!
wait $plain
{ summary plain; summary advisory; } | awk -F '|' -v OFS='\t' '
	function percent(a, b) { return sprintf("%+.0f%%", 100 * (a / b - 1)) }
	function row(name, real, simulated) {
		print name, avg[real], avg[simulated], range[simulated], percent(avg[simulated], avg[real]),
			p95[real], p95[simulated], percent(p95[simulated], p95[real]) }
	{ avg[$1] = $2; range[$1] = $3 "-" $4; p95[$1] = $5 }
	END { print "run\tavg_wait_s\tsimulated\trange\terror\tp95_wait_s\tsimulated\terror"
		row("slurm", "plain real", "plain slurm")
		row("advisory", "advisory real", "plain advisory")
		print "change", percent(avg["advisory real"], avg["plain real"]),
			percent(avg["plain advisory"], avg["plain slurm"]), "", "",
			percent(p95["advisory real"], p95["plain real"]),
			percent(p95["plain advisory"], p95["plain slurm"]) }' | align
