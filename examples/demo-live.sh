#!/bin/sh
# Runs a dozen real training jobs on four pretend GPUs, with rounds of a second, and checks that each
# ends with the model that it gets when left alone. The operand is train.c, compiled.
set -eu

train=$(realpath "${1:?usage: demo-live.sh TRAIN}")
scratch=$(mktemp -d)
cd "$scratch"
export SW_DIR="$scratch/box"

unfinished() {
	sw-status box 2>/dev/null | awk -F '\t' 'NR > 1 && $4 !~ /done|failed|cancelled/ { print $1 }'
}

finish() {
	for job in $(unfinished); do sw-submit --cancel "$job"; done
	sw-round --act --watch 1 box
	rm -rf "$scratch"
}

# submit SEED GPUS EPOCHS
submit() {
	sw-submit --name "train$1" --gpus "$2" --preemptible --epochs "$3" --mode gns \
		--profile 8:0.4,16:0.3,32:0.25,64:0.225 -- "$train" -s "$1" -e "$3" -p 0.4 -w 0.2 "model$1"
	SW_GPUS=$2 "$train" -s "$1" -e "$3" "alone$1" >/dev/null
}

show() {
	sw-round --act --watch 5 box
	printf '\nAfter %d s:\n' $(($(date +%s) - began))
	sw-status --show
}

sw-init --local --gpus 4 --round 1 --restart 0.2 box >/dev/null
trap finish EXIT
trap 'exit 1' INT TERM
began=$(date +%s)

echo "Five long jobs come first:"
submit 1 2 70; submit 2 1 90; submit 3 1 60; submit 4 2 50; submit 5 1 80
show
printf '\nThen seven short ones:\n'
submit 6 1 12; submit 7 2 16; submit 8 1 20; submit 9 1 10; submit 10 1 30; submit 11 2 20
wide=$(submit 12 4 14)
echo "$wide"
sw-round --act box
printf '\n$ sw-why box %s\n' "$wide"
sw-why box "$wide"
while [ -n "$(unfinished)" ]; do show; done

for seed in 1 2 3 4 5 6 7 8 9 10 11 12; do cmp "model$seed" "alone$seed"; done
printf '\nAll 12 models equal those of undisturbed runs, after %d preemptions.\n' \
	"$(cat box/jobs/*/log | grep -c ': preempted$')"
