#!/usr/bin/env bash
# The speed of sw-share, sw-prio and sw-backfill, and how well shares are delivered.
# shellcheck source=t/bench/common.bash
. "$(dirname "$0")/common.bash"
# shellcheck source=t/shares.bash
. "$ROOT/t/shares.bash"

# make_site N: a tenth as many accounts as N associations, N pending jobs, and N / 100 full nodes.
make_site() {
	awk -v n="$1" 'function draw(k) { seed = seed * 48271 % 2147483647; return seed % k }
	BEGIN {
		OFS = "\t"; seed = 1; nodes = n / 100
		print "Account|User|RawShares|RawUsage\nroot|||" >"sshare.txt"
		for (a = 0; a < n / 10; a++) {
			indent = substr("    ", 1, 1 + a % 4)
			print indent "a" a "||" 1 + draw(50) "|" >"sshare.txt"
			for (u = 0; u < 9; u++) print indent " a" a "|u" a "_" u "|1|" draw(1e8) >"sshare.txt"
		}
		print "job", "user", "submit", "gpus", "nodes", "limit_s", "tres", "start", "nodelist" >"queue.tsv"
		for (j = 1; j <= nodes; j++) print "r" j, "u0_0", 0, 8, 1, 90000 + draw(86400), "", 0, "n" j >"queue.tsv"
		for (j = 1; j <= n; j++) {
			u = draw(100); gpus = u < 50 ? 1 : u < 70 ? 2 : u < 85 ? 4 : u < 95 ? 8 : u < 99 ? 16 : 64
			print j, "u" draw(n / 10) "_" draw(9), draw(86400), gpus, (gpus > 8 ? gpus / 8 : 1), 60 * (10 + draw(2870)),
			    "cpu=" 8 * gpus ",mem=" 64 * gpus "G,gres/gpu=" gpus, "", "" >"queue.tsv"
		}
	}'
	printf '%s\n' PriorityWeight{Age,JobSize,Partition}=1000 PriorityWeightFairshare=100000 \
		PriorityWeightTRES=CPU=400,Mem=200,GRES/gpu=4000 'PartitionName=p Nodes=ALL Default=YES' \
		"NodeName=n[1-$(($1 / 100))] CPUs=64 RealMemory=512000 Gres=gpu:8" >slurm.conf
}

# timed WHAT INPUT COMMAND ...: beside sorting its input, which is the least that ranking takes.
timed() {
	local ours theirs

	ours=$(cpu_s 3 "${@:3}")
	theirs=$(cpu_s 10 sort --parallel 1 -k 3n "$2")
	tsv "$3|$1|$ours|$(peak_mb "${@:3}")|$(ratio "$ours" "$theirs")"
}

heading "Processor seconds, beside a numeric sort of the same input"
prio=(sw-prio --config slurm.conf --sshare sshare.txt --now 86400 queue.tsv)
{
	tsv 'tool|size|seconds|MB|ours/sort'
	make_site 100000
	timed '100,000 associations' sshare.txt sw-share --sshare sshare.txt
	timed '100,000 jobs and associations' queue.tsv "${prio[@]}"
	make_site 10000
	"${prio[@]}" >ranked.tsv
	for nodes in 100 1000; do
		echo "NodeName=n[1-$nodes] CPUs=64 RealMemory=512000 Gres=gpu:8" >>slurm.conf
		for reserve in nodes gpus; do
			timed "10,000 jobs, $nodes nodes, reserving $reserve" ranked.tsv \
				sw-backfill --config slurm.conf --now 86400 --reserve $reserve ranked.tsv
		done
	done
} | align

heading "GPU time of a over that of b, in two days of backlog on 32 GPUs; b's jobs take 8 hours"
{
	tsv "shares|a's jobs|shockwave|none preemptible|slurm"
	while IFS='|' read -r shares what jobs; do
		tsv "$shares:1|$what|$(contest "$shares" "$jobs")|$(
			contest "$shares" "$jobs" --preemptible-share 0)|$(contest "$shares" "$jobs" --policy slurm)"
	done <<-END
		3|the same|100 28800 1
		3|ten times shorter|1000 2880 1
		1|the same|100 28800 1
		1|split in ten|1000 2880 1
		1|claim a tenth of their length|100 28800 0.1
		1|claim ten times it|100 28800 10
		1|ten times longer|30 288000 1
	END
} | align
