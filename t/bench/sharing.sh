#!/usr/bin/env bash
# Sharing GPUs on one machine, live: what parts gain, what a gang among them waits, and what the
# monitor costs. The GPUs are pretend ones, so sharing slows nobody.
# shellcheck source=t/bench/live.bash
. "$(dirname "$0")/live.bash"

job_s=${JOB_S:-5} watch_s=${WATCH_S:-60}

# machine NAME OPTION ...: a state folder whose rounds run until `finish`.
machine() {
	export SW_DIR=$PWD/$1
	sw-init --local "${@:2}" "$SW_DIR" >/dev/null
	sw-round --act --watch 3600 >/dev/null &
	rounds=$!
}

finish() {
	sw-job cancel --mine 2>/dev/null || true
	sw-job wait --mine 2>/dev/null || true
	kill "$rounds"
	wait "$rounds" || flock "$SW_DIR/lock" true
}

# sleepers COUNT SECONDS OPTION ...
sleepers() {
	{ echo n; seq "$1"; } | sw-submit --each - "${@:3}" -- sh -c "sleep $2" '{n}' >/dev/null
}

since() {
	awk -v a="$1" -v b="$EPOCHREALTIME" 'BEGIN { printf "%.2f\n", b - a }'
}

thirty_s() {
	local began=$EPOCHREALTIME

	machine "$1" --gpus 4 --gpu-mem 24G
	sleepers 30 "$job_s" "${@:2}" --wait
	since "$began"
	finish
}

heading "Seconds for 30 jobs of $job_s s on 4 GPUs"
whole=$(thirty_s whole) quarters=$(thirty_s quarters --gpu-mem 6G)
tsv 'whole GPUs|quarters|ratio' "$whole|$quarters|$(ratio "$quarters" "$whole" %.3f)" | align

# Parts of 2 s arrive as fast as the GPUs can take them, and are shorter than the gang.
heading "Seconds that a 4-GPU job waits in a stream of quarters, with a wait target of 10 s"
machine stream --gpus 4 --gpu-mem 24G --round 1 --restart 0 --wait-target 10
sleepers 16 2 --gpu-mem 6G --limit 3
sleep 1
began=$EPOCHREALTIME
sw-submit --gpus 4 --limit 10 -- touch started >/dev/null
until [ -e started ]; do
	sleepers 4 2 --gpu-mem 6G --limit 3
	sleep 0.5
done
waited=$(since "$began")
finish
# The bound of sw-method(7): four targets, then the limit of a running part, and a round.
tsv 'waited|bound' "$waited|$((4 * 10 + 3 + 1))" | align

# The stand-in is quicker than the real program. The monitor pauses longer for one that costs more.
heading "The monitor's part of a core, over $watch_s s with 16 jobs of 9 processes"
mkdir bin
for gpu in 0 1 2 3; do echo "GPU-$gpu, $gpu, P2, 60, 24576 MiB, 90 %, NVIDIA RTX A5000"; done >gpus
: >apps
cat >bin/nvidia-smi <<END
#!/bin/sh
case \$1 in --query-gpu=*) exec cat '$PWD/gpus' ;; *) exec cat '$PWD/apps' ;; esac
END
chmod +x bin/nvidia-smi
PATH=$PWD/bin:$PATH machine monitor
# shellcheck disable=SC2016 # the jobs expand their own variables
sleepers 16 '0; echo "GPU-$CUDA_VISIBLE_DEVICES, $$, 5000 MiB, sh" >>apps
	for _ in 1 2 3 4 5 6 7 8; do sleep 3600 & done; wait' --gpu-mem 6G --mem 64M
until [ "$(wc -l <apps)" = 16 ]; do sleep 0.1; done
monitor=$(find /proc/[0-9]*/fd -lname "$(pwd -P)/monitor/exec/monitor.lock" 2>/dev/null | cut -d / -f 3) || true

ticks() {
	awk '{ print $14 + $15 + $16 + $17 }' "/proc/$monitor/stat"
}

before=$(ticks)
sleep "$watch_s"
echo "$(ratio $((100 * ($(ticks) - before))) $(($(getconf CLK_TCK) * watch_s)) %.2f)%"
: >apps
finish
