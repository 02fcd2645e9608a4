#!/bin/sh
# Runs the paper's studies, and two more, on generated workloads. See sw-study(1).
# shellcheck disable=SC2016,SC2086 # awk's own variables; lists of options that hold no users' text
set -euf
export LC_ALL=C
PATH=$(cd "$(dirname "$0")" && pwd):$PATH

STUDIES='scale mix contention noise rule effort k lambda lazy budgets'
POLICIES='shockwave paper ossp themis gavel allox mst gandiva-fair srpt'
MEASURES='makespan_s bound_s avg_jct_s worst_rho_static unfair_static worst_rho_avg unfair_avg
	worst_rho_share unfair_share starts_per_job forecast_error gap seconds'
SYNOPSIS='usage: sw-study [--seeds N] [--parallel N] [--plots DIR] [STUDY ...]'

help() {
	cat <<END
$SYNOPSIS
Run studies on generated workloads, and write the means over the seeds.

  --seeds N             workloads for each point (3)
  --parallel N          simulations at once (the number of processors)
  --plots DIR           also draw each study there
  --help, --version

The studies: $STUDIES.
See sw-study(1).
END
}

usage() {
	printf 'sw-study: %s\n%s\n' "$1" "$SYNOPSIS" >&2
	exit 2
}

# point X RUN HOW GEN-OPTIONS OPTIONS: one row of the study, to be measured by the function HOW.
point() {
	echo "$study|$1|$2|$3|$4|$5"
}

each_policy() {
	for policy in $POLICIES; do point "$1" $policy simulate "$2" "$3 --policy $policy"; done
}

each_objective() {
	for policy in shockwave paper; do
		point "$1" "$policy${4-}" "$2" '--jitter 0.3' "--gpus 32 --policy $policy $3"
	done
}

points() {
	case $study in
	scale)
		each_policy 32 '--count 120 --rate 85' '--gpus 32'
		each_policy 64 '--count 220 --rate 135' '--gpus 64'
		each_policy 128 '--count 460 --rate 350' '--gpus 128'
		each_policy 256 '--count 900 --rate 735' '--gpus 256' ;;
	mix)
		for x in 0 30 60 100; do
			half=$(((100 - x) / 2))
			each_policy "$x% static" "--static $x --accordion $half --gns $half" '--gpus 32'
		done ;;
	contention)
		for x in 1.5 2 3; do each_policy $x "--contention $x --gpus 14" '--gpus 14'; done ;;
	noise)
		for x in 0 0.2 0.4 0.6 1; do each_objective $x forecast "--noise $x"; done ;;
	rule)
		for x in agnostic greedy bayes restatement; do
			each_objective $x forecast "--rule $x --learn no"
		done
		each_objective learned forecast ''
		each_objective oracle forecast '--rule oracle' ;;
	effort)
		for jobs in 60 500 1000 2000; do
			for x in 0 0.25 1 4; do
				point $x "$jobs jobs" solve "--count $jobs --rate $((jobs * 4)) --gangs 2:1,3:1,6:1" \
					"--effort $x"
			done
		done ;;
	k)
		for x in 0 1 2 5 10; do point $x paper simulate '' "--gpus 32 --policy paper --k $x"; done ;;
	lambda)
		for x in 0.0001 0.001 0.01 0.1 1; do
			point $x paper simulate '' "--gpus 32 --policy paper --lambda $x"
		done ;;
	lazy)
		for x in 5 10 20 40; do
			for mode in reactive lazy; do
				each_objective $x simulate "--window $x --replan $mode" " $mode"
			done
		done ;;
	budgets)
		for x in 1 2 4 8 16; do
			for group in favoured others; do
				point $x $group simulate_weighted '--users 4' '--gpus 32'
			done
		done ;;
	esac
}

# Each HOW function reads trace.tsv. It writes one row with some of the MEASURES to measured.tsv,
# and perhaps another to extra.tsv.
simulate() {
	sw-sim $options --seed "$seed" "$@" trace.tsv >run.tsv
	sw-report run.tsv >measured.tsv
}

forecast() {
	simulate --forecasts forecasts.tsv
	sw-report --forecasts forecasts.tsv >extra.tsv
}

# Solves the paper's objective once, in round 8, when nearly all of the jobs have arrived.
solve() {
	sw-sim --gpus $((${run% *} / 4)) --record snapshot --at 8 trace.tsv >/dev/null
	sw-plan --objective paper --gap 1e-9 $options --stats measured.tsv snapshot >/dev/null
}

