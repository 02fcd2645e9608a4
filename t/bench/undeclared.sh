#!/usr/bin/env bash
# Jobs that declare nothing and may not be preempted, on the logs of four clusters.
# TRACES and POLICIES choose among them: the whole takes half an hour, most of it in the baselines.
# shellcheck source=t/bench/common.bash
. "$(dirname "$0")/common.bash"
need_shared

TRACES=${TRACES:-philly:512 philly-6c71a0:64 helios:176 kth:100 kth-nolimit:100 atlas:1152 atlas-nolimit:1152}
POLICIES=${POLICIES:-slurm fifo qssf}

# row LABEL TRACE OPTION ...
row() {
	local label=$1 trace=$2 seconds

	shift 2
	# shellcheck disable=SC2016 # for the inner shell
	seconds=$(cpu_s 1 sh -c 'sw-sim "$@" >run.tsv' - --gpus "$gpus" "$@" "$trace")
	sw-report run.tsv | columns avg_jct_s p95_wait_s max_wait_s wide_wait_s bounded_slowdown |
		awk -F '|' -v label="$label" -v seconds="$seconds" '{
			printf "%s\t%.2f\t%.1f\t%.0f\t%.0f\t%.0f\t%.1f\n", label, $1 / 3600, $2 / 3600, $3 / 3600,
			    $4 / 3600, $5, seconds }'
}

# declare_every N: the trace, in which every Nth job declares its one epoch, and so its length.
declare_every() {
	awk -v n="$1" '{ print $0 "\t" (NR == 1 ? "epochs" : NR % n == 0 ? 1 : "") }' trace.tsv
}

# An account of one share for each account of the trace, or one for all its users.
list_accounts() {
	echo account
	if sed -n 1p trace.tsv | has -w account; then columns account <trace.tsv | sort -u; else echo all; fi
}

# jitter SEED: the trace, with each submission up to a round later.
jitter() {
	awk -F '\t' -v OFS='\t' -v x="$1" 'NR > 1 { x = x * 16807 % 2147483647; $2 += x % 120 } 1' trace.tsv
}

for pair in $TRACES; do
	gpus=${pair#*:}
	gzip -dc "$SW_SHARED/traces/undeclared/${pair%:*}.tsv.gz" >trace.tsv
	declare_every 1 >declared.tsv
	declare_every 2 >mixed.tsv
	list_accounts >accounts.tsv
	heading "${pair%:*} on $gpus GPUs; times in hours"
	{
		tsv 'run|mean JCT|p95 wait|longest wait|wide wait|slowdown|processor seconds'
		row shockwave trace.tsv
		for seed in $([ "${pair%:*}" != helios ] || seq 5); do
			jitter "$seed" >jittered.tsv
			row "jittered $seed" jittered.tsv
		done
		row 'true lengths' declared.tsv
		row 'half declared' mixed.tsv
		row 'overdue-share 0.5' trace.tsv --overdue-share 0.5
		row 'events' trace.tsv --clock events
		row 'accounts' trace.tsv --accounts accounts.tsv
		for policy in $POLICIES; do
			row "$policy" trace.tsv --policy "$policy"
			[ "$policy" != slurm ] || row 'slurm, events' trace.tsv --policy slurm --clock events
		done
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
