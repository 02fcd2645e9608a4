#!/usr/bin/env bats
# sw-exec-local: real processes, on pretend GPUs.
# shellcheck disable=SC2016,SC2154 # jobs expand their own scripts; submit and run set variables

load helper
load live

# act ROW ...: carries out actions that no plan made, and prints their results.
act() {
	tsv 'job|action|place' "$@" | sed "s/@/$(columns node <box/cluster.tsv):/g" |
		sw-exec-local act box | columns result detail
}

# start NAME SCRIPT [OPTION ...]: runs a job that ends in $IDLE, and sets pid and supervisor.
start() {
	submit "$@"
	round
	soon test -e "${!1}.pids"
	read -r pid supervisor <"${!1}.pids"
}

# crash JOB: kills the supervisor and then the job, so that nobody sees it end.
crash() {
	kill -KILL "$supervisor"
	soon ended "$1"
	kill -KILL "$pid"
	soon gone "$pid"
}

@test "a failure is retried as often as allowed, and the log keeps every run" {
	box 3
	submit a 'echo out; echo err >&2; exit 3' --retries 2
	submit b 'kill -KILL $$' --retries 0
	submit c '[ -e once ] || { touch once; exit 1; }' --retries 99
	rounds_until archived "$a" "$b" "$c"
	columns job outcome starts <box/archive.tsv | sort |
		same "$a|failed|3" "$b|failed|1" "$c|done|2"
	grep -v ^sw-exec-local "box/jobs/$a/log" | same out err out err out err
	logged "$a" 'exit status 3'
	logged "$b" 'killed by signal 9'
	[ "$(stat -c %a "box/jobs/$a/log")" = 600 ]
}

@test "a job that has not opted in is not preempted, by a plan or by hand" {
	box 1 --guard no --learn no
	start a "$IDLE" --limit 1e6
	submit b true --limit 1
	round
	columns job action <box/latest/actions.tsv | same "$a|extend"
	act "$a|lapse|@0" "$b|create|@0" "$a|create|@0" "x|create|@0" |
		same 'skipped|it may not be preempted' "skipped|$a holds its GPUs" \
			'skipped|it runs already' 'skipped|there is no such job'
	act "$b|create|@7" | has '^failed|.* is not on this machine'
	alive "$pid"
}

@test "a preempted job gets its own signal and time to save, and only then does the next start" {
	box 1 --guard no --learn no --restart 0
	submit a 'trap "sleep 0.5; echo saved >>story; exit" USR1
		echo began >>story; while :; do sleep 0.1; done' --preemptible --signal USR1 --limit 1e6
	round
	soon test -s story
	submit b 'echo rival >>story' --limit 10
	round
	# No further round is needed for the change of hands.
	soon grep -q rival story
	rounds_until is "$a" running
	soon sh -c '[ "$(wc -l <story)" = 4 ]'
	same began saved rival began <story
	replays
}

@test "a job keeps its GPUs for its minimum lease" {
	box 1 --guard no --learn no --min-lease 1000 --restart 0
	start a "$IDLE" --preemptible --limit 1e6
	submit b true --limit 10
	round
	columns action <box/latest/actions.tsv | same extend
	round --min-lease 0
	columns action <box/latest/actions.tsv | same lapse create
}

@test "after its grace a job is killed, with every process that it made" {
	box 1
	configure executor max-grace 0.3
	start a "trap '' TERM; sleep 300 & echo \$! >child
		setsid env -i sleep 300 & echo \$! >runaway; $IDLE" --grace 1000
	sw-submit --cancel "$a"
	rounds_until archived "$a"
	logged "$a" 'killed after a grace of 0.3 s'
	for process in "$pid" "$(<child)" "$(<runaway)"; do gone "$process"; done
}

@test "a GPU is not given out while a process that the job left behind lives" {
	box 1
	submit a "trap '' TERM; setsid sh -c 'until [ -e go ]; do sleep 0.1; done; echo left >>story' &"
	round
	submit b 'echo next >>story'
	sleep 0.3
	round
	is "$b" waiting
	touch go
	rounds_until archived "$a" "$b"
	same left next <story
	columns outcome <box/archive.tsv | same 'done' 'done'
}

@test "a time limit counts across runs, and needs no round" {
	box 1
	submit a '[ -e once ] || { touch once; sleep 1; exit 1; }; exec sleep 300' --limit 3 --retries 1
	round
	soon ended "$a"
	round
	soon logged "$a" 'stopped at its time limit'
	second=$(journal "$a" exit seconds | tail -n 1)
	rounds_until archived "$a"
	holds "$second < 2.9"
	cell "$a" outcome starts <box/archive.tsv | same 'failed|2'
	holds "$(cell "$a" run_s <box/archive.tsv) >= 3"
}

