#!/usr/bin/env bash
# How often the start that sw-why expects comes true, on real clusters' logs. There no job declares
# its length, and jobs go on arriving, which sw-why cannot know.
# shellcheck source=t/bench/common.bash
. "$(dirname "$0")/common.bash"

SAMPLES=${SAMPLES:-40}

# ask TRACE GPUS: for jobs evenly spaced among those that had to wait, a line of seconds from the
# job's first round: the true start, the expected one, and the ends of the range.
ask() {
	local from=(--gpus "$2") job round start

	gzip -dc "$SW_SHARED/traces/undeclared/$1.tsv.gz" >trace.tsv
	sw-sim --gpus "$2" trace.tsv | columns job submit start |
		awk -F '|' '{ round = int(($2 + 119.999) / 120) } $3 > 120 * round { print $1, round, $3 }' >waited
	awk -v n="$(wc -l <waited)" -v k="$SAMPLES" 'int(NR * k / n + 0.5) > int((NR - 1) * k / n + 0.5)' waited >sample
	while read -r job round start; do
		awk -F '\t' -v now=$((120 * round)) 'NR == 1 || $2 <= now' trace.tsv >past.tsv
		rm -rf next
		sw-sim "${from[@]}" --record next --at "$round" past.tsv >/dev/null
		rm -rf snapshot
		mv next snapshot
		from=(--snapshot snapshot)
		sw-why snapshot "$job" | sed -n '/^\(start\|range\):/p' | grep -o 'at [0-9]* s' | xargs |
			awk -v now=$((120 * round)) -v start="$start" \
				'{ print start - now, $2 - now, (NF > 3 ? $5 : $2) - now, (NF > 3 ? $8 : $2) - now }'
	done <sample
}

median() {
	sort -g | awk '{ value[NR] = $1 } END { printf "%.1f\n", value[int((NR + 1) / 2)] }'
}

heading "Days until the start in a queue of so many jobs on 8 GPUs: by sw-why, and by a full simulation"
{
	tsv 'jobs|start number|sw-why|sw-sim|extrapolated'
	for jobs in 1000 4000; do
		mkdir "queue$jobs"
		seq "$jobs" | awk -v OFS='\t' 'BEGIN { print "job", "submit", "gpus", "preemptible", "limit_s" }
			{ print "j" $1, 0, 2 ^ ($1 % 4), "no", 600 + $1 * 7 % 6000 }' >"queue$jobs/jobs.tsv"
		tsv 'node|gpus' 'n|8' >"queue$jobs/cluster.tsv"
		tsv 'key|value' 'now|0' >"queue$jobs/settings.tsv"
		sw-sim --snapshot "queue$jobs" | columns start job | sort -n >order
		for number in $((jobs * 3 / 10)) $((jobs * 5 / 10)) $((jobs * 8 / 10)); do
			IFS='|' read -r start job < <(sed -n "${number}p" order)
			sw-why "queue$jobs" "$job" | awk -v head="$jobs\t$number" -v start="$start" '$1 == "start:" {
				printf "%s\t%.1f\t%.1f\t%s\n", head, $4 / 86400, start / 86400, /roughly/ ? "yes" : "no" }'
		done
	done
} | align

need_shared
heading "Starts expected at submission: the true one's place in the range; medians of two ratios of waits"
{
	tsv 'trace|jobs|before|within|after|error|latest/earliest'
	for row in ${TRACES:-philly-6c71a0:64 helios:176 kth:100 kth-nolimit:100}; do
		ask "${row%:*}" "${row#*:}" >answers
		tsv "${row%:*}|$(awk '{ early += $1 < $3; late += $1 > $4 } END {
			printf "%d|%.0f%%|%.0f%%|%.0f%%", NR, 100 * early / NR, 100 * (NR - early - late) / NR, 100 * late / NR
		}' answers)|$(awk '{ print ($1 > $2 ? $1 / $2 : $2 / $1) }' answers | median)|$(awk '{ print $4 / $3 }' answers | median)"
	done
} | align
