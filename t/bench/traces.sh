#!/usr/bin/env bash
# The default policy beside Tiresias, on the real traces of Philly and Helios.
# shellcheck source=t/bench/common.bash
. "$(dirname "$0")/common.bash"
need_shared

# row LABEL OPTION ...: a run of trace.tsv.
row() {
	local label=$1 seconds

	shift
	# shellcheck disable=SC2016 # for the inner shell
	seconds=$(cpu_s 1 sh -c 'sw-sim "$@" trace.tsv >run.tsv' - "$@")
	sw-report run.tsv | columns avg_jct_s median_wait_s p95_wait_s worst_rho_static unfair_static starts_per_job |
		awk -F '|' -v label="$label" -v seconds="$seconds" '{ sub(/\|/, "\t", label)
			printf "%s\t%.2f\t%.2f\t%.2f\t%.1f\t%.1f%%\t%.1f\t%.1f\n", label, $1 / 3600, $2 / 3600,
			    $3 / 3600, $4, 100 * $5, $6, seconds }'
}

# compare FORMAT FILE GPUS.
compare() {
	local import=(sw-import --from "$1" --zone UTC "$SW_SHARED/foreign/$2") gpus=(--gpus "$3")

	"${import[@]}" --reveal >trace.tsv
	heading "$1: $(columns job <trace.tsv | wc -l) jobs on $3 GPUs; times in hours"
	{
		tsv 'jobs|policy|mean JCT|median wait|p95 wait|worst rho|unfair|starts|processor seconds'
		row 'declared, preemptible|shockwave' "${gpus[@]}"
		"${import[@]}" >trace.tsv
		row 'preemptible|shockwave' "${gpus[@]}"
		row 'preemptible|tiresias' "${gpus[@]}" --policy tiresias
		"${import[@]}" --reveal --preemptible no >trace.tsv
		row 'declared|shockwave' "${gpus[@]}"
	} | align
}

compare helios helios-venus-2vc-2020-09.csv 176
compare philly philly-all.csv.gz 512