@test "after a reboot the job runs again, and a process that now has its pid is left alone" {
	box 1
	start a "$IDLE"
	kill -KILL "$supervisor"
	soon ended "$a"
	sed -i "s/$(</proc/sys/kernel/random/boot_id)/an-earlier-boot/" box/exec/{jobs,running}/"$a" "box/jobs/$a/journal"
	round
	logged "$a" 'interrupted by a reboot'
	is "$a" running
	sw-submit --cancel "$a"
	rounds_until archived "$a"
	alive "$pid"
	kill "$pid"
}

@test "a reused pid is neither waited for nor signalled" {
	box 1
	start a "$IDLE"
	crash "$a"
	sleep 0.05
	setsid sleep 100 3>&- &
	outsider=$!
	sed -i "s/=$pid	/=$outsider	/" box/exec/{jobs,running}/"$a" "box/jobs/$a/journal"
	sw-submit --cancel "$a"
	round
	archived "$a"
	alive "$outsider"
	kill "$outsider"
}

@test "a job that saves and exits with 0 at a shutdown is not taken for done" {
	box 1
	start a "trap 'exit 0' TERM; (${IDLE%;*}); while :; do sleep 0.1; done"
	kill -TERM "$supervisor" "$pid"
	soon logged "$a" 'interrupted by a shutdown'
	round
	is "$a" running
}

@test "after a shutdown a job without a checkpoint has its whole limit, and one with has the rest" {
	box 2
	for how in --gpus=1 --preemptible; do
		start a "$IDLE" --limit 1000 $how
		sleep 0.2
		kill -TERM "$supervisor"
		soon ended "$a"
		round
		left=$(cell "$a" limit_s <box/latest/jobs.tsv)-$(journal "$a" exit seconds)
		if [ $how = --preemptible ]; then holds "$left < 999.9"; else near "$left" 1000; fi
	done
	stop_jobs
	sw-job cancel --mine
	# The first run alone has used up this limit.
	start b "[ ! -e once ] || exit 0; touch once; $IDLE" --limit 1000
	sleep 1
	kill -TERM "$supervisor"
	soon ended "$b"
	sw-job set --limit 1 "$b"
	sw-round box >/dev/null
	shown state "$b" | same waiting
}

@test "a running job's limit can be raised and lowered" {
	box 1
	submit a "$IDLE" --limit 8
	round
	sw-job set --limit 1000 "$a"
	round
	sleep 8.2
	run -1 ended "$a"
	sw-job set --limit 8 "$a"
	round
	soon logged "$a" 'stopped at its time limit'
}

# stopped NAME SCRIPT [OPTION ...]: preempts a job once it has made the file `up`.
stopped() {
	rm -f up
	submit "$@" --preemptible
	rounds_until test -e up
	act "${!1}|lapse|" | same 'pending|it is told to stop'
}

@test "a job that exits with 0 in its grace is done if it ignored the signal or had finished" {
	box 4
	loop='touch up; while :; do sleep 0.1; done'
	stopped deaf 'trap "" TERM; touch up; until [ -e go ]; do sleep 0.1; done'
	sleep 0.3
	touch go
	stopped last "trap 'sw-event --epoch 2 --batch 8 --seconds 0.1; exit 0' TERM; $loop" --epochs 2
	stopped saves "trap 'sw-event --epoch 1 --batch 8 --seconds 0.1; exit 0' TERM; $loop" --epochs 2
	for job in "$deaf" "$last" "$saves"; do soon ended "$job"; done
	shown state deaf last saves | same 'done: exit status 0' 'done: exit status 0' waiting
	journal "$saves" exit detail | same preempted
}

@test "a crash while a job saves is shown as one, and the job resumes" {
	box 1
	stopped a "trap 'exit 3' TERM; touch up; while :; do sleep 0.1; done"
	soon ended "$a"
	shown 'run 1' a | has ': preempted, and crashed while it stopped: exit status 3$'
	rounds_until is "$a" running
}

@test "a supervisor sleeps while its job runs" {
	box 1
	configure executor max-log 1
	start a "$IDLE" --limit 1000
	wakings() { awk '/^voluntary_ctxt/ { print $2 }' "/proc/$supervisor/status"; }
	soon grep -q '^State:.S' "/proc/$supervisor/status"
	before=$(wakings)
	sleep 1
	holds "$(wakings) - $before <= 4"
}

@test "under --watch short jobs of one series follow each other without a round, and others do not" {
	box 2
	{ echo n; seq 40; } | sw-submit --name rows --each - -- \
		sh -c 'flock -n gpu$CUDA_VISIBLE_DEVICES sh -c "echo $0 >>ran"' '{n}' >names
	submit other 'touch other'
	# It watches for too short a time to run a second round.
	round --watch 0.001
	soon sh -c '[ "$(wc -l <ran)" -ge 4 ] && [ -z "$(ls box/exec/running)" ]'
	[ ! -e other ]
	[ ! -e box/history/0000000002 ]
	during_rounds sw-job wait --mine
	same 0 <status
	sort -n ran | diff <(seq 40) -
	replays
}

