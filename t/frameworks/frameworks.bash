# shellcheck shell=bash
# What the tests of the real frameworks share. A job has 4 epochs of 10 steps, each of 8 samples
# and at least 0.2 s.

load ../helper
load ../live

# A framework is slow to import.
export SOON_S=300

# survives GPUS [OPTION ...] -- COMMAND ...: preempted in its second epoch, it loses no step, and
# ends with the weights that it has when it runs alone.
survives() {
	mkdir alone
	(cd alone && shift && while [ "$1" != -- ]; do shift; done && PACE=0 "${@:2}")
	box "$1" --guard no --learn no --restart 0
	job=$(sw-submit --gpus "$1" --preemptible --epochs 4 --retries 0 "${@:2}")
	round
	soon grep -qsx 13 steps || { cat "box/jobs/$job/log"; return 1; }
	preempt "$job"
	soon ended "$job"
	round
	cat "box/jobs/$job/log"
	cell "$job" outcome starts observed <box/archive.tsv | same 'done|2|8:4'
	seq 40 | diff - steps
	cmp alone/weights weights
	awk -F '\t' '$3 != "" { print $1, ($3 >= 1.9) }' "box/jobs/$job/events" | same '1 1' '2 1' '3 1' '4 1'
	run -1 logged "$job" 'killed after'
}
