#!/usr/bin/env bats
# The commands of sw-slurm(7) work as written, in their order.

load ../helper
load lab
load cluster

# The page makes the planner an Operator.
setup_file() {
	lab_up SchedulerParameters=batch_sched_delay=0,sched_interval=1
	lab sacctmgr -i add user alice account=root >/dev/null
	eventually 60 lab_as alice sbatch --test-only --wrap true 2>/dev/null
}

teardown_file() {
	lab_down
}

# commands PROMPT: those of the page, with a folder of this test. The cluster may lack Python.
commands() {
	sed -n -e :join -e '/\\e$/ { N; s/\\e\n//; b join' -e '}' -e 's/sw-compare /&--plot no /' \
		-e "s|/shared/sw|$PWD/state|; s/^$1 //p" "$ROOT/man/sw-slurm.7"
}

@test "the page leads from a first look to preemption, and back" {
	as alice sbatch --wait --gpus 1 -t 5 --wrap 'sleep 2'
	full=$(submit alice --gpus 14 -t 600)
	running "$full"
	eventually 60 says COMPLETED lab sacct -a -X
	commands '#' >root.sh
	lab sh -e root.sh
	eventually 60 lab sh -c 'scontrol show assoc_mgr users=planner | grep -q =Operator'
	# shellcheck disable=SC2016 # the script expands it
	echo 'crontab() { [ "$1" = -l ] || cat >installed; }' >planner.sh
	commands % | sed '/ --state /,$d' >>planner.sh
	as planner sh -e planner.sh

	steered=$(as alice sbatch --parsable --gpus 1 -t 5 --wrap 'sleep 2')
	round
	end_job "$full"
	eventually 60 says COMPLETED lab sacct -X -j "$steered"
	commands % | sed -n '/^site=/p; / sacct -a /p; / --state /,$p' >later.sh
	as planner sh -e later.sh
	has steered gain/verdict.txt
	run -1 grep invented result/verdict.txt
	has "sw-round --act .*$PWD/state" <installed
	has $'^level\tpreempt' <state/executor.tsv
	[ -s state/paused ]
	has 'The history has' result/verdict.txt
}