@test "a job whose supervisor is killed keeps its GPU, gets another, and can be cancelled" {
	box 1
	start a "$IDLE"
	kill -KILL "$supervisor"
	soon ended "$a"
	submit b true
	round
	run -1 ended "$a"
	is "$b" waiting
	alive "$pid"
	sw-submit --cancel "$a"
	rounds_until archived "$a" "$b"
	gone "$pid"
}

@test "a run whose end nobody saw is repeated only if the job can resume" {
	box 2
	start a "$IDLE"
	crash "$a"
	start b "$IDLE" --preemptible
	crash "$b"
	round
	cell "$a" outcome starts <box/archive.tsv | same 'failed|1'
	logged "$b" 'exit status was lost'
	is "$b" running
}

@test "the restart cost is learned from the time to the first epoch" {
	box 1
	start a "sleep 0.7; sw-event --epoch 1 --batch 8; $IDLE" --epochs 5
	round
	cost=$(cell "$a" restart_s <box/latest/jobs.tsv)
	holds "$cost >= 0.7 && $cost < 10"
}

@test "an epoch that began before a stop does not make the restart look free" {
	local script='sleep 0.7; n=$(wc -l <$SW_EVENTS); sw-event --epoch $((n + 1)) --batch 8 --seconds $n'

	box 1
	start a "$script; $IDLE" --epochs 5 --preemptible
	sleep 1
	rm "$a.pids"
	preempt "$a"
	soon test -e "$a.pids"
	round
	holds "$(cell "$a" restart_s <box/latest/jobs.tsv) >= 0.7"
}

@test "a job that resumes without progress is not preempted again, and is told; others are" {
	for first in 1 '$(($(wc -l <$SW_EVENTS) + 1))'; do
		mkdir "$BATS_TEST_TMPDIR/${first::1}"
		cd "$BATS_TEST_TMPDIR/${first::1}"
		box 1 --guard no --learn no --restart 0
		start a "sw-event --epoch $first --batch 8 --seconds 0.01; $IDLE" --preemptible --limit 1e6
		rm "$a.pids"
		preempt "$a"
		soon test -e "$a.pids"
		submit b true --limit 1e-2
		round
		if [ "$first" = 1 ]; then
			columns action <box/latest/actions.tsv | same extend
			logged "$a" 'resumed without progress'
			sw-why box "$a" | has 'note: .*will not be preempted again'
			cell "$a" preemptible <box/latest/jobs.tsv | same no
		else
			cell "$a" preemptible <box/latest/jobs.tsv | same yes
		fi
		stop_jobs
	done
}

@test "service is measured, and a job that overruns its declared length is planned as if it had declared none" {
	box 2
	start a "$IDLE" --epochs 2 --profile 8:0.05 --preemptible
	start b "printf '1\t8\t5000\n' >>\$SW_EVENTS; $IDLE" --epochs 100
	sleep 0.3
	round
	gzip -dc box/latest/decisions.tsv.gz >decisions
	cell "$a" epochs remaining_s basis <decisions | same '|1800|attained'
	sw-why box "$a" | has 'more than twice as long as it declared'
	holds "$(cell "$b" attained_s <decisions) < 100"
}

@test "after a job that cannot be preempted overruns its declared length, its owner's next gains nothing" {
	box 1 --learn no
	start a "$IDLE" --epochs 2 --profile 8:0.05
	submit honest true --limit 600
	submit again true --epochs 1 --profile 8:0.05 --limit 900
	sleep 0.3
	round
	round
	sw-status box | cell "$again" remaining_s | same 900
	sw-why box "$again" | has 'another job of its owner has run more than twice as long'
	sw-status box | cell "$honest" remaining_s | same 600

	sw-submit --cancel "$a"
	rounds_until archived "$a" "$honest" "$again"
	tsv 'key|value' "until|$(($(date +%s) - 1))" >"box/exec/doubt-$(id -u).tsv"
	submit later true --epochs 1 --profile 8:50 --limit 900
	sw-round box
	run -1 --separate-stderr sw-status box # the round did not act, so the GPU is idle
	cell "$later" remaining_s <<<"$output" | same 50
}

@test "the training program doubles its batch, and preempted ends with the same model" {
	train=$SW_BUILD/examples/train
	"$train" alone >told
	awk '{ print $4 }' told | uniq | same 8 16 32 64
	holds "$(awk 'END { print $6 }' told) < 0.4" # The labels' own noise is a third.
	box 1 --guard no --learn no --restart 0
	job=$(sw-submit --preemptible --epochs 40 --mode gns --batch 8 -- "$train" -p 0.15 model)
	round
	for epoch in 2 12 24; do
		soon logged "$job" "^epoch $epoch "
		preempt "$job"
	done
	rounds_until archived "$job"
	cmp alone model
	grep ^epoch "box/jobs/$job/log" | diff told -
	cell "$job" outcome starts <box/archive.tsv | same 'done|4'
	cell "$job" observed <box/archive.tsv |
		same "$(awk '{ print $4 }' told | uniq -c | awk '{ print $2 ":" $1 }' | paste -sd ,)"
}
