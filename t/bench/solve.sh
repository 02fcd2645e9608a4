#!/usr/bin/env bash
# sw-solve beside glpsol and cbc, each given 15 s to reach a gap of 0.01% on sw-solve's LP file.
# shellcheck source=t/bench/common.bash
. "$(dirname "$0")/common.bash"
need_shared

# What a peer achieved: its objective's distance below our bound, or "no plan".
shortfall() {
	awk -v bound="$(columns bound <stats.tsv)" -v value="$1" 'BEGIN {
		if (value == "") print "no plan"
		else printf "%.4f%%\n", 100 * (bound > value ? bound - value : 0) / (value < 0 ? -value : value) }'
}

compare() {
	local solve=(sw-solve --cluster D/cluster.tsv --leases D/leases.tsv --objective "$1" kept/estimate.tsv)
	local ours glpk cbc

	"${solve[@]}" --lp plan.lp --stats stats.tsv >/dev/null
	ours=$(cpu_s 20 "${solve[@]}")
	rm -f glpk.sol cbc.sol
	glpk=$(cpu_s 1 glpsol --lp plan.lp --tmlim 15 --mipgap 1e-4 --write glpk.sol)
	# cbc may overrun its limit, and by default ignores gains below 1e-5.
	cbc=$(cpu_s 1 sh -c 'timeout 60 cbc plan.lp -sec 15 -ratio 1e-4 -increment 1e-12 \
		-solve -solution cbc.sol; touch cbc.sol')
	tsv "$(columns jobs <stats.tsv)|$1|$(ratio "$(columns gap <stats.tsv)" 0.01 %.4f%%)|$ours|$glpk|$(
		shortfall "$(awk '$1 == "s" && $5 ~ /[of]/ { print $6 }' glpk.sol)")|$cbc|$(
		shortfall "$(awk 'NR == 1 && !/no integer|nfeasible/ { print $NF }' cbc.sol)")|$(
		ratio "$glpk" "$ours" %.0f)|$(ratio "$cbc" "$ours" %.0f)"
}

heading "Solving: processor seconds, reading and writing included"
{
	tsv 'jobs|objective|gap|sw-solve|glpsol|its gap|cbc|its gap|glpsol/ours|cbc/ours'
	for size in '2400 1' '2400 2' '3360 3'; do
		"$SW_SHARED/bin/snapshot" "$SW_SHARED/traces/shockwave-900.tsv" D --gpus 256 \
			--at "${size% *}" --copies "${size#* }"
		sw-plan --keep kept D >/dev/null
		compare shockwave
		compare paper
	done
} | align

# cells: the round and the job of each 1 in the matrix on standard input.
cells() {
	columns job r{0..19} | awk -F '|' '{ for (i = 2; i <= NF; i++) if ($i) print i - 2 "|" $1 }'
}

# starts FILE: how many of its cells, after round 0, follow a round in which the job did not run.
starts() {
	awk -F '|' '{ cell[$1, $2] } END { for (c in cell) { split(c, at, SUBSEP)
		n += at[1] > 0 && !((at[1] - 1, at[2]) in cell) } print n }' "$1"
}

# follow LABEL SNAPSHOT: its matrix beside what the simulator then does.
follow() {
	sw-plan --keep kept --stats stats.tsv "$2" >/dev/null
	sw-sim --snapshot "$2" --schedule schedule.tsv >/dev/null
	cells <kept/solve.tsv | sort >planned
	columns round job <schedule.tsv |
		awk -F '|' 'NR == 1 { first = $1 } $1 < first + 20 { print $1 - first "|" $2 }' | sort >happened
	tsv "$1|$(columns jobs <stats.tsv)|$(ratio "$(columns gap <stats.tsv)" 0.01 %.3f%%)|$(starts planned)|$(
		starts happened)|$(ratio "$(comm -12 planned happened | wc -l)" "$(sort -u planned happened | wc -l)" %.2f)"
}

heading "The matrix beside what happens: starts after round 0, and job-rounds in both over those in either"
{
	tsv 'snapshot|jobs|gap|starts planned|starts made|overlap'
	follow "the authors'" "$SW_SHARED/snapshots/32gpus"
	for size in 120:32 900:256; do
		sw-sim --gpus "${size#*:}" --record "R$size" --at 60 "$SW_SHARED/traces/shockwave-${size%:*}.tsv" >/dev/null
		follow "${size%:*} jobs at round 60" "R$size"
	done
	for size in '2400 1' '3360 3'; do
		"$SW_SHARED/bin/snapshot" "$SW_SHARED/traces/shockwave-900.tsv" D --gpus 256 \
			--at "${size% *}" --copies "${size#* }"
		follow "900 jobs x ${size#* }" D
	done
} | align
