#!/usr/bin/env bats
# The default policy on real logs whose jobs declare nothing. t/bench/undeclared.sh has the large ones.

load ../helper

# score TRACE 'GPUS ...' OPTION ...: the mean JCT, the longest wait and wide jobs' wait, over the sizes.
score() {
	local trace=$SW_SHARED/traces/undeclared/$1.tsv.gz sizes=$2

	shift 2
	for gpus in $sizes; do
		sw-sim --gpus "$gpus" --clock events "$@" "$trace" | sw-report | columns avg_jct_s max_wait_s wide_wait_s
	done | awk -F '|' '{ for (i = 1; i <= 3; i++) s[i] += log($i) / n } END { print exp(s[1]), exp(s[2]), exp(s[3]) }' \
		n="$(wc -w <<<"$sizes")"
}

# beats TRACE 'GPUS ...' SLURM-OPTION ...
beats() {
	read -r jct longest wide < <(score "$1" "$2")
	read -r their_jct their_longest their_wide < <(score "$@" --policy slurm)
	holds "$jct < $their_jct && $longest <= 2 * $their_longest && $wide <= 1.5 * $their_wide"
}

@test "Helios" {
	beats helios '160 168 176 184 192 200' --config "$SW_SHARED/foreign/helios-as-sacct.conf"
}

@test "one group of Philly" {
	beats philly-6c71a0 64
}

@test "KTH, with its time limits" {
	beats kth 100
}
