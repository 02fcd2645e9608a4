#!/usr/bin/env bash
# Jobs that may be resized, and jobs with a speed of their own on each type of GPU.
# shellcheck source=t/bench/common.bash
. "$(dirname "$0")/common.bash"

heading 'A plan for 2,000 elastic jobs on three types, beside the same jobs rigid: processor seconds'
mkdir rigid elastic
awk 'BEGIN {
	OFS = "\t"; split("k80 p100 v100", type, " ")
	print "node", "gpus", "type"
	for (n = 0; n < 84; n++) print "node" n, 8, type[1 + n % 3]
}' | tee rigid/cluster.tsv >elastic/cluster.tsv
sw-gen --count 2000 --elastic 1 | awk -F '\t' -v OFS='\t' '
	{ print $0, NR == 1 ? "speeds" : "k80:" (15 + NR * 7 % 20) / 100 ",p100:" (55 + NR * 13 % 45) / 100 ",v100:1" }' \
	>elastic/jobs.tsv
cut -f 1-9 elastic/jobs.tsv >rigid/jobs.tsv
{
	tsv 'jobs|sw-plan|gap'
	for jobs in rigid elastic; do
		tsv 'job|epoch|batch|seconds' >$jobs/epochs.tsv
		sw-plan --stats stats.tsv $jobs >/dev/null
		tsv "$jobs|$(cpu_s 5 sw-plan $jobs)|$(columns gap <stats.tsv)"
	done
} | align

need_shared

# score TRACE OPTIONS CLUSTER-OPTION ...: the judge's JCT, worst share rho, starts and split.
score() {
	local trace=$SW_SHARED/traces/$1 options=$2

	shift 2
	# shellcheck disable=SC2086 # a list of words
	sw-sim "$@" $options --schedule schedule.tsv "$trace" >/dev/null
	"$SW_SHARED/bin/judge" "$@" "$trace" schedule.tsv |
		columns avg_jct_s worst_rho_share starts_per_job split
}

heading "Pollux's eight workloads on 64 GPUs: mean JCT of each and of all. Its authors give 2751"
{
	tsv 'traces|options|1|2|3|4|5|6|7|8|mean|worst share rho|starts|split'
	for run in elastic: elastic:--hide-curves 'elastic:--policy pollux' \
		elastic-gns:; do
		printf '%s\t%s' "${run%:*}" "${run#*:}"
		for n in 1 2 3 4 5 6 7 8; do
			score "elastic/pollux-$n-${run%:*}.tsv.gz" "${run#*:}" --gpus 64 --round 60 --restart 30
		done | awk -F '|' '{ printf "\t%.0f", $1; jct += $1; starts += $3; gangs += $4; if ($2 > rho) rho = $2 }
			END { printf "\t%.0f\t%.2f\t%.2f\t%.3f\n", jct / NR, rho, starts / NR, gangs / NR }'
	done
} | align

heading "Gavel's jobs on 16 GPUs each of three types: mean JCT at each load"
{
	tsv 'options|0.5|0.8|1.5|3|worst share rho'
	for options in '' --hide-curves '--policy gavel'; do
		printf %s "$options"
		for load in 0.5 0.8 1.5 3; do
			score "types/gavel-types-$load.tsv" "$options" --round 360 \
				--cluster "$SW_SHARED/traces/types/cluster.tsv"
		done | awk -F '|' '{ printf "\t%.0f", $1; if ($2 > rho) rho = $2 } END { printf "\t%.2f\n", rho }'
	done
} | align
