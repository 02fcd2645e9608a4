# shellcheck shell=bash
# For trial.sh: a round among jobs that each have half of a GPU. job.sh notes any that is overfilled.

part() {
	HALF=yes job "$@" --gpu-mem 12G
}

# The next round will stop a part that is slow to go, start a part beside a running one at once, and
# start another when the stopped one has gone. A whole job waits.
prepare() {
	box 2 --gpu-mem 24G --guard no --learn no --restart 0
	touch starts violations
	exec 7>never 8>gate 9>early
	flock 7
	flock 8
	steady=$(part steady gate)
	victim=$(DEAF=yes part victim gate --preemptible --limit 1e6 --grace 0.2)
	round
	soon started 2
	lone=$(part lone gate)
	round
	soon started 3
	small=$(part small '' --limit 100) other=$(part other '' --limit 100)
	whole=$(job whole '' --limit 1e7 --gpus 2)
}

recovers() {
	state_opens
	rm steps
	round
	flock -u 8
	rounds_until archived "$steady" "$victim" "$lone" "$small" "$other" "$whole"
	same <violations
	grep -v "$victim" starts | sort |
		diff - <(printf '%s\n' "$steady" "$lone" "$small" "$other" "$whole" | sort)
	for name in "$steady" "$victim" "$lone" "$small" "$other" "$whole"; do accounted_for "$name"; done
}

rehearse() {
	prepare
	: >steps
	faulty_round "$1" 1000000
	columns action result <box/latest/results.tsv | sort | same 'create|done' 'create|pending' 'lapse|pending'
	soon ended "$small"
	soon ended "$other"
	wc -c <steps >../steps
	recovers
}
