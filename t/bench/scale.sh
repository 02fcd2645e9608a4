#!/usr/bin/env bash
# How the pipeline grows with the jobs, and sw-predict beside awk.
# shellcheck source=t/bench/common.bash
. "$(dirname "$0")/common.bash"

# make_snapshot JOBS EPOCHS: seeded jobs, three to a GPU, that have each logged up to EPOCHS epochs.
make_snapshot() {
	mkdir -p D
	awk -v jobs="$1" -v most="$2" 'function draw(n) { seed = seed * 48271 % 2147483647; return seed % n }
	BEGIN {
		OFS = "\t"; seed = 1
		print "node", "gpus" >"D/cluster.tsv"
		for (n = 1; n <= jobs / 24; n++) print "node" n, 8 >"D/cluster.tsv"
		print "job", "submit", "gpus", "model", "mode", "epochs", "profile" >"D/jobs.tsv"
		print "job", "epoch", "batch", "seconds" >"D/epochs.tsv"
		for (j = 1; j <= jobs; j++) {
			u = draw(100); s = 20 + draw(60000) / 1000; done = 1 + draw(most)
			print "j" j, draw(20000), (u < 60 ? 1 : u < 90 ? 2 : u < 99 ? 4 : 8), "m" draw(5), "gns",
			    done + 1 + draw(200), "32:" s ",64:" 0.8 * s ",128:" 0.7 * s >"D/jobs.tsv"
			for (e = 1; e <= done; e++) print "j" j, e, (e > 10 ? 64 : 32), s >"D/epochs.tsv"
		}
	}'
}

cat >stages <<'END'
sw-estimate --cluster D/cluster.tsv --now 20120 predicted.tsv |
	sw-solve --cluster D/cluster.tsv --leases leases.tsv --stats stats.tsv "$@" |
	sw-place --cluster D/cluster.tsv --leases leases.tsv | sw-lease --leases leases.tsv
END

heading "sw-estimate to sw-lease: processor seconds of all four, and the largest one's memory"
{
	tsv 'jobs|objective|seconds|MB|gap|against a tenth of the jobs'
	declare -A before
	for jobs in 10000 100000; do
		make_snapshot $jobs 15
		sw-plan --now 20000 --next leases.tsv D >/dev/null
		sw-predict --jobs D/jobs.tsv --leases leases.tsv --now 20120 D/epochs.tsv >predicted.tsv
		for objective in shockwave paper; do
			seconds=$(cpu_s 3 sh stages --objective $objective)
			tsv "$jobs|$objective|$seconds|$(peak_mb sh stages --objective $objective)|$(
				ratio "$(columns gap <stats.tsv)" 0.01 %.4f%%)|$(
				ratio "$seconds" "${before[$objective]:-$seconds}")"
			before[$objective]=$seconds
		done
	done
} | align

heading "sw-predict on 1,000 jobs, beside awk summing one column of the log: processor seconds"
{
	tsv 'rows|sw-predict|MB|peer|its seconds|peer/ours'
	for epochs in 1000 10000; do
		make_snapshot 1000 $epochs
		predict=(sw-predict --jobs D/jobs.tsv D/epochs.tsv)
		ours=$(cpu_s 5 "${predict[@]}")
		for peer in mawk gawk; do
			command -v $peer >/dev/null || continue
			# shellcheck disable=SC2016 # awk's own
			theirs=$(cpu_s 5 $peer -F '\t' '{ sum += $4 } END { print sum }' D/epochs.tsv)
			tsv "$(wc -l <D/epochs.tsv)|$ours|$(peak_mb "${predict[@]}")|$peer|$theirs|$(ratio "$theirs" "$ours")"
		done
	done
} | align

heading "sw-plan on 100,000 jobs of 1 to 8 GPUs and 3,000 nodes of 8"
{
	tsv 'preemptible|seconds|MB'
	mkdir -p Q
	awk 'BEGIN { print "node\tgpus"; for (n = 1; n <= 3000; n++) print "node" n "\t8" }' >Q/cluster.tsv
	for preemptible in yes no; do
		awk -v OFS='\t' -v preemptible=$preemptible 'BEGIN {
			print "job", "submit", "gpus", "limit_s", "preemptible"
			for (seed = j = 1; j <= 100000; j++) {
				seed = seed * 48271 % 2147483647
				print "j" j, j % 5000, 2 ^ (seed % 4), 100 + seed % 20011, preemptible
			}
		}' >Q/jobs.tsv
		tsv "$preemptible|$(cpu_s 3 sw-plan Q)|$(peak_mb sw-plan Q)"
	done
} | align
