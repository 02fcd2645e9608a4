#!/bin/bash
# Scaled-down workloads on a real Slurm, with and without level advisory, beside what sw-compare
# predicts from the history of the plain run alone. It takes about ten minutes, mostly asleep.
#
#   caps   each user may hold 4 GPUs, and the account ml 6; Slurm backfills every 2 s
#   gangs  one job in six needs two whole nodes; Slurm's timing is its default
#
# The gangs also run with a wait-target of 10 s, so that the bound on waits comes into play.
#
# SEEDS and KINDS choose the workloads. DUMPS names a folder that keeps the real runs, which are
# then not made again.

here=$(cd "$(dirname "$0")" && pwd)
# shellcheck source=t/bench/common.bash
. "$here/common.bash"
# shellcheck source=t/slurm/lab.bash
. "$here/../slurm/lab.bash"
# shellcheck source=t/slurm/cluster.bash
. "$here/../slurm/cluster.bash"

JOBS=80 ROUND=5 SEEDS=${SEEDS:-1} KINDS=${KINDS:-caps gangs} DUMPS=${DUMPS:-$scratch}
settings=(--round "$ROUND" --restart 1) bounded=(--wait-target 10)

# make_workload KIND SEED: lines of submit, user, run time and options. Three jobs in ten are long.
make_workload() {
	awk -v kind="$1" -v seed="$2" -v jobs=$JOBS '
		function draw() { seed = seed * 48271 % 2147483647; return seed / 2147483647 }
		BEGIN { split("alice bob carol", user)
			for (i = 0; i < 5; i++) draw()
			for (j = 0; j < jobs; j++) {
				u = draw(); minutes = draw() < 0.3 ? 5 : 1; gang = kind == "gangs" && u > 5 / 6
				printf "%d %s %d -t %d %s\n", t, user[1 + int(3 * draw())],
					minutes * (4 + 8 * draw()), minutes,
					gang ? "-N 2 --gres gpu:a100:4" : "-N 1 --gres gpu:" (u < 0.45 ? 1 : u < 0.7 ? 2 : 4)
				t += -2.2 * log(draw()) } }'
}

submit_workload() {
	# shellcheck disable=SC2016 # the inner shell expands them
	lab bash -c 'SECONDS=0
		while read -r at user seconds options; do
			((at <= SECONDS)) || sleep $((at - SECONDS))
			setpriv --reuid "$user" --regid lab --clear-groups \
				sbatch -Q -o /dev/null $options --wrap "sleep $seconds"
		done'
}

set_up_caps() {
	cluster_up SchedulerParameters=batch_sched_delay=0,sched_interval=1,bf_interval=2,bf_resolution=1
	lab sacctmgr -i modify qos normal set MaxTRESPerUser=gres/gpu=4 >/dev/null
	lab sacctmgr -i modify account ml set GrpTRES=gres/gpu=6 >/dev/null
}

set_up_gangs() {
	cluster_up SchedulerParameters=bf_interval=30
}

# run_on_slurm KIND SEED LEVEL: leaves Slurm's history and configuration in DUMPS.
run_on_slurm() {
	local what submitter began

	trap lab_down EXIT
	"set_up_$1"
	mkdir -m 1777 "$LAB/work/run"
	cd "$LAB/work/run"
	for what in config partition node; do lab scontrol show $what; done >config.txt
	lab sacctmgr -P show qos >qos.txt
	lab sacctmgr -P show assoc >assoc.txt
	lab sshare -a -l -m -P >sshare.txt
	[ "$3" != bounded ] || settings+=("${bounded[@]}")
	[ "$3" = plain ] ||
		as planner sw-init "${settings[@]}" --slurm state -- --level advisory >/dev/null 2>&1
	make_workload "$1" "$2" | submit_workload &
	submitter=$! began=$SECONDS
	while kill -0 $submitter 2>/dev/null || ! queue_is_empty; do
		[ "$3" = plain ] || round
		sleep $((ROUND - (SECONDS - began) % ROUND))
	done
	wait $submitter
	eventually 60 dump_history
	cp -R . "$DUMPS/$1-$2-$3"
}

dump_history() {
	lab env SLURM_TIME_FORMAT=%s sacct -a -X -P -S now-1hour >sacct.txt \
		-o JobID,User,Account,Partition,QOS,State,Submit,Eligible,Start,End,Timelimit \
		-o ReqTRES,AllocTRES,NodeList,Flags
	[ "$(grep -c COMPLETED sacct.txt)" = $JOBS ]
}

# waits DUMP CONFIG OPTION ...: each of sw-compare's runs, as RUN|WAIT|LOW|HIGH, and then the real
# wait of the widest jobs.
waits() {
	sw-compare --plot no "${settings[@]}" --qos "${2%/*}/qos.txt" --sshare "${2%/*}/sshare.txt" \
		--config "${@:2}" "$1" compared | columns run avg_wait_s avg_wait_low_s avg_wait_high_s
	columns by run avg_wait_s <compared/groups.tsv | sed -n 's/^width|real|/wide|/p' | tail -1
}

# row NAME PLAIN ADVISED CONFIG OPTION ...: from the dumps of the two real runs. The realised change
# is what the advised run's dump alone shows, as with sw-compare --state.
row() {
	{ waits "$2" "${@:4}" --repeats 20; waits "$3" "${@:4}" --repeats 1 | sed 's/^/advised /'; } |
		awk -F '|' -v OFS='\t' -v name="$1" '
		function change(a, b) { return sprintf("%+.0f%%", 100 * (s[a] / s[b] - 1)) }
		{ s[$1] = $2; range[$1] = $3 "-" $4 }
		END { print name, s["real"], s["slurm"], range["slurm"], change("slurm", "real"),
			s["advised real"], s["advisory"], change("advised real", "real"),
			change("advisory", "slurm"), change("advised real", "advised slurm"),
			s["wide"], s["advised wide"] }'
}

heading "Average waits in seconds: a real Slurm, and what sw-compare makes of its plain run"
if [ "$(id -u)" != 0 ] || [ ! -x /usr/sbin/slurmctld ]; then
	echo "skipped: this needs root, and what make check-slurm needs"
	exit 0
fi
for seed in $SEEDS; do
	runs=()
	for kind in $KINDS; do
		for level in plain advisory bounded; do
			[ "$kind $level" != "caps bounded" ] || continue
			[ -d "$DUMPS/$kind-$seed-$level" ] || (run_on_slurm "$kind" "$seed" "$level") &
			runs+=($!)
		done
	done
	for run in "${runs[@]}"; do wait "$run"; done
done
{
	tsv 'workload|plain|model|range|error|advised|model|change|predicted|realised|wide|advised'
	d=$SW_SHARED/slurm/waits
	if [ -d "$d" ]; then
		row mixed "$d"/sacct-{plain1,adv1}.txt "$d/slurm.conf"
		row 'mixed, bf 1' "$d"/sacct-{plainbf1,advbf1}.txt "$d/slurm-bf1.conf"
	fi
	for kind in $KINDS; do
		for seed in $SEEDS; do
			d=$DUMPS/$kind-$seed-plain
			row "$kind $seed" "$d/sacct.txt" "${d%plain}advisory/sacct.txt" "$d/config.txt" \
				--assoc "$d/assoc.txt"
			[ "$kind" = caps ] || row "$kind $seed, bounded" "$d/sacct.txt" \
				"${d%plain}bounded/sacct.txt" "$d/config.txt" --assoc "$d/assoc.txt" "${bounded[@]}"
		done
	done
} | align
