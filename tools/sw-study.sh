#!/bin/sh
# Runs a study of one's own trace, or the paper's studies on generated workloads. See sw-study(1).
# shellcheck disable=SC2016,SC2086 # awk's own variables; lists of options that hold no users' text
set -euf
export LC_ALL=C
PATH=$(cd "$(dirname "$0")" && pwd):$PATH

STUDIES='scale mix contention noise rule effort k lambda lazy budgets'
POLICIES='shockwave paper ossp themis gavel allox mst gandiva-fair srpt'
MEASURES='makespan_s bound_s avg_jct_s worst_rho_static unfair_static worst_rho_avg unfair_avg
	worst_rho_share unfair_share starts_per_job forecast_error gap seconds'
COSTS='avg_jct_s p99_jct_s avg_wait_s median_wait_s p95_wait_s max_wait_s wide_wait_s makespan_s
	bounded_slowdown worst_rho_static unfair_static worst_rho_avg unfair_avg worst_rho_share
	unfair_share starts_per_job restarts split gpu_hours'
TRACE_MEASURES="jobs unfinished unfit utilization bound_s $COSTS"
JITTER_S=120
FIRST_GPUS=256  # where the search for a target begins
MOST_GPUS=16384 # and where it gives up

# Users' text may hold blanks, so the cells of a point and its options have control characters
# between them.
CELL=$(printf '\037')
WORD=$(printf '\036')
SYNOPSIS='usage: sw-study [--seeds N] [--parallel N] [--plots DIR] [STUDY ...]
       sw-study --trace FILE [--vary KEY=VALUE,...] ... [--target MEASURE=VALUE] [--holdout F]
                [OPTION ...]'

help() {
	cat <<END
$SYNOPSIS
Replay a trace with each value of some options, or run studies on generated workloads.

  --trace FILE          your own jobs; other options are passed to sw-sim
  --vary KEY=VALUE,...  try these values of sw-sim's --KEY; put today's value first
  --measure MEASURE     choose the value with the least of this (avg_jct_s)
  --target MEASURE=VALUE
                        or find the fewest GPUs that keep it to this value
  --holdout F           choose without the last fraction F of the jobs, and check on those
  --seeds N             repeats of each point (5 with a trace, or else 3)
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

# among WORD LIST
among() {
	for listed in $2; do [ "$listed" != "$1" ] || return 0; done
	return 1
}

# point X RUN HOW JOBS OPTIONS: one row of the study, to be measured by the function HOW. JOBS are
# the options of sw-gen, or the part of the trace. Rows are sorted by their $place.
point() {
	place=$((place + 1))
	printf "%s$CELL" "$place" "$study" "$@"
	echo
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
		for x in 0 1e-7 1e-6 1e-5 1e-3; do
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

# parts X RUN OPTIONS: the points of a trace for one choice of options.
parts() {
	if [ -z "$holdout" ]; then
		point "$1" "$2" replay all "$3"
	else
		point "$1" "$2" replay first "$3--first=$kept$WORD"
		point "$1" "$2" replay rest "$3--last=$holdout$WORD"
	fi
}

# combine X RUN OPTIONS VARIED: a line for each combination of the values of the varied options.
# The one that the study is named for gives x, and the others name the run.
combine() (
	[ -n "$4" ] || { printf '%s\n' "$1$CELL$2$CELL$3"; exit; }
	vary=${4%%"$WORD"*}
	key=${vary%%=*}
	IFS=,
	for value in ${vary#*=}; do
		case $key in
		"$study") x=$value run=$2 ;;
		policy) x=$1 run=$value${2:+ $2} ;;
		*) x=$1 run=${2:+$2 }$key=$value ;;
		esac
		combine "$x" "$run" "$3--$key=$value$WORD" "${4#*"$WORD"}"
	done
)

# sim_with OPTIONS MORE ...: becomes sw-sim.
sim_with() {
	IFS=$WORD
	words=$1
	shift
	exec sw-sim "$@" $words
}

# Finds bad options before anything is simulated. An option may do nothing at some points, as
# --config does under most policies, but not at all of them.
check_choices() {
	while IFS=$CELL read -r x run options; do
		(sim_with "$options" --unused list --jitter $JITTER_S ${searching:+--gpus 1}) >"$scratch/listed"
		sort -u "$scratch/listed"
	done <"$scratch/choices" >"$scratch/unused"
	sort "$scratch/unused" | uniq -c >"$scratch/counts"
	while read -r count key; do
		[ "$count" -lt "$(wc -l <"$scratch/choices")" ] ||
			usage "--$key cannot affect any of these runs; see --unused in sw-sim(1)"
	done <"$scratch/counts"
}

# Each HOW function writes one row with some of the MEASURES to measured.tsv in the current folder,
# and perhaps another to extra.tsv. The first repeat of a trace has the real submit times.
replay() {
	(cd "$origin" && sim_with "$options" --unused allow --seed "$seed" \
		--jitter $((seed > 1 ? JITTER_S : 0)) "$trace") >run.tsv &
	wait $!
	sw-report run.tsv >measured.tsv
	[ -n "$run" ] || run=$(awk -F '\t' 'NR == 2 { print $1 }' measured.tsv)
}

