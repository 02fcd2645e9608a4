#!/usr/bin/env bats
# sw-plot and sw-study.

load helper

# texts: the texts of the SVG on standard input.
texts() {
	sed -n 's/.*<text[^>]*>\(.*\)<\/text>.*/\1/p'
}

@test "each format is what its name says, and the same table gives the same bytes" {
	tsv 'job|gpus|r0|r1' 'a|1|1|0' >plan.tsv
	sw-plot matrix --output a.pdf plan.tsv
	sw-plot matrix <plan.tsv >a.png
	head -c 5 a.pdf | has -x '%PDF-'
	head -c 4 a.png | has -a PNG
	gzip <plan.tsv | sw-plot matrix --image pdf | cmp - a.pdf
}

@test "the comparison shows each run's values, in a unit for people" {
	tsv 'run|makespan_s|unfair_share' 'ours|9000|0.125' 'theirs|27000|0.5' |
		sw-plot compare --columns makespan_s,unfair_share --image svg | texts >labels
	for text in ours theirs 2.5 7.5 12.5 'Makespan (hours)'; do grep -qxF "$text" labels; done
}

@test "users' text stays text in every plot" {
	# shellcheck disable=SC2016 # it is meant not to expand
	name='_$\x{$<b>'
	tsv 'job|gpus|r0|round|place|run|x|rho_share|progress|remaining_s|true_s' \
		"$name|1|1|0|n:0|$name|$name|1|0.5|10|12" >"$name.tsv"
	for plot in matrix gantt compare fairness forecast sweep; do
		# shellcheck disable=SC2016 # the same
		sw-plot $plot --columns true_s --image svg "$name.tsv" | texts | has -F '_$\x{$&lt;b&gt;'
	done
}

@test "bad input gets file, line and cause, and leaves no picture" {
	tsv 'run|makespan_s' 'a|1' 'b|nan' >table.tsv
	refuses "table.tsv:3: makespan_s: 'nan' is not a number" \
		sw-plot compare --columns makespan_s --output a.png table.tsv
	refuses "no column 'rho_share'; this plot reads the output of sw-report --by job" \
		sw-plot fairness --output a.png table.tsv
	[ ! -e a.png ]
	run -2 sw-plot compare --output a.gif table.tsv
}

@test "a table that a spreadsheet saved gives the same picture" {
	tsv 'run|makespan_s' 'a|15' | sw-plot compare --columns makespan_s >clean.png
	printf 'run;makespan_s\r\na;15\r\n' | sw-plot compare --columns makespan_s | cmp - clean.png
}

@test "a study's row is the mean of its seeds' runs, however many run at once" {
	sw-study --seeds 2 --parallel 3 --plots plots budgets >study.tsv
	sw-study --seeds 2 --parallel 1 budgets | cmp - study.tsv
	[ -s plots/budgets.png ]
	for seed in 1 2; do
		sw-gen --users 4 --seed $seed | sw-sim --gpus 32 | sw-report --by user | columns user avg_jct_s
	done | sed -n 's/^user1|//p' | paste -sd + >sum
	columns x run avg_jct_s <study.tsv >rows
	near "$(sed -n 's/^1|favoured|//p' rows)" "($(cat sum)) / 2" 1e-5
	holds "$(sed -n 's/^16|favoured|//p' rows) < 0.8 * $(sed -n 's/^1|favoured|//p' rows)"
	run -2 sw-study no-such-study
}
