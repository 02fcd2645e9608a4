#!/usr/bin/env bash
# What a job gains by declaring a tenth, or ten times, of its epochs. It takes about three minutes.
# shellcheck source=t/bench/live.bash
. "$(dirname "$0")/live.bash"

# lie FACTOR CONDITION: the trace on standard input, with the claims changed where awk says so.
lie() {
	awk -F '\t' -v OFS='\t' -v factor="$1" '
		NR == 1 { while ($(++e) != "epochs"); }
		NR > 1 && ('"$2"') { $e = int($e * factor + 0.999) } 1'
}

# Sums up lines of "honest lying" completion times.
gains() {
	awk '{ print $2 / $1 }' | sort -g | awk -v OFS='\t' '{ r[NR] = $1; sum += log($1) }
		END { printf "%.2f\t%.2f\t%.2f\n", exp(sum / NR), r[1], r[NR] }'
}

heading "Simulated: each of 40 jobs on 16 GPUs lies in turn. Its completion time over the honest one"
sw-gen --count 40 --seed 1 >trace.tsv
{
	tsv 'preemptible|guard|claim|geometric_mean|least|most'
	for case in '1 yes' '1 no' '0 yes' '0 no'; do
		read -r share guard <<<"$case"
		options=(--gpus 16 --min-lease 240 --preemptible-share "$share" --guard "$guard")
		sw-sim "${options[@]}" trace.tsv | columns jct_s >honest
		for factor in 0.1 10; do
			printf '%s\t%s\tx%s\t' "$( ((share)) && echo yes || echo no)" "$guard" $factor
			for row in {1..40}; do
				lie $factor "NR == $row + 1" <trace.tsv | sw-sim "${options[@]}" |
					columns jct_s | sed -n "${row}p"
			done | paste honest - | gains
		done
	done
} | align

heading "Live: every third of 18 preemptible jobs on 4 GPUs lies. The same, for those six"
make_trace 1 18 1 0.3 >trace.tsv
runs=()
for factor in 1 0.1 10; do
	(
		mkdir "x$factor"
		cd "x$factor"
		lie $factor 'NR % 3 == 1' <../trace.tsv >trace.tsv
		run_live trace.tsv 0.1 --gpus 4 --round 0.5 --restart 0.1 --guess 7.5
		columns job submit finish <state/archive.tsv | sort -V |
			awk -F '|' 'NR % 3 == 0 { print $3 - $2 }' >liars
	) &
	runs+=($!)
done
for run in "${runs[@]}"; do wait "$run"; done
{
	tsv 'claim|geometric_mean|least|most'
	for factor in 0.1 10; do printf 'x%s\t%s\n' $factor "$(paste x1/liars x$factor/liars | gains)"; done
} | align
