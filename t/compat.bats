#!/usr/bin/env bats
# The two promises: a release's names keep working, and the files that it stored open whole.
# Each test runs on every release in t/compat; store.sh there adds one. No test fixes a plan,
# because plans may get better.

load helper
load compat/stored

# A failed test must not leave a job behind. The stored runs are those of an earlier boot.
teardown() {
	for _ in {1..600}; do
		grep -qsFf /proc/sys/kernel/random/boot_id "$BATS_TEST_TMPDIR"/*/local/exec/running/* || return 0
		sleep 0.1
	done
	return 1
}

# names: standard input, without the random ends of the names of jobs.
names() {
	sed -E 's/^([a-z]+)-[a-z0-9]+/\1/'
}

# has_names RELEASE
has_names() {
	[ -e "$1/interface.txt" ] || return 0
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

# Row 1 of the sweep is done and its owner told, row 2 was running, and row 3 waits for it.
busy_carries_on() {
	[ -e busy ] || return 0
	touch notified
	queue_of busy state | same 'held|held' 'report|held' 'sweep.2|running' 'sweep.3|held'
	for _ in {1..600}; do
		sw-round --act busy
		[ "$(columns job <busy/archive.tsv | wc -l)" != 4 ] || [ "$(wc -l <notified)" != 2 ] || break
		sleep 0.1
	done
	same 0.2 0.3 report <rows
	sort notified | same '2 done' '3 done'
	columns job outcome starts <busy/archive.tsv | names | sort | same 'report|done|1' \
		'sweep.1|done|1' 'sweep.2|done|2' 'sweep.3|done|1'
	sw-job --dir busy show "$(columns job <busy/archive.tsv | sed -n 1p)" | has 'lr=0.1'
	columns job held limit_s <busy/latest/jobs.tsv | names | has -x 'held|yes|7200'
}

@test "its sweep, dependency, hold, changed limit and commands for the end carry on" {
	each_release busy_carries_on
}

# A stand-in for format 1's supervisor of the running job. It holds the old lock until the old flag
# tells it to stop, and then records the end in the old table.
old_supervisor_finishes() {
	local old job
	[ -e local/exec/queue ] || return 0
	old=$(echo local/exec/queue/running-*) job=${old##*/}
	sed -i "s/an-earlier-boot/$(</proc/sys/kernel/random/boot_id)/" "$old/runs.tsv"
	exec 7>>"$old/lock"
	flock 7
	for _ in 1 2; do sw-round --act local 7>&-; done
	has -x $'format\t2' <local/config.tsv
	queue_of local state | matching running | same 'running|running'
	refuses "$job: it has run since before the upgrade, so it keeps its limit" \
		sw-job --dir local set --limit 2h "$job"
	sw-job --dir local cancel "$job"
	[ ! -e "$old/stop" ]
	sw-round local >/dev/null 7>&-
	[ -e "$old/stop" ]
	awk -F '\t' -v OFS='\t' 'NR == 2 { $8 = "failed"; $9 = $5 + 3; $10 = 3; $12 = "exit status 9" } 1' \
		"$old/runs.tsv" >ended
	cat ended >"$old/runs.tsv"
	exec 7>&-
	sw-round local >/dev/null
	columns job outcome run_s exit_status <local/archive.tsv | has -x "$job|cancelled|3|9"
	[ ! -e local/exec/queue ]
}

@test "a job goes on through the upgrade under its old supervisor, which is still heard and told" {
	each_release old_supervisor_finishes
}

# The earliest release took a request in any dialect.
foreign_request_runs() {
	local request
	[ -e local/exec/queue ] || return 0
	request=$(echo local/exec/queue/waiting-*/request.tsv)
	grep -v '^#' "$request" | sed 's/\t/","/; s/.*/"&"\r/' >csv
	cat csv >"$request"
	rm -f local/jobs/waiting-*/request.tsv
	sw-round local >/dev/null
	sw-job --dir local show waiting | has '^command: *sh -c'
}

@test "a request that it had queued in another dialect is still read" {
	each_release foreign_request_runs
}