simulate() {
	sw-sim $options --unused allow --seed "$seed" "$@" trace.tsv >run.tsv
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

show_progress() {
	echo >>"$scratch/finished"
	printf '\r%s%d of %d simulations\033[K' "$step" "$(wc -l <"$scratch/finished")" "$total" >&3
}

# Writes a row for each point and seed that no other worker has claimed by making its folder.
work() {
	trap 'kill $! 2>/dev/null; exit 1' TERM
	while IFS=$CELL read -r place study x run how workload options; do
		seed=0
		while [ $((seed += 1)) -le "$seeds" ]; do
			mkdir "$scratch/$place.$seed" 2>/dev/null || continue
			cd "$scratch/$place.$seed"
			[ -n "$trace" ] || sw-gen $workload --seed "$seed" >trace.tsv
			: >extra.tsv
			$how </dev/null
			printf '%s\t' "$place" "$study" "$x" "$run" ${trace:+"$workload"}
			printf %s "$seed"
			print_measures measured.tsv extra.tsv
			find . ! -name . -prune -exec rm -r {} +
			[ ! -t 3 ] || show_progress
		done
	done <"$scratch/points"
}

# Simulates the points. What the workers say is kept, so that each message is shown once.
measure_points() {
	total=$(($(wc -l <"$scratch/points") * seeds))
	: >"$scratch/finished"
	count=$parallel
	while [ $((count -= 1)) -ge 0 ]; do
		work 3>&2 >>"$scratch/results.$count" 2>>"$scratch/messages" &
		workers="$workers $!"
	done
	for worker in $workers; do
		wait "$worker" || exit 1
		workers=${workers#* "$worker"}
	done
	[ ! -t 2 ] || printf '\r\033[K' >&2
}

# The workers' rows as one table, in the order of the points.
join_results() {
	echo study x run ${trace:+part} seed $MEASURES | tr ' ' '\t'
	find "$scratch" -name 'results.*' -exec cat {} + | sort -n | cut -f 2-
}

judge() {
	join_results | sw-report --verdict "$scratch/verdict" "$goal" >"$scratch/table"
}

# try_size GPUS: sets $meets to what sw-report says of that size, for the choice at hand.
try_size() {
	place=$((2 * (choice * MOST_GPUS + $1)))
	step="${run:+$run, }$1 GPUs: "
	parts "$1" "$run" "$options--gpus=$1$WORD" >"$scratch/points"
	measure_points
	judge
	meets=$(awk -F '\t' -v gpus="$1" '$2 == gpus && $4 != "rest" { meets = $6 } END { print meets }' \
		"$scratch/table")
}

# For each choice of options, grows the cluster until it is enough, and then bisects.
search() {
	choice=0
	while IFS=$CELL read -r x run options; do
		choice=$((choice + 1)) few=0 enough=$FIRST_GPUS
		try_size $enough
		while [ "$meets" != all ] && [ $enough -lt $MOST_GPUS ]; do
			few=$enough enough=$((4 * enough))
			try_size $enough
		done
		[ "$meets" = all ] || continue
		while [ $((enough - few)) -gt 1 ]; do
			gpus=$(((few + enough) / 2))
			try_size $gpus
			if [ "$meets" = all ]; then enough=$gpus; else few=$gpus; fi
		done
	done <"$scratch/choices"
	# The table shows which sizes were too small for some job.
	sed '/do not fit the cluster/d' "$scratch/messages" >"$scratch/others"
	mv "$scratch/others" "$scratch/messages"
}

draw() {
	case $study in
	effort) set -- --columns gap,seconds ;;
	noise | rule) set -- --columns forecast_error,makespan_s,avg_jct_s,worst_rho_share ;;
	budgets) set -- --columns avg_jct_s,worst_rho_share ;;
	*) set -- ;;
	esac
	[ -z "$trace" ] || set -- --columns "$measure,utilization"
	awk -F '\t' -v study="$study" 'NR == 1 || $1 == study' "$scratch/table" |
		sw-plot sweep "$@" --output="$plots/$study.png"
}

study_generated() {
	for study in ${chosen:=$STUDIES}; do points; done >"$scratch/points"
	measure_points
	join_results | sw-report --mean-over seed >"$scratch/table"
}

