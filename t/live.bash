# shellcheck shell=bash
# What the tests of the live round share. Each has a state folder, box, in its own folder.

# box GPUS [SETTING ...]: jobs may be preempted at once, and rounds come only when a test runs one.
box() {
	sw-init --local --gpus "$1" --round 100 --min-lease 0 "${@:2}" box >/dev/null
	export SW_DIR=$PWD/box
}

teardown() {
	stop_jobs
}

# journal JOB EVENT KEY: the key's value in each of the job's events of that kind.
journal() {
	awk -F '\t' -v event="^($2)$" -v key="$3=" '$2 ~ event {
		for (i = 3; i <= NF; i++) if (index($i, key) == 1) print substr($i, length(key) + 1)
	}' "box/jobs/$1/journal"
}

# supervisor_of JOB: the pid of the last one, if that lives.
supervisor_of() {
	local pid
	pid=$(journal "$1" 'dispatch|adopt' supervisor 2>/dev/null | tail -n 1) || return 0
	! { alive "${pid:-0}" && grep -qsx sw-exec-local "/proc/$pid/comm"; } || echo "$pid"
}

# Ends the supervisors of this folder as a shutdown would, and waits for them.
stop_jobs() {
	local job pid
	for job in box/exec/running/*; do
		pid=$(supervisor_of "${job##*/}")
		[ -z "$pid" ] || ! kill "$pid" 2>/dev/null || soon gone "$pid"
	done
}

# configure TABLE KEY VALUE
configure() {
	{ grep -v "^$2	" "box/$1.tsv"; printf '%s\t%s\n' "$2" "$3"; } >box/new
	chmod 644 box/new
	mv box/new "box/$1.tsv"
}

# submit NAME SCRIPT [OPTION ...]: queues a line of sh, and sets the variable NAME to the job's name.
submit() {
	local job

	job=$(sw-submit --name "$1" "${@:3}" -- sh -c "$2")
	printf -v "$1" %s "$job"
}

# A script that runs until it is stopped, after leaving its pid and its supervisor's in JOB.pids.
# shellcheck disable=SC2016,SC2034
IDLE='echo $$ $PPID >$SW_JOB.new; mv $SW_JOB.new $SW_JOB.pids; exec sleep 300'

# shellcheck disable=SC2120 # most rounds have no options
round() {
	sw-round --act "$@" box
}

# soon COMMAND ...: it succeeds within a minute, or SOON_S, which allows for a loaded machine.
soon() {
	local tries

	for ((tries = 0; tries < 20 * ${SOON_S:-60}; tries++)); do
		"$@" && return
		sleep 0.05
	done
	echo "never true: $*"
	return 1
}

# rounds_until COMMAND ...
rounds_until() {
	soon round_and "$@"
}

round_and() {
	round 2>>rounds.log
	"$@"
}

# cell JOB COLUMNS: those of the job's row on standard input.
cell() {
	columns job "${@:2}" | sed -n "s/^$1|//p"
}

# is JOB STATE: by sw-status.
is() {
	[ "$(sw-status box 2>/dev/null | cell "$1" state)" = "$2" ]
}

# archived JOB ...
archived() {
	local job

	for job; do grep -qs "^$job	" box/archive.tsv || return; done
}

# ended JOB: its last run is over, whether or not a round has seen that.
ended() {
	[ -z "$(supervisor_of "$1")" ]
}

# dropped JOB: it has left the queue.
dropped() {
	[ ! -e "box/exec/jobs/$1" ]
}

# logged JOB TEXT
logged() {
	grep -qs -- "$2" "box/jobs/$1/log"
}

# alive PID: and not a zombie.
alive() {
	grep -qs '^State:.[^ZX]' "/proc/$1/status"
}

gone() {
	! alive "$1"
}

# Each record's actions are those that sw-plan finds in it.
replays() {
	local record

	for record in box/history/*; do
		sw-plan "$record" | diff "$record/actions.tsv" - || return
	done
}

# preempt JOB: stops it as a plan would, though its run is young, and waits until it runs again.
preempt() {
	tsv 'job|action|place' "$1|lapse|" | sw-exec-local act box | columns result | same pending
	soon ended "$1"
	rounds_until is "$1" running
}

# shown KEY SW-JOB-ARGUMENT ...: the values that sw-job show gives for the key.
shown() {
	sw-job show "${@:2}" | sed -n "s/^$1: *//p"
}

# With rounds going on, COMMAND ... ends. Its output and exit status are left in `out` and `status`.
during_rounds() {
	rm -f status
	{ "$@" >out 2>&1 && echo 0 >status || echo $? >status; } 3>&- &
	rounds_until test -s status
}

# working_day FOLDER COMMAND ...: the command, followed by a script, runs that of sw-operation(7) in
# the folder. It goes as the page says, and does so again on the next day.
# shellcheck disable=SC2016 # the scripts expand their own variables
working_day() {
	printf '#!/bin/sh\necho "$*" | tee -a runs\n[ "$2 $4" != "0.1 2" ] || ! mkdir failed 2>/dev/null\n' >"$1/train"
	printf '#!/bin/sh\necho evaluated >>runs\n' >"$1/evaluate"
	chmod 755 "$1"/{train,evaluate}
	sed -n '/^\.Ss A working day/,/^\.Ss Maintenance/p' "$ROOT/man/sw-operation.7" |
		sed -n '/^\.Bd/,/^\.Ed/{ /^\./d; s/\\(aq/'"'"'/g; s/\\e/\\/g; p; }' >day
	sed -n 's/^\$ //p; /^    /p' day >"$1/script"
	grep -v '^\$ \|^    ' day | sed 's/-[a-z0-9]\{6\}\b/-X/g' >said
	round
	for _ in 1 2; do
		rm -rf "$1"/{runs,failed}
		during_rounds "${@:2}" script
		same 0 <status
		sed 's/-[a-z0-9]\{6\}\b/-X/g' out | grep -Fxf said | diff said -
		grep -qx -e '--lr 0.1 --seed 1' out
		tail -n 2 "$1/runs" | same '--lr 0.1 --seed 2' evaluated
		[ "$(wc -l <"$1/runs")" = 6 ]
	done
}

# executor SCRIPT: the local one, but with this line of sh in place of its verb act.
# shellcheck disable=SC2016
executor() {
	mkdir bin
	printf '#!/bin/sh\n[ ! -e hang ] || exec sleep 100\n[ "$1" = act ] || exec sw-exec-local "$@"\n%s\n' \
		"$1" >bin/sw-exec-own
	chmod +x bin/sw-exec-own
	PATH=$PWD/bin:$PATH
	configure config executor own
}

# fail_starts JOB: from now on the executor answers that it cannot start the job.
fail_starts() {
	executor "printf 'job\\taction\\tresult\\tdetail\\n$1\\tcreate\\tfailed\\tno memory\\n'"
}
