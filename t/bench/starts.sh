#!/usr/bin/env bash
# How often the start that sw-why expects comes true, on real clusters' logs. There no job declares
# its length, and jobs go on arriving, which sw-why cannot know.
# shellcheck source=t/bench/common.bash
. "$(dirname "$0")/common.bash"
need_shared

SAMPLES=${SAMPLES:-60}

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

heading "Starts expected at submission: the true one's place in the range; medians of two ratios of waits"
{
	tsv 'trace|jobs|before|within|after|error|latest/earliest'
	for row in ${TRACES:-philly-6c71a0:64 helios:176 kth:100 kth-nolimit:100 atlas:1152}; do
		ask "${row%:*}" "${row#*:}" >answers
		tsv "${row%:*}|$(awk '{ early += $1 < $3; late += $1 > $4 } END {
			printf "%d|%.0f%%|%.0f%%|%.0f%%", NR, 100 * early / NR, 100 * (NR - early - late) / NR, 100 * late / NR
		}' answers)|$(awk '{ print ($1 > $2 ? $1 / $2 : $2 / $1) }' answers | median)|$(awk '{ print $4 / $3 }' answers | median)"
	done
} | align