study_trace() {
	MEASURES=$TRACE_MEASURES
	searching=
	case ${goal%%=*}$WORD$fixed$varied in
	*"$WORD"--gpus[="$WORD"]* | *"$WORD"--cluster[="$WORD"]* | *"$WORD"--snapshot[="$WORD"]*) ;;
	*"$WORD"cluster=* | *"$WORD"snapshot=*) ;;
	--target*"$WORD"gpus=*) study=gpus ;;
	--target*) study=gpus searching=yes ;;
	esac
	[ -n "$study" ] || usage '--trace needs --vary, or --target with no size of cluster'
	chosen=$study
	if [ "$trace" = - ] || [ -p "$trace" ]; then
		cat -- "$trace" >"$scratch/stdin"
		trace=$scratch/stdin
	fi
	combine '' '' "$fixed" "$varied" >"$scratch/choices"
	check_choices
	judge
	[ -z "$searching" ] || { search; return; }
	while IFS=$CELL read -r x run options; do
		parts "$x" "$run" "$options"
	done <"$scratch/choices" >"$scratch/points"
	measure_points
	judge
}

# add_varied KEY=VALUE,...: the first option with several values names the study.
add_varied() {
	key=${1%%=*}
	case $1 in
	[!a-z]* | *=,* | *,,* | *[,=]) usage "--vary: '$1' is not KEY=VALUE,..." ;;
	*=*) ;;
	*) usage "--vary: '$1' is not KEY=VALUE,..." ;;
	esac
	case $WORD$varied in *"$WORD$key="*) usage "--vary: $key is given twice" ;; esac
	case $1 in *,*) several=${several:-$key} ;; esac
	study=${several:-${study:-$key}}
	varied=$varied$1$WORD
}

set_option() {
	case $1:$2 in
	*:) usage "$1 needs a value" ;;
	--plots:*) plots=$2 ;;
	--trace:-?*) trace=./$2 ;;
	--trace:*) trace=$2 ;;
	--vary:*) add_varied "$2" ;;
	--measure:* | --target:*)
		[ -z "$goal" ] || usage 'give one --measure or one --target'
		measure=${2%%=*} goal=$1=$2
		among "$measure" "$COSTS" || usage "$1: '$measure' is not one of $(printf '%s ' $COSTS)" ;;
	--holdout:*)
		holdout=$2
		kept=$(f=$2 awk 'BEGIN { f = ENVIRON["f"]; if (f ~ /^0?\.[0-9]+$/ && f > 0) printf "%.15g", 1 - f }')
		[ -n "$kept" ] || usage "--holdout: '$2' is not a fraction between 0 and 1" ;;
	*:0* | *:*[!0-9]* | *:?????*) usage "$1: '$2' is not a number from 1 to 9999" ;;
	--seeds:*) seeds=$2 ;;
	*) parallel=$2 ;;
	esac
}

parallel=$(getconf _NPROCESSORS_ONLN 2>/dev/null || echo 1)
origin=$PWD place=0
seeds='' plots='' chosen='' trace='' fixed='' varied='' several='' study='' goal='' holdout='' step=''
while [ $# -gt 0 ]; do
	word=$1
	shift
	case $word${1-} in *[[:cntrl:]]*) usage 'an option holds a tab or a line end' ;; esac
	case $word in
	--help) help; exit ;;
	--version) echo 'sw-study (shockwave) @VERSION@'; exit ;;
	--) ;;
	--*=*) set -- "${word%%=*}" "${word#*=}" "$@" ;;
	--seeds | --parallel | --plots | --trace | --vary | --measure | --target | --holdout)
		set_option "$word" "${1-}"
		shift ;;
	--*)
		case ${1---} in --*) ;; *) word=$word=$1; shift ;; esac
		fixed=$fixed$word$WORD ;;
	*)
		among "$word" "$STUDIES" || usage "'$word' is not one of $STUDIES"
		among "$word" "$chosen" || chosen="$chosen $word" ;;
	esac
done

for key in schedule forecasts record at unused seed first last; do
	case $WORD$fixed$varied in *"$WORD--$key"[="$WORD"]* | *"$WORD$key="*)
		case $key:$holdout in first: | last:) ;; *) usage "--$key is for one run of sw-sim" ;; esac
	esac
done
if [ -n "$trace" ]; then
	[ -z "$chosen" ] || usage "give either --trace or the name of a study"
	: "${seeds:=5}" "${measure:=avg_jct_s}" "${goal:=--measure=avg_jct_s}"
else
	[ -z "$fixed" ] || usage "unknown option ${fixed%%[="$WORD"]*}; those of sw-sim go with --trace"
	[ -z "$varied$goal$holdout" ] || usage '--vary, --measure, --target and --holdout go with --trace'
	: "${seeds:=3}"
fi

[ -z "$plots" ] || mkdir -p -- "$plots"
scratch=$(mktemp -d)
workers=
trap '[ -z "$workers" ] || kill $workers 2>/dev/null || :; wait
	sort -u "$scratch/messages" >&2; rm -rf "$scratch"' EXIT
trap 'exit 1' HUP INT TERM
scratch=$(cd "$scratch" && pwd)
: >"$scratch/messages"

if [ -n "$trace" ]; then study_trace; else study_generated; fi
[ -z "$plots" ] || for study in $chosen; do draw; done
cat "$scratch/table"
[ -z "$trace" ] || cat "$scratch/verdict" >&2
