#!/usr/bin/env bash
# The simulator on the Shockwave authors' workloads: results by the judge, and speed.
# shellcheck source=t/bench/common.bash
. "$(dirname "$0")/common.bash"
need_shared

# score TRACE GPUS POLICY: a row of the judge's figures.
score() {
	local trace=$SW_SHARED/traces/$1.tsv cluster=(--gpus "$2" --round 120 --restart 20)

	# shellcheck disable=SC2086 # a list of words
	sw-sim "${cluster[@]}" --policy $3 --schedule schedule.tsv "$trace" >/dev/null
	"$SW_SHARED/bin/judge" "${cluster[@]}" "$trace" schedule.tsv |
		columns makespan_s bound_s avg_jct_s {worst_rho,unfair}_static {worst_rho,unfair}_avg \
			{worst_rho,unfair}_share starts_per_job |
		awk -F '|' -v name="$1\t$3" '{ printf "%s\t%.0f\t%.0f\t%.0f\t%.2f %.1f%%\t%.2f %.0f%%\t%.2f %.0f%%\t%.1f\n",
			name, $1, $2, $3, $4, 100 * $5, $6, 100 * $7, $8, 100 * $9, $10 }'
}

heading "Makespan, its bound, average JCT; the worst rho and the unfair jobs of each kind"
{
	tsv 'trace|policy|makespan|bound|JCT|static|avg|share|starts'
	for size in 120:32 220:64 460:128 900:256; do score "shockwave-${size%:*}" "${size#*:}" shockwave; done
	for policy in 'shockwave --guard no' paper srpt tiresias fifo; do score shockwave-120 32 "$policy"; done
	for handicap in '' ' --reallocate 1000'; do
		for policy in ossp themis gavel allox mst gandiva-fair; do
			score shockwave-120 32 "$policy$handicap"
		done
	done
} | align

heading "Processor seconds of one run, beside the judge's, which only replays its schedule"
{
	tsv 'jobs|policy|sw-sim|MB|judge|judge/sw-sim'
	for size in 120:32 900:256; do
		set -- --gpus "${size#*:}" "$SW_SHARED/traces/shockwave-${size%:*}.tsv"
		for policy in shockwave paper; do
			sw-sim --policy $policy --schedule schedule.tsv "$@" >/dev/null
			ours=$(cpu_s 5 sw-sim --policy $policy "$@")
			judge=$(cpu_s 2 "$SW_SHARED/bin/judge" "$@" schedule.tsv)
			tsv "${size%:*}|$policy|$ours|$(peak_mb sw-sim --policy $policy "$@")|$judge|$(ratio "$judge" "$ours")"
		done
	done
} | align
