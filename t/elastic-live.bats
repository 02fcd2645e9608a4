#!/usr/bin/env bats
# Elastic jobs as real processes, on pretend GPUs.
# shellcheck disable=SC2016,SC2154 # jobs expand their own scripts; submit sets variables

load helper
load live

# widths WIDTH ...: the job has been started on these numbers of GPUs.
widths() {
	[ "$(paste -sd ' ' widths 2>/dev/null)" = "$*" ]
}

# The model's weights, one a line. They follow four 32-bit numbers.
weights() {
	od -An -v -j 16 -N 128 -w8 -t f8 "$1"
}

@test "the trainer grows into idle GPUs, shrinks for others, and ends with the same model" {
	train=$SW_BUILD/examples/train
	"$train" alone >/dev/null
	box 4 --guard no --learn no --restart 0
	# It trains slowly until it has been resized three times. Its claims promise it long work.
	submit grows "echo \$SW_GPUS >>widths; exec '$train' -p \$([ \$(wc -l <widths) -lt 4 ] && echo 20 || echo 0) model" \
		--preemptible --epochs 40 --profile 8:1000 --scaling 1:1,3:2.8,4:3.6
	rounds_until widths 4
	submit one "$IDLE" --limit 1000
	rounds_until widths 4 3
	submit two "$IDLE" --limit 1000 --gpus 2
	rounds_until widths 4 3 1
	sw-job cancel "$one" "$two"
	rounds_until archived "$grows"
	cell "$grows" outcome starts <box/archive.tsv | same 'done|4'
	journal "$grows" exit detail | same resized resized resized 'exit status 0'
	# Its runs had 4, 3 and 1 GPUs, and the last at least one. It was submitted with one.
	IFS='|' read -r run_s gpu_s < <(cell "$grows" run_s gpu_seconds <box/archive.tsv)
	holds "$gpu_s == $(paste <(journal "$grows" dispatch place) <(journal "$grows" exit seconds) | awk '{ s += split($1, g, ",") * $2 } END { printf "%.3f", s }')"
	holds "$gpu_s > $run_s && $gpu_s < 4 * $run_s"
	paste <(weights alone) <(weights model) |
		awk '($1 - $2)^2 < 1e-20 && $1 != 0 { same++ } END { exit same != 16 }'
	replays
}

@test "sw-submit refuses a scaling without the job's own width" {
	box 4
	run ! --separate-stderr sw-submit --gpus 2 --scaling 1,4 -- true
	[[ $stderr == *"scaling: the job's own width, 2, is missing"* ]]
}
