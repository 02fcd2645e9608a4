#!/bin/sh
# usage: apply-solution.sh PLAN.LP SOLUTION SOLVE.TSV
# Writes SOLVE.TSV, the output of sw-solve, with the first round of another solver's SOLUTION to
# its LP file: the input of sw-place. SOLUTION comes from `glpsol --output` or `cbc -solution`.
set -eu

[ $# = 3 ] || { echo 'usage: apply-solution.sh PLAN.LP SOLUTION SOLVE.TSV' >&2; exit 2; }
grep -Eq '^(Status: +INTEGER (NON-)?OPTIMAL|Optimal|Stopped on [a-z]+ - objective)' "$2" ||
	{ echo "apply-solution.sh: $2: the solver found no plan" >&2; exit 1; }

awk '
	FNR == 1 { file++ }

	# A comment such as "\ x_3_0 runs it now with width 2 on type a100".
	file == 1 && $1 == "\\" && $3 == "runs" {
		split($2, part, "_")
		rank[$2] = part[2]
		open[part[2]] = 1
		width[$2] = $8
		type[$2] = NF > 8 ? substr($0, index($0, " on type ") + 9) : ""
	}

	# glpsol puts a star before the value, and both on a line of their own after a long name.
	file == 2 && $2 in rank {
		name = $2
		if (NF == 2) { getline; $0 = "- - " $0 }
		if (($3 == "*" ? $4 : $3) > 0.5) chosen[rank[name]] = name
	}

	file == 3 && FNR == 1 { FS = OFS = "\t"; $0 = $0; for (i = 1; i <= NF; i++) c[$i] = i }
	file == 3 && FNR > 1 && $c["rank"] in open {
		job = $c["rank"]
		if ($c["r0"] = job in chosen) {
			$c["pool"] = type[chosen[job]]
			if ("width" in c) $c["width"] = width[chosen[job]]
		}
	}
	file == 3
' "$@"
