#!/usr/bin/env bats
# The simulator on the Shockwave authors' workloads, scored by the independent judge.

load ../helper

# judge TRACE GPUS POLICY-OPTIONS: simulates, and leaves run.tsv and verdict.tsv.
judge() {
	local trace=$SW_SHARED/traces/$1.tsv cluster=(--gpus "$2" --round 120 --restart 20)

	# shellcheck disable=SC2086 # a list of words
	sw-sim "${cluster[@]}" $3 --schedule schedule.tsv "$trace" >run.tsv
	"$SW_SHARED/bin/judge" "${cluster[@]}" "$trace" schedule.tsv >verdict.tsv
}

# at_most NAME LIMIT ...: the judge's figures.
at_most() {
	for ((; $# > 0; )); do
		echo "$1"
		holds "$(columns "$1" <verdict.tsv) <= $2"
		shift 2
	done
}

@test "the default beats the published Shockwave on makespan, completion time and fairness" {
	# Each limit on makespan and completion time is 2% above the result of release 0.1.0.
	for row in '120 32 22422 7647' '220 64 23352 6593' '460 128 23688 7227' '900 256 22807 7532'; do
		read -r jobs gpus makespan jct <<<"$row"
		judge "shockwave-$jobs" "$gpus" ''
		at_most makespan_s "$makespan" avg_jct_s "$jct" worst_rho_static 1.15 unfair_static 0.01 \
			worst_rho_share 1.8 unfair_share 0.22 starts_per_job 2.5 split 0.05
		[ "$jobs" != 120 ] || at_most worst_rho_avg 2.7 unfair_avg 0.74
	done
}

@test "the authors' baselines come near their published results" {
	for row in 'ossp 24205 19807' 'themis 31929 11302' 'gavel 33208 11274' 'allox 32489 9926' \
		'mst 31909 9655' 'gandiva-fair 32367 12574'; do
		read -r policy makespan jct <<<"$row"
		judge shockwave-120 32 "--policy $policy --reallocate 1000"
		near "$(columns makespan_s <verdict.tsv)" "$makespan" 0.05
		near "$(columns avg_jct_s <verdict.tsv)" "$jct" 0.1
	done
}

@test "the paper's objective comes near its published results" {
	judge shockwave-120 32 '--policy paper'
	near "$(columns makespan_s <verdict.tsv)" 24197 0.03
	near "$(columns avg_jct_s <verdict.tsv)" 9958 0.17
	at_most worst_rho_static 1.78
}

@test "sw-report agrees with the judge to 0.1%" {
	for policy in shockwave paper gavel fifo; do
		judge shockwave-120 32 "--policy $policy"
		sw-report run.tsv >report.tsv
		for name in makespan_s bound_s avg_jct_s utilization split \
			{worst_rho,unfair}_{static,avg,share}; do
			echo "$policy $name"
			near "$(columns "$name" <report.tsv)" "$(columns "$name" <verdict.tsv)" 0.001
		done
	done
}
