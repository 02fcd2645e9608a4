# shellcheck shell=bash
# What the tests of level preempt share. They use the six v100s, with Slurm's default timing.

setup_file() {
	cluster_up SchedulerParameters=bf_interval=30
	cp "$SW_BUILD/examples/train" "$LAB/bin"
	chmod a+rx "$LAB/bin/train"
}

teardown_file() {
	lab_down
}

# willing OPTION ...: a long job that opts in.
willing() {
	submit alice -t 5-0 --comment 'sw: preempt=yes' "$@"
}

# urgent OPTION ...: a short job that the plan wants to start at once. Each run adds a line to ran.
urgent() {
	# shellcheck disable=SC2016 # the job expands it
	as carol sbatch --parsable -t 5 --comment 'sw: epochs=1 profile=1:2' "$@" \
		--wrap 'echo $SLURM_JOB_ID >>ran'
}

# settled JOB ...: they run, and have for long enough to be preempted.
settled() {
	running "$@"
	sleep 3
}

restarts() {
	local job

	for job; do
		job_field "$job" RestartCnt
	done | paste -s -d ' '
}

# round_until before|after: starts a round, and stalls it there around its call to requeue.
round_until() {
	mkdir -p stalling
	cat >stalling/scontrol <<-END
		#!/bin/sh
		[ \$# = 0 ] || exec /usr/bin/scontrol "\$@"
		commands=\$(cat)
		stall() {
			case \$1\$commands in $1requeue*)
				echo \$\$ \$PPID \$(cut -d ' ' -f 4 /proc/\$PPID/stat) >stalled
				while [ -e stalled ]; do sleep 0.1; done
			esac
		}
		stall before
		echo "\$commands" | /usr/bin/scontrol
		status=\$?
		stall after
		exit \$status
	END
	chmod -R a+rx stalling
	as planner env PATH="$PWD/stalling:$LAB/bin:/usr/bin" sw-round --act state 3>&- &
	stalled_round=$!
	eventually 60 test -s stalled
}

# round_on [STATUS]: lets it go on, and expects that exit status, or 0.
round_on() {
	local status=0

	rm -f stalled
	wait "$stalled_round" || status=$?
	[ "$status" = "${1:-0}" ]
}

# A round that is killed, with its executor, just after it has requeued.
round_dies() {
	round_until after
	# The death of one process may take the next with it before its own signal comes.
	# shellcheck disable=SC2046 # a word for each process
	lab kill -KILL $(<stalled) || true
	! wait "$stalled_round"
}
