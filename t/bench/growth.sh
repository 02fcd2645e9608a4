#!/usr/bin/env bash
# What ten times the types, reservations, spread rows or distinct widths cost sw-plan.
# shellcheck source=t/bench/common.bash
. "$(dirname "$0")/common.bash"

# seconds KIND JOBS: a plan for so many jobs and a tenth as many nodes, each of its own type or with
# a reservation of its own; or for one group that is spread over them; or for as many widths as nodes.
seconds() {
	rm -rf D && mkdir D
	awk -v kind="$1" -v n="$2" 'BEGIN {
		OFS = "\t"
		print "key\tvalue\nnow\t100000" >"D/settings.tsv"
		print "node\tgpus\ttype" >"D/cluster.tsv"
		print "reservation\tplace\tstart\tend\tusers" >"D/reservations.tsv"
		for (i = 0; i < n / 10; i++) {
			print "n" i, 8, kind == "types" ? "t" i : "" >"D/cluster.tsv"
			if (kind == "reservations")
				print "r" i, "n" i, 95000 + i * 7919 % 14000, 120000, "u" i % 50 >"D/reservations.tsv"
		}
		print "job\tsubmit\tgpus\tepochs\tprofile\tuser\tgroup\tspread" >"D/jobs.tsv"
		for (i = 0; i < n; i++)
			print "j" i, i, kind == "spread" ? 1 : kind == "widths" ? 1 + i * 7 % (n / 10) : 2 ^ (i % 4),
			    1 + i * 31 % 100, "1:100", "u" i % 50, kind == "spread" ? "g\tnode" : "\t" >"D/jobs.tsv"
	}'
	cpu_s 3 sw-plan D
}

heading 'Processor seconds of sw-plan, with jobs and nodes growing tenfold too'
{
	tsv 'kind|jobs|seconds|ten times as many|ratio'
	for case in types:1000 reservations:3000 spread:5000 widths:3000; do
		small=$(seconds "${case%:*}" "${case#*:}")
		large=$(seconds "${case%:*}" "${case#*:}0")
		tsv "${case%:*}|${case#*:}|$small|$large|$(ratio "$large" "$small")"
	done
} | align
