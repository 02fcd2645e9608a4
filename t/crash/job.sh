#!/bin/sh
# job.sh [GATE]: holds a lock on its name and on each of its GPUs, until nobody has the gate's.
exec 3>"held.$SW_JOB"
flock -n 3 || echo "$SW_JOB runs twice at once" >>violations
fd=4
for gpu in $(echo "$CUDA_VISIBLE_DEVICES" | tr , ' '); do
	eval "exec $fd>held.$gpu"
	flock -n $fd || echo "$SW_JOB got GPU $gpu while it was held" >>violations
	fd=$((fd + 1))
done
echo "$SW_JOB" >>starts
[ $# -eq 0 ] || exec flock -s "$1" true
