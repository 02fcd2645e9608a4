#!/usr/bin/env bats
# Where Slurm hides jobs or usage from other users, so does the planner.

load ../helper
load lab
load cluster

setup_file() {
	cluster_up
}

teardown_file() {
	lab_down
}

# readable USER: the files of the state folder that the user can read, given their names.
readable() {
	# shellcheck disable=SC2016 # the inner shell expands it
	find state ! -type d ! -path 'state/events/*' | sort |
		as "$1" sh -c 'while read -r file; do [ ! -r "$file" ] || echo "$file"; done'
}

@test "the next round closes a folder that was open, and each user learns only of their own jobs" {
	init --level advisory
	done=$(submit alice --gpus 1 -J secret)
	running "$done"
	end_job "$done"
	full=$(submit alice --gpus 14 -t 60 -J secret)
	running "$full"
	hers=$(submit alice --gpus 2 -t 100 -J secret)
	his=$(submit bob --gpus 4 -t 10 --comment 'sw: epoks=3')
	round
	as bob sw-status state | has alice

	reconfigure PrivateData=jobs
	round
	bob=$(lab id -u bob)
	readable bob | same state/{config,executor}.tsv "state/owners/$bob/why.tsv" state/settings.tsv
	readable dave | same state/{config,executor,settings}.tsv
	columns job <"state/owners/$bob/why.tsv" | sort -u | same "$his"
	refuses 'only the admin may read this' as bob sw-status --all state
	refuses 'only the admin may read this' as bob sw-report --history state
	for tool in 'sw-plan state/latest' "sw-why --history state $hers" "sw-why state/latest $hers" \
		'sw-whatif --add-gpus 4 state' 'sw-import --from state state'; do
		# shellcheck disable=SC2086 # a list of words
		refuses state as bob $tool
	done
	run -2 as bob ls state/events state/owners
	for job in "$hers" "$done" 99999; do
		refuses "$job: you have no such job" as bob sw-why state "$job"
	done
	refuses "you have no such job" as carol sw-why state "$his"

	as bob sw-why state "$his" >why
	grep -q "^job: *$his, 4 GPUs, user bob" why
	grep -q '^state: *waiting' why
	grep -q '^reason: *not yet' why
	grep -q '^start: *expected .*(in ' why
	grep -q "'epoks' is none of the keys" why
	as alice sw-why state "$full" | has '^reason: *it is on node1'

	as planner sw-why state "$hers" | has 'user alice'
	as planner sw-status --prometheus state >metrics
	has -x 'shockwave_jobs{state="waiting"} 2' metrics
	run -1 grep 'alice\|bob' metrics

	lab scancel "$his"
	mv state/archive.tsv .
	round
	as bob sw-why state "$his" | has '^state: *cancelled'
	readable dave | same state/{config,executor,settings}.tsv
}

@test "a new folder is closed from its first round, and owners still report their epochs" {
	init
	grep -q 'effect: PrivateData is set' advice
	sed -n "s|/shared/sw|$PWD/state|; /^SW_EVENTS=/,/^export/p" "$ROOT/man/sw-sbatch.7" >lines
	job=$(as alice sbatch --parsable --gpus 1 --wrap "$(<lines)
		sw-event --epoch 1 --batch 32 --seconds 7; touch reported; sleep 600")
	eventually 60 test -e reported
	round
	rows "$job" epoch batch seconds <state/latest/epochs.tsv | same '1|32|7'
	readable dave | same state/{config,executor,settings}.tsv
	run -2 as bob ls "state/events/$job"
}

@test "hidden usage closes a folder too, and a capture" {
	reconfigure PrivateData=usage
	init
	round
	readable dave | same state/{config,executor,settings}.tsv
	as planner sw-capture snap
	run -1 as bob cat snap/accounts.tsv
}

@test "on a filesystem without ACLs all stays closed, and both sides are told why" {
	running "$(submit alice --gpus 1 | tee id)"
	mkdir bare
	lab mount -t ramfs -o mode=1777 bare bare
	as planner sw-init --slurm bare/state
	says 'alice cannot use sw-why' as planner sw-round --act bare/state
	as planner sw-round --act bare/state 2>&1 | same
	refuses 'needs POSIX ACLs' as alice sw-why bare/state "$(<id)"
	lab umount bare
}

@test "a planner that PrivateData shuts out still closes what it saw before" {
	reconfigure PrivateData=events
	running "$(submit alice --gpus 1)"
	as bob sw-init --slurm state
	as bob sw-round --act state
	readable dave | has jobs.tsv
	reconfigure PrivateData=jobs
	refuses "PrivateData=jobs hides" as bob sw-round --act state
	readable dave | same state/{config,executor,settings}.tsv
}
