#!/usr/bin/env bats
# The default policy on real logs whose jobs declare nothing. t/bench/undeclared.sh has the large ones.

load ../helper

# beats TRACE GPUS HOURS: the mean JCT is at most so long and below slurm's, and the longest wait
# is at most 1.5 times slurm's.
beats() {
	local trace=$SW_SHARED/traces/undeclared/$1.tsv.gz ours theirs

	ours=$(sw-sim --gpus "$2" "$trace" | sw-report | columns avg_jct_s max_wait_s)
	theirs=$(sw-sim --gpus "$2" --policy slurm "$trace" | sw-report | columns avg_jct_s max_wait_s)
	holds "${ours%|*} <= $3 * 3600 && ${ours%|*} < ${theirs%|*} && ${ours#*|} <= 1.5 * ${theirs#*|}"
}

@test "Helios" {
	beats helios 176 8
}

@test "one group of Philly" {
	beats philly-6c71a0 64 13
}

@test "KTH, with its time limits" {
	beats kth 100 4
}
