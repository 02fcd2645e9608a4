#!/usr/bin/env bash
# Jobs that declare nothing, on the logs of four clusters, beside two configurations of Slurm.
# LOGS chooses among them: the whole takes about half an hour.
# shellcheck source=t/bench/common.bash
. "$(dirname "$0")/common.bash"
need_shared

# A log, and the sizes of cluster on which it runs. A repeated size has its submissions jittered.
LOGS=${LOGS:-$(echo helios{,-limits}:160,164,168,172,176,180,184,188,192,196,200,204 \
	philly-6c71a0:60,64,68,72 kth{,-nolimit}:100,104,108 atlas{,-nolimit}:1152,1152,1152 philly:512,512)}

# Without a file, the simulated Slurm goes by age, size and fair share. This one goes by age alone.
# Both backfill at every event, as far ahead as they can.
cat >age.conf <<'END'
PriorityType=priority/multifactor
PriorityWeightAge=100000
PriorityMaxAge=30-0
SchedulerParameters=bf_interval=1,batch_sched_delay=0,bf_window=43200,bf_resolution=1
END

# row LABEL OPTION ...: geometric means over the copies of the log.
row() {
	local label=$1 copy

	shift
	for copy in "${!sizes[@]}"; do
		sw-sim --gpus "${sizes[copy]}" --clock events "$@" "$copy.tsv" | sw-report |
			columns avg_jct_s max_wait_s wide_wait_s
	done | awk -F '|' -v label="$label" '{ for (i = 1; i <= 3; i++) sum[i] += log(($i + 1) / 3600) }
		END { printf "%s\t%.2f\t%.0f\t%.1f\n", label, exp(sum[1] / NR), exp(sum[2] / NR), exp(sum[3] / NR) }'
}

# An account of one share for each account of the trace, or one for all its users.
list_accounts() {
	echo account
	if sed -n 1p trace.tsv | has -w account; then columns account <trace.tsv | sort -u; else echo all; fi
}

# jitter SEED: the trace, with each submission up to two minutes later. Seed 0 changes nothing.
jitter() {
	awk -F '\t' -v OFS='\t' -v x="$1" 'NR > 1 { x = x * 16807 % 2147483647; $2 += x % 120 } 1' trace.tsv
}

for log in $LOGS; do
	IFS=, read -ra sizes <<<"${log#*:}"
	if [ "${log%:*}" = helios-limits ]; then
		sw-import --from sacct "$SW_SHARED/foreign/helios-as-sacct-192gpus.txt.gz" 2>/dev/null
	else
		gzip -dc "$SW_SHARED/traces/undeclared/${log%:*}.tsv.gz"
	fi >trace.tsv
	for copy in "${!sizes[@]}"; do
		jitter $((copy > 0 && sizes[copy] == sizes[0] ? copy : 0)) >"$copy.tsv"
	done
	list_accounts >accounts.tsv
	heading "${log%:*} on ${log#*:} GPUs; hours"
	{
		tsv 'run|mean JCT|longest wait|wide wait'
		row shockwave --preemptible-share 0
		row slurm --policy slurm
		row 'slurm by age' --policy slurm --config age.conf
		row accounts --preemptible-share 0 --accounts accounts.tsv
		row preemptible --preemptible-share 1 --restart 60 --first-start 0
		[ "${log%:*}" = philly ] || row 'wait-target 6 h' --preemptible-share 0 --wait-target 21600
	} | align
done

# One user of 16 GPUs sends an 8-hour job each day, perhaps just after 16 jobs of 10 s that look the
# same. Eight others keep the cluster 90% busy with jobs of up to 4 hours.
heading 'The mean wait in hours of a long job that is sent after short ones'
for decoys in 0 16; do
	awk -v decoys="$decoys" 'BEGIN { OFS = "\t"; print "job", "submit", "gpus", "user", "profile", "regimes", "preemptible"
		for (x = i = 1; t < 100 * 86400; i++) {
			x = x * 16807 % 2147483647; t += -log(x / 2147483647) * 1100
			x = x * 16807 % 2147483647
			print "j" i, int(t), 2, "u" i % 8, "1:" 60 + x % 14400, "1:1", "no"
		}
		for (day = 1; day < 100; day++) {
			for (k = 0; k < decoys; k++) print "d" day "-" k, day * 86400 - 3600, 2, "me", "1:10", "1:1", "no"
			print "long" day, day * 86400, 2, "me", "1:28800", "1:1", "no"
		} }' >trace.tsv
	sw-sim --gpus 16 trace.tsv | columns job wait_s | awk -F '|' -v decoys="$decoys" '{ k = substr($1, 1, 1); s[k] += $2; n[k]++ }
		END { printf "after %d: %.2f; the other users: %.2f\n", decoys, s["l"] / n["l"] / 3600, s["j"] / n["j"] / 3600 }'
done
