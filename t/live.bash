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

# Tells the supervisors of this folder to stop their jobs, and waits for them.
stop_jobs() {
	local task

	for task in box/exec/queue/*/; do
		[ ! -e "$task/lock" ] || { touch "$task/stop" && flock -w 60 "$task/lock" true; }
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
	flock -n "box/exec/queue/$1/lock" true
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
