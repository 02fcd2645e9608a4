#!/usr/bin/env bats
# The two promises: a release's names keep working, and the files that it stored open whole.
# Each test runs on every release in t/compat; store.sh there adds one. No test fixes a plan,
# because plans may get better.

load helper
load compat/stored

# A failed test must not leave a job behind.
teardown() {
	local lock

	for lock in "$BATS_TEST_TMPDIR"/*/local/exec/queue/*/lock; do
		[ ! -e "$lock" ] || flock -w 60 "$lock" true
	done
}

# names: standard input, without the random ends of the names of jobs.
names() {
	sed -E 's/^([a-z]+)-[a-z0-9]+/\1/'
}

# has_names RELEASE
has_names() {
	"$ROOT/t/compat/interface.sh" . >interface.txt
	LC_ALL=C comm -23 "$1/interface.txt" interface.txt | sed 's/^/gone: /' | same
}

@test "every tool, option, word, key and column of a release still exists" {
	each_release has_names
}

# plans SNAPSHOT: each job that has not finished is planned, with its GPUs.
plans() {
	rm -rf kept
	sw-plan --keep kept "$1" >actions.tsv
	diff <(columns job gpus finish <"$1/jobs.tsv" | matching '|$' | sort) \
		<(columns job gpus finish <kept/solve.tsv | matching '|$' | sort)
}

snapshots_plan() {
	local snapshot

	for snapshot in examples/snapshot snapshot {local,slurm}/history/*; do
		echo "$snapshot"
		plans "$snapshot"
	done
}

@test "its snapshots and its records can be planned" {
	each_release snapshots_plan
}

# A job's time alone follows from its row of the trace, whatever the plan is.
trace_runs() {
	sw-sim --gpus 4 trace.tsv >again.tsv
	diff <(columns job submit gpus user model alone_s <run.tsv | sort) \
		<(columns job submit gpus user model alone_s <again.tsv | sort)
	sw-sim --snapshot snapshot trace.tsv >resumed.tsv
	for table in run.tsv again.tsv resumed.tsv; do
		sw-report "$table" | columns jobs unfinished | same '12|0'
	done
}

@test "its trace runs, from the start and from its snapshot, and its results can be reported" {
	each_release trace_runs
}

# queue_of DIR COLUMN ...: sw-status fails here, because the last round was long ago.
queue_of() {
	{ sw-status "$1" || [ $? = 1 ]; } | columns job "${@:2}" | names | sort
}

folders_show() {
	local job

	queue_of local gpus state | same 'cancelled|1|waiting' 'running|2|running' \
		'suspended|2|waiting' 'waiting|1|waiting'
	for job in $(columns job <local/archive.tsv) $(columns job <local/latest/jobs.tsv); do
		sw-why local "$job" | has "^job: *$job"
	done
	sw-report --history local | columns jobs unfinished | same '6|4'

	queue_of slurm user gpus state | same '1|alice|14|running' '2|alice|8|waiting' '3|alice|8|waiting'
	sw-why slurm 2 | has 'level advisory'
	sw-report --history slurm | columns jobs unfinished | same '3|3'
}

@test "its state folders, of either executor, show their jobs before any new round" {
	each_release folders_show
}

# The job that was running belongs to an earlier boot, so it runs again, as does the suspended one.
local_carries_on() {
	local last

	last=$(readlink local/latest)
	columns job submit finish outcome run_s <local/archive.tsv >archived
	for _ in {1..600}; do
		sw-round --act local
		[ "$(columns job <local/archive.tsv | wc -l)" != 7 ] || break
		sleep 0.1
	done
	columns job outcome starts <local/archive.tsv | names | sort | same 'cancelled|cancelled|0' \
		'done|done|1' 'failed|failed|1' 'running|done|2' 'spooled|done|1' 'suspended|done|2' \
		'waiting|done|1'
	sort started | same {running,spooled,suspended,waiting}' a;b %41'
	columns job submit finish outcome run_s <local/archive.tsv | sed -n 1,2p | diff archived -
	columns job limit_s <local/archive.tsv | names | has -x 'waiting|3600'
	[[ $(readlink local/latest) > $last ]]

	# The example's usage, which never decays here, is by now only in the records.
	columns user usage <local/latest/next-usage.tsv | grep -E '^(ana|ben|chi|dev)[|]' | sort |
		same 'ana|36000' 'ben|144000' 'chi|54000' 'dev|18000'
}

@test "its local state folder carries on: each job ends as it should, and no usage is lost" {
	each_release local_carries_on
}
