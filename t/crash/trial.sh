#!/usr/bin/env bash
# trial.sh KIND STEP: one fault of fault.c, in a new folder that is removed if all ends well.
# Step 0 is a rehearsal, which leaves the number of steps in the file `steps`.
set -e

bats_require_minimum_version() { :; }
# shellcheck source=t/helper.bash
. "$(dirname "$0")/../helper.bash"
# shellcheck source=t/live.bash
. "$ROOT/t/live.bash"

job() {
	sw-submit --name "$1" "${@:3}" -- "$ROOT/t/crash/job.sh" ${2:+"$2"}
}

started() {
	[ "$(grep -c . starts)" -ge "$1" ]
}

# The next round will prune a record, drop a task, archive a job and run its command for the end,
# take in a rerun and a sweep, hold and change a row, cancel a running job and a held one with the job
# that needs it, preempt a job, leave an interactive one running, start one at once and start one
# when its GPU is free.
prepare() {
	box 4 --guard no --learn no --restart 0
	configure config records 2
	cp "$ROOT/examples/accounts.tsv" box
	touch starts violations told
	exec 7>never 8>gate 9>early
	flock 7
	flock 8
	flock 9
	job steady gate --interactive </dev/null >/dev/null 2>&1 7>&- 8>&- 9>&- &
	soon compgen -G 'box/spool/steady-*.job' >/dev/null
	steady=$(basename box/spool/steady-*.job .job)
	old=$(job old '') finished=$(job finished early --on-end 'printenv SW_OUTCOME >>told')
	doomed=$(DEAF=yes job doomed never --gpus 0 --grace 0.2)
	victim=$(DEAF=yes job victim gate --preemptible --limit 1e6 --grace 0.2)
	unwanted=$(job unwanted '') needy=$(job needy '' --after unwanted)
	sw-job hold unwanted
	round
	soon started 5
	soon ended "$old"
	round
	flock -u 9
	soon ended "$finished"
	sw-job cancel doomed unwanted
	small=$(sw-job rerun --limit 100 old)
	wide=$(tsv n 1 2 | job wide '' --gpus 2 --limit 100 --each - --after finished | sed -n 1p)
	held=${wide%1}2
	sw-job hold "$held"
	sw-job set --limit 50 "$held"
}

# faulty_round KIND STEP
faulty_round() {
	LD_PRELOAD=$SW_BUILD/t/crash/fault.so FAULT_STEPS=$PWD/steps FAULT_KIND=$1 FAULT_AT=$2 \
		sw-round --act box 7>&- 8>&- 9>&- 2>&1 | cat >>said || true
}

reached() {
	[ "$(wc -c <steps)" -ge "$1" ]
}

state_opens() {
	{ sw-status box 2>/dev/null || [ $? = 1 ]; } | has "^$steady	"
	sw-plan box/latest >/dev/null
}

# A job's end is unknown only if its supervisor was killed just then, and its log says so.
accounted_for() {
	[ "$(cell "$1" outcome <box/archive.tsv)" = 'done' ] || logged "$1" 'exit status was lost'
}

recovers() {
	state_opens
	rm steps
	round
	flock -u 8
	rounds_until archived "$steady" "$doomed" "$victim" "$small" "$wide"
	is "$held" held
	sw-job release "$held"
	rounds_until archived "$held"
	same <violations
	columns job <box/archive.tsv | sort | diff - <(printf '%s\n' "$doomed" "$finished" "$held" \
		"$needy" "$old" "$small" "$steady" "$unwanted" "$victim" "$wide" | sort)
	grep -v "$victim" starts | sort |
		diff - <(printf '%s\n' "$doomed" "$finished" "$held" "$old" "$small" "$steady" "$wide" | sort)
	[ "$(grep -c "$victim" starts)" -le "$(cell "$victim" starts <box/archive.tsv)" ]
	columns job outcome <box/archive.tsv | grep -v -e "$small" -e "$wide" | sort |
		same "$doomed|cancelled" "$finished|done" "$needy|cancelled" "$old|done" "$steady|done" \
			"$unwanted|cancelled" "$victim|done" "$held|done"
	accounted_for "$small"
	accounted_for "$wide"
	cell "$held" limit_s <box/archive.tsv | same 50
	sw-job wait finished steady victim "$old" "$held"
	[ "$(sw-job show --mine | grep -c '^ended:')" = 9 ]
	sw-job log "$old" | has 'exit status 0'
	# A supervisor that met the full disk gives up its claim a second later.
	rounds_until test -s told
	same 'done' <told
}

# Counts the steps of an undisturbed round, and checks that it does what it is meant to.
rehearse() {
	prepare
	: >steps
	faulty_round "$1" 1000000
	columns job action result <box/latest/results.tsv | sed 's/-[^|]*//' >results
	grep -v create results | same 'victim|lapse|pending'
	[ "$(grep -c -e 'create|done' -e 'create|pending' results)" = 2 ]
	soon ended "$small"
	soon ended "$wide"
	soon ended "$finished"
	wc -c <steps >../steps
	recovers
}

# trial KIND STEP. The last steps are those of supervisors, which outlive the round.
trial() {
	prepare
	: >steps
	faulty_round "$1" "$2"
	for _ in {1..100}; do
		reached "$2" && break
		sleep 0.05
	done
	! reached "$2" || echo "$2" >>../struck
	[ "$1" != full ] || faulty_round "$@"
	recovers
}

# shellcheck source=t/crash/parts.bash
[ -z "${PARTS:-}" ] || . "$ROOT/t/crash/parts.bash"

mkdir "$2"
cd "$2"
set -E
trap 'echo "$PWD: line $LINENO: $BASH_COMMAND"' ERR
trap stop_jobs EXIT
if [ "$2" = 0 ]; then rehearse "$1"; else trial "$@"; fi
stop_jobs
cd ..
rm -r "$2"
