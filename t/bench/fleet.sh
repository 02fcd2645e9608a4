#!/usr/bin/env bash
# Fleets: the time to plan 50,000 pods, how compact gangs are, and what knowing speeds is worth.
# shellcheck source=t/bench/common.bash
. "$(dirname "$0")/common.bash"

heading "A BigFleet snapshot, from sw-predict to sw-lease: processor seconds"
{
	tsv 'nodes|rows|pods|placed|seconds|MB|against a tenth'
	mkdir D
	for nodes in 500 5000; do
		sw-gen --catalog bigfleet --count $((nodes * 96 / 10)) --rate 1e8 --seed 2 --nodes $nodes \
			--write-cluster D/cluster.tsv >D/jobs.tsv
		seconds=$(cpu_s 3 sw-plan D)
		sw-plan --keep kept D >/dev/null
		tsv "$nodes|$(columns gpus pod_gpus place <kept/place.tsv | awk -F '|' '
			{ n = $2 ? $1 / $2 : 1; pods += n; placed += n * ($3 != "") }
			END { print NR "|" pods "|" placed }')|$seconds|$(peak_mb sw-plan D)|$(
			ratio "$seconds" "${before:-$seconds}")"
		before=$seconds
	done
} | align

# busy_nodes N: N nodes of 8 GPUs and 64 CPUs with three running jobs each, and 7 N jobs that wait.
# Each job asks for 2 to 14 CPUs a GPU, so many nodes run out of CPUs first.
busy_nodes() {
	awk -v nodes="$1" 'function draw(n) { seed = seed * 48271 % 2147483647; return int(seed / 7) % n }
	BEGIN {
		OFS = "\t"; seed = 1; split("1 1 1 1 2 2 4 8", widths, " ")
		print "node", "gpus", "cpus" >"B/cluster.tsv"
		print "job", "submit", "gpus", "cpus", "limit_s" >"B/jobs.tsv"
		print "job", "state", "place", "since" >"B/leases.tsv"
		for (n = 1; n <= nodes; n++) {
			print "n" n, 8, 64 >"B/cluster.tsv"
			for (k = 0; k < 3; k++) {
				print "r" n "." k, 0, 2, 2 * (2 + draw(9)), 4000 + draw(20000) >"B/jobs.tsv"
				print "r" n "." k, "running", "n" n ":" 2 * k ",n" n ":" 2 * k + 1, 0 >"B/leases.tsv"
			}
		}
		for (j = 1; j <= 7 * nodes; j++) {
			gpus = widths[1 + draw(8)]
			print "w" j, draw(3000), gpus, gpus * (2 + draw(13)), 600 + draw(40000) >"B/jobs.tsv"
		}
	}'
}

heading "Jobs with CPUs on busy nodes: processor seconds"
{
	tsv 'nodes|jobs|GPUs in use|sw-place|sw-plan|against a tenth'
	mkdir B
	before=
	for nodes in 500 5000; do
		busy_nodes $nodes
		seconds=$(cpu_s 3 sw-plan --now 3000 B)
		sw-plan --now 3000 --keep kept B >/dev/null
		tsv "$nodes|$((nodes * 10))|$(columns gpus place <kept/place.tsv |
			awk -F '|' '$2 != "" { n += $1 } END { print n }')|$(
			cpu_s 3 sw-place --cluster B/cluster.tsv --leases B/leases.tsv kept/solve.tsv)|$seconds|$(
			ratio "$seconds" "${before:-$seconds}")"
		before=$seconds
	done
} | align

# Replays a schedule's starts and stops. Prints the share of starts of gangs that took the fewest
# nodes of 8 that could hold them: as they were placed, and under first-fit.
compactness() {
	columns round job place | awk -F '|' -v gpus="$1" '
	function end_round(    job, i, g, n, last) {
		for (job in held) if (now[job] != held[job]) {
			for (g = 0; g < gpus; g++) if (owner[g] == job) owner[g] = ""
			delete held[job]
		}
		for (i = 1; i <= rows; i++) if (!((job = order[i]) in held)) {
			held[job] = now[job]; width = split(now[job], item, ","); last = -1; n = 0
			for (g = k = 0; k < width; g++) if (owner[g] == "") {
				owner[g] = job; k++; n += int(g / 8) != last; last = int(g / 8)
			}
			if (width == 1) continue
			split("", seen); nodes = 0
			for (k = 1; k <= width; k++) { sub(/:.*/, "", item[k]); nodes += !seen[item[k]]++ }
			starts++; ours += nodes == int((width + 7) / 8); theirs += n == int((width + 7) / 8)
		}
		split("", now); rows = 0
	}
	$1 != round { end_round(); round = $1 }
	{ now[order[++rows] = $2] = $3 }
	END { end_round(); printf "%d|%.1f%%|%.1f%%\n", starts, 100 * ours / starts, 100 * theirs / starts }'
}

heading "Starts of gangs on the fewest possible nodes: 1,500 jobs of 1 to 32 GPUs on 32 nodes of 8"
{
	tsv 'load|constraints|starts|ours|first-fit'
	{ tsv 'node|gpus|cpus'; seq 32 | sed 's/.*/n&\t8\t64/'; } >cluster.tsv
	for load in 0.7 0.95; do
		sw-gen --count 1500 --gangs 1:50,2:20,4:14,8:10,16:4,32:2 --utilization $load --gpus 256 >none
		awk -F '\t' -v OFS='\t' '{ print $0, (NR == 1 ? "cpus" : 4 * $3) }' none >cpus
		for trace in none cpus; do
			sw-sim --cluster cluster.tsv --schedule schedule.tsv $trace >/dev/null
			tsv "$load|$trace|$(compactness 256 <schedule.tsv)"
		done
	done
} | align

# A blind plan fills nodes in the order of their names, so each type comes first in half of the runs.
heading "300 jobs on 16 GPUs of speed 1 and 16 of speed 2.5: means of six seeds"
{
	tsv 'load|JCT knowing the speeds|blind|ratio|makespan knowing|blind|ratio'
	for offered in 0.5 0.8 1.5; do
		for seed in 1 2 3 4 5 6; do
			tsv 'node|gpus|type|speed' "n$((seed % 2))"{a,b,c,d}'|4|old|1' \
				"n$((1 - seed % 2))"{a,b,c,d}'|4|new|2.5' >cluster.tsv
			sw-gen --count 300 --utilization $offered --gpus 56 --seed $seed >trace.tsv
			sw-sim --cluster cluster.tsv trace.tsv >aware.tsv
			sw-sim --cluster cluster.tsv --hide-speeds --label blind trace.tsv >blind.tsv
			sw-report aware.tsv blind.tsv | columns avg_jct_s makespan_s | paste -sd '|'
		done | awk -F '|' -v offered=$offered '{ for (i = 1; i <= 4; i++) m[i] += $i / 6 }
			END { printf "%s\t%.0f\t%.0f\t%.2f\t%.0f\t%.0f\t%.2f\n",
				offered, m[1], m[3], m[1] / m[3], m[2], m[4], m[2] / m[4] }'
	done
} | align
