#!/bin/sh
# job.sh [GATE]: holds a lock on its name and on each of its GPUs, until nobody has the gate's.
# With HALF it shares the GPU's lock, and holds that of one of its two halves.
[ -z "$DEAF" ] || trap '' TERM
exec 3>"held.$SW_JOB"
flock -n 3 || echo "$SW_JOB runs twice at once" >>violations
fd=4
for gpu in $(echo "$CUDA_VISIBLE_DEVICES" | tr , ' '); do
	eval "exec $fd>held.$gpu"
	flock -n ${HALF:+-s} $fd || echo "$SW_JOB got GPU $gpu while it was held" >>violations
	fd=$((fd + 1))
done
[ -z "$HALF" ] || { exec 5>"half.$gpu.a" && flock -n 5; } || { exec 5>"half.$gpu.b" && flock -n 5; } ||
	echo "$SW_JOB overfilled GPU $gpu" >>violations
echo "$SW_JOB" >>starts
[ $# -eq 0 ] || exec flock -s "$1" true
