#!/usr/bin/env bats
# Elastic jobs on Pollux's workloads, and Gavel's jobs on three types, scored by the judge.

load ../helper

# judge TRACE OPTIONS CLUSTER-OPTION ...: prints JCT, worst share rho, starts and split.
judge() {
	local trace=$SW_SHARED/traces/$1 options=$2

	shift 2
	# shellcheck disable=SC2086 # a list of words
	sw-sim "$@" $options --schedule schedule.tsv "$trace" | sw-report >report.tsv
	"$SW_SHARED/bin/judge" "$@" "$trace" schedule.tsv >verdict.tsv
	for name in makespan_s avg_jct_s worst_rho_share split; do
		near "$(columns $name <report.tsv) + 1" "$(columns $name <verdict.tsv) + 1" 1e-5 >&2
	done
	# The judge's bound and utilization go by the width that was asked for, and ours by what was held.
	holds "$(columns utilization <report.tsv) <= 1" >&2
	holds "$(columns bound_s <report.tsv) <= $(columns makespan_s <report.tsv)" >&2
	columns avg_jct_s worst_rho_share starts_per_job split <verdict.tsv
}

# workloads SUFFIX OPTIONS: sets jct, starts and split to means of the eight, and rho to the worst.
workloads() {
	for n in 1 2 3 4 5 6 7 8; do
		judge "elastic/pollux-$n-$1.tsv.gz" "$2" --gpus 64 --round 60 --restart 30
	done >scores
	read -r jct rho starts split < <(awk -F '|' '{ j += $1; s += $3; p += $4; if ($2 > r) r = $2 }
		END { print j / NR, r, s / NR, p / NR }' scores)
}

@test "resizing comes within 5% of Pollux's published completion time, and stays fair" {
	workloads elastic ''
	holds "$jct <= 2880 && $rho <= 1.5 && $starts <= 3.5 && $split <= 0.05"
}

@test "with only the widths declared, learning gets most of that" {
	workloads elastic --hide-curves
	holds "$jct <= 3000"
}

@test "jobs that grow their own batches are widened as they do" {
	workloads elastic-gns ''
	holds "$jct <= 2550"
}

@test "on three types the default beats gavel at every load, and loses at most 2% in the mean" {
	product=1
	# Each load has the completion time of release 0.1.0.
	for row in 0.5:55236 0.8:57420 1.5:68356 3:88965; do
		for policy in shockwave gavel; do
			judge "types/gavel-types-${row%:*}.tsv" "--policy $policy" --round 360 \
				--cluster "$SW_SHARED/traces/types/cluster.tsv" >$policy
		done
		ours=$(cut -d '|' -f 1 shockwave)
		holds "$ours <= 1.05 * ${row#*:} && $ours < $(cut -d '|' -f 1 gavel)"
		product="$product * $ours / ${row#*:}"
	done
	holds "$product <= 1.02 ^ 4"
}
