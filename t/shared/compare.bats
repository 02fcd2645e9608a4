#!/usr/bin/env bats
# sw-compare on a month of a real cluster.

load ../helper

@test "on Helios, level advisory waits at most a minute longer than the simulated Slurm" {
	sw-compare --plot no --repeats 1 --gpus 192 --config "$SW_SHARED/foreign/helios-as-sacct.conf" \
		"$SW_SHARED/foreign/helios-as-sacct-192gpus.txt.gz" out | columns run avg_wait_s >waits
	has -x 'real|187' waits
	holds "$(sed -n 's/^advisory|//p' waits) <= $(sed -n 's/^slurm|//p' waits) + 60"
}
