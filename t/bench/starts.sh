#!/usr/bin/env bash
# How often the start that sw-why expects comes true, on real clusters' logs. There no job declares
# its length, and jobs go on arriving, which sw-why cannot know.
# shellcheck source=t/bench/common.bash
. "$(dirname "$0")/common.bash"

SAMPLES=${SAMPLES:-300}
export PATH=$PWD:$PATH

# The executor of a state folder that replays a run. It hands over the tables that `rounds` made.
cat >sw-exec-replay <<'END'
#!/bin/sh
cp cluster.tsv "rounds/${3%.*}"/* "$5"
END
chmod +x sw-exec-replay

# sample TRACE GPUS: simulates the log, and lists jobs evenly spaced among those that had to wait,
# each with the time of its first round, its start and its finish.
sample() {
	gzip -dc "$SW_SHARED/traces/undeclared/$1.tsv.gz" >trace.tsv
	sw-sim --gpus "$2" --record first --schedule /dev/stderr trace.tsv 2>&1 >run.tsv |
		awk '!seen[$2]++' >places.tsv
	cp first/cluster.tsv .
	columns job submit start finish <run.tsv |
		awk -F '|' '{ now = 120 * int(($2 + 119.999) / 120) } $3 > now { print $1, now, $3, $4 }' >waited
	awk -v n="$(wc -l <waited)" -v k="$SAMPLES" 'int(NR * k / n + 0.5) > int((NR - 1) * k / n + 0.5)' waited >sample
}

# What an executor would have seen in each sampled round. No job of these logs is ever preempted.
# Jobs that came between those rounds get an expected_start, so that the round does not learn from
# estimates that a live one would have made earlier.
rounds() {
	rm -rf rounds
	awk '{ print "rounds/" $2 }' sample | xargs mkdir -p
	awk -F '\t' -v OFS='\t' 'FILENAME == "sample" { split($0, word, " "); if (word[2] != at[n]) at[++n] = word[2]; next }
		FNR == 1 { delete c; for (i = 1; i <= NF; i++) c[$i] = i; next }
		function cell(name) { return name in c ? $c[name] : "" }
		FILENAME == "places.tsv" { place[$2] = $3; next }
		FILENAME == "run.tsv" { start[$1] = cell("start"); finish[$1] = cell("finish"); next }
		finish[$1] != "" {
			j = $1
			while (first < n && at[first + 1] < cell("submit") + 0) first++
			for (k = first + 1; k <= n; k++) {
				began = start[j] < at[k] + 0; ended = finish[j] <= at[k] + 0
				jobs[k] = jobs[k] j OFS cell("submit") OFS cell("gpus") OFS cell("user") OFS cell("account") \
					OFS cell("limit_s") OFS "no" OFS (cell("submit") <= at[k] - 120 ? 0 : "") \
					OFS (began ? start[j] : "") OFS (ended ? finish[j] OFS \
					finish[j] - start[j] OFS cell("outcome") : OFS OFS) "\n"
				if (ended) break
				if (began) leases[k] = leases[k] j OFS "running" OFS place[j] OFS start[j] OFS 1 "\n"
			}
		}
		END { for (k = 1; k <= n; k++) {
			printf "job\tsubmit\tgpus\tuser\taccount\tlimit_s\tpreemptible\texpected_start\tstart\tfinish\trun_s\toutcome\n%s",
				jobs[k] >(file = "rounds/" at[k] "/jobs.tsv"); close(file)
			printf "job\tstate\tplace\tsince\tstarts\n%s", leases[k] >(file = "rounds/" at[k] "/leases.tsv"); close(file)
		} }' sample places.tsv run.tsv trace.tsv
}

# moments LABEL: the seconds from $now to that time of sw-why's, and to the ends of its range.
moments() {
	grep -A 1 "^$1:" why | grep -e "^$1:" -e '8 in 10' | grep -Eo 'at [0-9]+ s' |
		awk -v now="$now" '{ t[NR] = $2 - now } END { print t[1], t[1 + (NR > 1)], t[NR] }'
}

# A state folder has only the sampled rounds, so it learns from fewer jobs than a live one would.
# For each sampled job it gives the seconds to the true start, the expected one and the ends of the
# range, and then the same for the finish.
ask() {
	local job now start finish starts finishes last=

	rm -rf box
	sw-init --local --gpus 1 box >/dev/null
	sed -i 's/^executor\t.*/executor\treplay/' box/config.tsv
	while read -r job now start finish; do
		[ "$now" = "$last" ] || sw-round --now "$now" box >/dev/null 2>>messages
		last=$now
		sw-why box "$job" >why
		starts=$(moments start)
		finishes=$(moments finish)
		echo $((start - now)) "$starts" "$((${finish%.*} - now))" "$finishes"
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

heading "A what-if on the 1,000 jobs: 8 more GPUs"
TIMEFORMAT='%R s of wall time'
{ time sw-whatif --add-gpus 8 queue1000 >/dev/null; } 2>&1

need_shared
# score: reads lines of the truth, the expected time and the ends of the range.
score() {
	awk '{ for (i = 2; i <= 4; i++) if ($i < 1) $i = 1; print }' >scored
	echo "$(awk '{ early += $1 < $3; late += $1 > $4 } END {
		printf "%d|%.0f%%|%.0f%%|%.0f%%", NR, 100 * early / NR, 100 * (NR - early - late) / NR, 100 * late / NR
	}' scored)|$(awk '{ print ($1 > $2 ? $1 / $2 : $2 / $1) }' scored | median)|$(awk '{ print $4 / $3 }' scored | median)"
}

heading "Times expected at submission: the true one's place in the 80% range; medians of two ratios"
{
	tsv 'trace|time|jobs|before|within|after|error|latest/earliest'
	for row in ${TRACES:-philly-6c71a0:64 helios:176 kth:100 kth-nolimit:100}; do
		sample "${row%:*}" "${row#*:}"
		rounds
		ask >answers
		tsv "${row%:*}|start|$(cut -d ' ' -f 1-4 answers | score)" "|finish|$(cut -d ' ' -f 5-8 answers | score)"
	done
} | align
