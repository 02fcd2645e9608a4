#!/usr/bin/env bash
# Queues that never drain, and a gang as wide as the cluster under a stream of small jobs.
# shellcheck source=t/bench/common.bash
. "$(dirname "$0")/common.bash"

heading "A week at load 0.8, lengths from 2 minutes to 2 days, ten seeds: against srpt"
{
	tsv 'GPUs|gangs|JCT/srpt, mean|worst|runs over 1.1|share rho, median|worst|worst under srpt'
	for setup in '4 1:6,2:3,4:1 1.6' '4 1:3,3:1 1.5' '6 1:6,3:3,6:1 2.1' '8 1:6,3:3,6:1 2.1' \
		'8 1:6,2:3,4:1,8:0.2 1.7' '14 1:1,3:1,6:1 3.3' '14 1:6,2:3,4:1,8:0.5 1.9'; do
		read -r gpus gangs width <<<"$setup"
		for seed in $(seq 101 110); do
			# A job's mean length is 5,800 s.
			sw-gen --count "$(ratio $((gpus * 483840 / 5800)) "$width" %.0f)" --seed "$seed" --static 1 \
				--gpus "$gpus" --utilization 0.8 --gangs "$gangs" --shortest 120 \
				--sizes 600:0.4,3600:0.35,14400:0.18,57600:0.06,172800:0.01 >trace.tsv
			sw-sim --gpus "$gpus" trace.tsv >ours.tsv
			sw-sim --gpus "$gpus" --policy srpt trace.tsv >srpt.tsv
			sw-report ours.tsv srpt.tsv | columns avg_jct_s worst_rho_share | paste -sd '|'
		done | sort -t '|' -k 2,2g | awk -F '|' -v name="$gpus\t$gangs" 'function most(k, x) { if (x > top[k]) top[k] = x }
			{ sum += $1 / $3; over += $1 / $3 > 1.1; most(1, $1 / $3); most(2, $2); most(3, $4) }
			NR == 5 || NR == 6 { median += $2 / 2 }
			END { printf "%s\t%.2f\t%.2f\t%d\t%.1f\t%.1f\t%.1f\n", name, sum / NR, top[1], over,
				median, top[2], top[3] }'
	done
} | align

heading "A gang of 1 hour on all of 8 or 32 GPUs among jobs of 5 to 30 minutes: worst share rho of ten runs"
{
	tsv 'load|preemptible|the gang|the small jobs'
	for offered in 0.7 0.95 1.2; do
		for share in 1 0.5 0; do
			for run in {8,32}:{101..105}; do
				gpus=${run%:*}
				sw-gen --count $((gpus * 90)) --gangs 1:1 --static 1 --shortest 300 --sizes 1800:1 \
					--utilization $offered --gpus "$gpus" --seed "${run#*:}" >trace.tsv
				tsv "gang|3000|$gpus||gang|static|100|1:36|1:100" >>trace.tsv
				sw-sim --gpus "$gpus" --preemptible-share $share trace.tsv | sw-report --by model |
					columns model worst_rho_share
			done | awk -F '|' -v name="$offered\t$share" '$2 > top[$1 == "gang"] { top[$1 == "gang"] = $2 }
				END { printf "%s\t%.2f\t%.2f\n", name, top[1], top[0] }'
		done
	done
} | align
