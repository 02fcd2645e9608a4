#!/usr/bin/env bats
# sw-plot.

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

@test "the matrix shows each job's width, its bid, and the prices of each type" {
	tsv 'job|gpus|width|bid|r0|r1' 'grown|2|8|1.25|1|1' 'waits|4||0.375|0|1' >plan.tsv
	tsv 'round|type|price' '0|a100|1.25' '1|a100|0' '0|v100|0.5' '1|v100|0' >prices.tsv
	sw-plot matrix --prices prices.tsv --image svg plan.tsv | texts >labels
	for text in 'grown (8)' 'waits (4)' 0.375 a100 v100 'Price of a GPU'; do
		grep -qxF "$text" labels
	done
}

@test "a schedule shows the widths of a job that was resized, and of no other" {
	tsv 'round|job|place' '0|a|n:0' '0|b|n:1' '1|a|n:0,n:1' | sw-plot gantt --image svg | texts |
		grep '^[ab]' | sort | same 'a (1)' 'a (2)' b
}

@test "late rounds are labelled in full" {
	tsv 'round|job|place' 147487{66,67,68,69}'|a|n:0' | sw-plot gantt --image svg | texts | has '^14748768'
}

@test "jobs that share a GPU get a lane each, and a whole job gets both" {
	tsv 'round|job|place' '0|a|n:0' '0|b|n:0' '1|whole|n:0' | sw-plot gantt --image svg >gantt.svg
	# The top and bottom of each box, in lanes.
	sed -n '/PolyCollection/,/<\/g>/p' gantt.svg | awk '
		/ d="M / { top[++n] = $4; getline; getline; bottom[n] = $3 }
		END { for (i = 1; i <= n; i++) printf "%.0f-%.0f\n",
			(top[i] - top[1]) / (bottom[1] - top[1]),
			(bottom[i] - top[1]) / (bottom[1] - top[1]) }' | sort | same 0-1 0-2 1-2
}

# record NUMBER TIME LEASE ...
record() {
	local folder=box/history/000000000$1

	mkdir -p "$folder"
	tsv 'key|value' "time|$2" >"$folder/round.tsv"
	tsv 'job|user' 'long|ann' 'quick|bob' >"$folder/jobs.tsv"
	tsv 'job|state|place|since|served_s|starts' "${@:3}" >"$folder/leases.tsv"
}

@test "a state folder's history is drawn in local time, with its users and its exact runs" {
	# long runs from 00:00 to 00:10 and from 00:30 on. quick runs between two rounds, for 5 minutes.
	record 1 600 'long|running|n:0|0|0|1'
	record 2 1800 'long|suspended|n:0||600|1' 'quick|suspended|n:0||300|1'
	tsv 'job|finish' 'quick|1200' >box/history/0000000002/finished.tsv
	record 3 3600 'long|running|n:0|1800|600|2'
	TZ=XXX-2 sw-plot gantt --image svg box >gantt.svg
	texts <gantt.svg >labels
	for text in ann bob quick 02:30; do grep -qxF "$text" labels; done
	# The boxes' left and right edges, in minutes.
	sed -n '/PolyCollection/,/<\/g>/p' gantt.svg | awk '
		/ d="M / { left[++n] = $3; getline; right[n] = $2 }
		END { for (i = 1; i <= n; i++) printf "%.0f-%.0f\n",
			60 * (left[i] - left[1]) / (right[n] - left[1]),
			60 * (right[i] - left[1]) / (right[n] - left[1]) }' | same 0-10 15-20 30-60
	refuses 'it is no state folder' sw-plot gantt --output a.png box/history

	export SW_DIR=box
	TZ=XXX-2 script -qec 'sw-plot gantt --output default.svg' /dev/null </dev/null
	cmp gantt.svg default.svg
	refuses 'stdin' sw-plot gantt --output a.png <<<nonsense
}

@test "users' text stays text in every plot" {
	# shellcheck disable=SC2016 # it is meant not to expand
	name='_$\x{$<b>'
	tsv 'job|gpus|r0|round|place|run|x|rho_share|progress|remaining_s|true_s|submit|start|finish|wait_s' \
		"$name|1|1|0|n:0|$name|$name|1|0.5|10|12|0|1|2|1" >"$name.tsv"
	for plot in matrix gantt compare fairness forecast sweep waits queue; do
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

# points N: the corners of the first line of N points in the SVG on standard input, as x and y.
points() {
	awk -v n="$1" '/ d="M / { k = 0; $0 = $2 " " $3 " " $4 } $1 ~ /^(d="M|L)$/ { p[++k] = $2 " " $3 }
		/clip-path.*stroke: #0072b2/ && k == n && !done++ { for (i = 1; i <= n; i++) print p[i] }'
}

@test "the planner is blue wherever it stands, and nothing else is" {
	tsv 'x|run|wait_s|rho_share|submit|start|finish' {1,2}'|'{slurm,advisory}'|5|1|0|5|9' >table.tsv
	for plot in sweep fairness waits queue; do
		sw-plot $plot --columns wait_s --image svg table.tsv | awk '
			match($0, /fill: none; stroke: #[0-9a-f]+/) { colour = substr($0, RSTART + 20, 7) }
			/>(slurm|advisory)</ { print colour }' | same '#d55e00' '#0072b2'
	done
}

@test "a sweep's axis is to scale, and logarithmic over decades; the target is a line" {
	gaps() {
		tsv 'x|run|wait_s' "$1|shockwave|1" "$2|shockwave|5" "$3|shockwave|2" |
			sw-plot sweep --columns wait_s --target wait_s=3 --image svg >sweep.svg
		points 3 <sweep.svg | awk '{ x[NR] = $1 } END { printf "%.2f\n", (x[3] - x[2]) / (x[2] - x[1]) }'
	}
	gaps 1 2 5 | same 3.00
	gaps 1 10 1000 | same 2.00
	texts <sweep.svg | has -x target
	run -2 sw-plot sweep --target wait_s=3 --output a.png
}

@test "a study's target is drawn without being asked for" {
	sw-study --trace "$SW_ROOT/examples/trace.tsv" --target p95_wait_s=600 --vary gpus=8,16 --seeds 1 |
		sw-plot sweep --image svg | texts | has -x target
}

@test "the queue counts the jobs that have come and not started" {
	# Two wait from 0, one from 10 and none from 20. The job that never fits is left out.
	tsv 'run|submit|start|finish|cluster_gpus' 'shockwave|0|'{10,20}'|40|1' 'shockwave|0|||1' |
		sw-plot queue --image svg | points 7 | awk '{ y[NR] = $2 }
			END { for (i = 1; i <= NR; i += 2) print int((y[NR] - y[i]) / (y[NR] - y[3]) + 0.5) }' |
		same 2 1 0 0
}