# The jobs of one user in four get a weight of x.
simulate_weighted() {
	awk -F '\t' -v OFS='\t' -v x="$x" 'NR == 1 { print $0, "weight", "account"; next }
		{ print $0, (/\tuser1\t/ ? x OFS "favoured" : 1 OFS "others") }' trace.tsv >weighted.tsv
	sw-sim $options weighted.tsv >run.tsv
	sw-report --by account run.tsv >groups.tsv
	awk -F '\t' -v group="$run" 'NR == 1 || $2 == group' groups.tsv >measured.tsv
}

# Ends a row with the MEASURES from these tables. One that they lack is an empty cell.
print_measures() {
	measures=$MEASURES awk -F '\t' 'FNR == 1 { split($0, name); next }
		{ for (i = 1; i <= NF; i++) cell[name[i]] = $i }
		END {
			count = split(ENVIRON["measures"], measure, " ")
			for (k = 1; k <= count; k++) printf "\t%s", cell[measure[k]]
			print ""
		}' "$@"
}

# Writes a row for each point and seed that no other worker has claimed by making its folder.
work() {
	number=0
	while IFS='|' read -r study x run how workload options; do
		number=$((number + 1))
		seed=0
		while [ $((seed += 1)) -le "$seeds" ]; do
			mkdir "$scratch/$number.$seed" 2>/dev/null || continue
			cd "$scratch/$number.$seed"
			sw-gen $workload --seed "$seed" >trace.tsv
			: >extra.tsv
			$how </dev/null
			printf '%s\t%s\t%s\t%s\t%s' "$number" "$study" "$x" "$run" "$seed"
			print_measures measured.tsv extra.tsv
			find . ! -name . -prune -exec rm -r {} +
		done
	done <"$scratch/points"
}

# The workers' rows as one table, in the order of the points.
join_results() {
	echo study x run seed $MEASURES | tr ' ' '\t'
	find "$scratch" -name 'results.*' -exec cat {} + | sort -n | cut -f 2-
}

draw() {
	case $study in
	effort) set -- --columns gap,seconds ;;
	noise | rule) set -- --columns forecast_error,makespan_s,avg_jct_s,worst_rho_share ;;
	budgets) set -- --columns avg_jct_s,worst_rho_share ;;
	*) set -- ;;
	esac
	awk -F '\t' -v study="$study" 'NR == 1 || $1 == study' "$scratch/table" |
		sw-plot sweep "$@" --output="$plots/$study.png"
}

seeds=3
parallel=$(getconf _NPROCESSORS_ONLN 2>/dev/null || echo 1)
plots=
chosen=
while [ $# -gt 0 ]; do
	word=$1
	shift
	case $word in
	--help) help; exit ;;
	--version) echo 'sw-study (shockwave) @VERSION@'; exit ;;
	--*=*) set -- "${word%%=*}" "${word#*=}" "$@" ;;
	--seeds | --parallel | --plots)
		[ $# -gt 0 ] || usage "$word needs a value"
		case $word:$1 in
		--plots:?*) plots=$1 ;;
		*: | *:0* | *:*[!0-9]* | *:?????*) usage "$word: '$1' is not a number from 1 to 9999" ;;
		--seeds:*) seeds=$1 ;;
		*) parallel=$1 ;;
		esac
		shift ;;
	-*) usage "unknown option $word" ;;
	*)
		for study in $STUDIES ''; do [ "$study" != "$word" ] || break; done
		[ -n "$study" ] || usage "'$word' is not one of $STUDIES"
		case "$chosen " in *" $study "*) ;; *) chosen="$chosen $study" ;; esac ;;
	esac
done

[ -z "$plots" ] || mkdir -p -- "$plots"
scratch=$(mktemp -d)
workers=
trap '[ -z "$workers" ] || kill $workers 2>/dev/null || :; wait; rm -rf "$scratch"' EXIT
trap 'exit 1' HUP INT TERM
scratch=$(cd "$scratch" && pwd)

for study in ${chosen:-$STUDIES}; do points; done >"$scratch/points"
while [ $((parallel -= 1)) -ge 0 ]; do
	work >"$scratch/results.$parallel" &
	workers="$workers $!"
done
for worker in $workers; do
	workers=${workers#* "$worker"}
	wait "$worker" || exit 1
done
join_results | sw-report --mean-over seed >"$scratch/table"
[ -z "$plots" ] || for study in ${chosen:-$STUDIES}; do draw; done
cat "$scratch/table"
