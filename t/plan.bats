#!/usr/bin/env bats
# The pipeline as a whole, and sw-plan.

load helper

setup() {
	cd "$BATS_TEST_TMPDIR" || return
	cp -R "$ROOT/examples/snapshot" D
}

# The five filters, leaving each one's table.
pipeline() {
	mkdir -p piped
	sw-predict --jobs D/jobs.tsv --leases D/leases.tsv --now 3600 D/epochs.tsv | tee piped/predict.tsv |
		sw-estimate --cluster D/cluster.tsv --now 3600 | tee piped/estimate.tsv |
		sw-solve --cluster D/cluster.tsv --leases D/leases.tsv "$@" | tee piped/solve.tsv |
		sw-place --cluster D/cluster.tsv --leases D/leases.tsv | tee piped/place.tsv |
		sw-lease --leases D/leases.tsv --next next.tsv >piped/lease.tsv
}

reverse_rows() {
	{ head -n 1 "$1" && tail -n +2 "$1" | tac; } >reversed
	mv reversed "$1"
}

@test "sw-plan gives the bytes of the five filters, and writes no file unless asked" {
	for objective in shockwave paper; do
		pipeline --objective $objective
		sw-plan --objective $objective --keep kept --next plan-next.tsv D | cmp - piped/lease.tsv
		diff -r piped kept
		cmp next.tsv plan-next.tsv
	done
	diff -r D "$ROOT/examples/snapshot"
}

@test "the order of rows and the locale change no byte" {
	sw-plan --keep before D >/dev/null
	for table in jobs cluster leases; do reverse_rows D/$table.tsv; done
	{ head -n 1 D/epochs.tsv && tail -n +2 D/epochs.tsv | sort -s -k2,2n; } >interleaved
	mv interleaved D/epochs.tsv
	LC_ALL=C.UTF-8 sw-plan --keep after D >/dev/null
	diff -r before after
	reverse_rows before/estimate.tsv
	sw-solve --cluster D/cluster.tsv --leases D/leases.tsv before/estimate.tsv | cmp - after/solve.tsv
}

@test "a plan fed back preempts nothing" {
	for objective in shockwave paper; do
		sw-plan --objective $objective --next next.tsv D | has lapse
		sw-plan --objective $objective --leases next.tsv D | columns action | sort -u | same extend
	done
}

@test "gzipped tables, CRLF, a byte-order mark and comments give the same plan" {
	sw-plan D >expected
	gzip D/epochs.tsv
	{ printf '\357\273\277# the queue\n\n' && sed 's/$/\r/' D/jobs.tsv; } >saved
	mv saved D/jobs.tsv
	printf %s "$(cat D/leases.tsv)" >saved
	mv saved D/leases.tsv
	sw-plan D | cmp - expected
}

@test "the user's columns and text go down the pipe untouched" {
	# shellcheck disable=SC2016 # text, not a command
	note=' "$(touch x)" %s \t é '
	tsv 'job|submit|gpus|x_note' "#1 'a' %n|0|1|$note" >D/jobs.tsv
	rm D/leases.tsv D/epochs.tsv
	sw-plan --keep kept D | columns job action | same "#1 'a' %n|create"
	columns x_note submit <kept/place.tsv | same "$note|0"
	sw-plan --show D | has -F "#1 'a' %n"
}

@test "a job that can never fit is reported on its row while the others are planned" {
	sw-plan --keep kept D | has create
	columns job status r0 place reason <kept/place.tsv | grep pretrain |
		same 'pretrain|unfit|0||never fits: needs 16 GPUs, and the cluster has 8'
}

@test "no jobs is an empty plan, and no nodes plans nothing" {
	rm D/leases.tsv D/epochs.tsv
	tsv 'node|gpus' >none.tsv
	sw-plan --cluster none.tsv D | same "$(tsv 'job|action|place')"
	tsv 'job|submit|gpus' >D/jobs.tsv
	sw-plan D | same "$(tsv 'job|action|place')"
}

@test "settings hold options, the command line wins, and an unknown key is refused" {
	tsv 'window|3' >>D/settings.tsv
	sw-plan --keep kept D >/dev/null
	head -n 1 kept/solve.tsv | has 'r2.bid'
	sw-plan --keep kept --window 5 D >/dev/null
	head -n 1 kept/solve.tsv | has 'r4.bid'
	tsv 'lp|stolen.lp' >>D/settings.tsv
	refuses "D/settings.tsv:5: key: 'lp' is not a setting" sw-plan D
	tsv 'key|value' 'novelty|1' 'format|3' >D/settings.tsv
	refuses "D/settings.tsv:3: format: 3 is newer than this release" sw-plan D
}

@test "a setting that a spreadsheet may have saved with a point for thousands is named" {
	cp -R "$ROOT/examples/snapshot" s
	tsv 'key|value' 'now|900.500' 'guess|7.200' 'restart|7.2' >s/settings.tsv
	sw-plan s 2>&1 >/dev/null | grep fraction |
		same 'sw-plan: s/settings.tsv:3: guess: 7.200 is read as a fraction; if it means thousands, leave out the point'
	sw-init --local --gpus 1 box >/dev/null
	tsv 'key|value' 'max-limit|7.200' >box/executor.tsv
	refuses "executor.tsv:2: max-limit: '7.200' is ambiguous" sw-round box
}

@test "without a time, the plan is for the last moment that the tables tell of" {
	rm D/settings.tsv
	sw-plan --keep kept D >/dev/null
	columns now <kept/estimate.tsv | sort -u | same 3550
}

@test "bad input gets file, line and cause, and no rows" {
	bad() {
		tsv "${@:2}" >jobs.tsv
		refuses "sw-plan: jobs.tsv:$1" sw-plan --jobs jobs.tsv D
		refuses "sw-predict: jobs.tsv:$1" sw-predict --jobs jobs.tsv D/epochs.tsv
	}
	bad '1: gpus: the column is missing' 'job|submit' 'a|0'
	bad '1: job: the column is repeated' 'job|submit|gpus|job' 'a|0|1|b'
	bad '3: the row has 2 cells, and the header 3' 'job|submit|gpus' 'a|0|1' 'b|0'
	bad "2: submit: 'NaN' is not a" 'job|submit|gpus' 'a|NaN|1'
	bad '2: submit: the cell is empty' 'job|submit|gpus' 'a||1'
	bad '2: gpus: 1.5 is not a whole number' 'job|submit|gpus' 'a|0|1.5'
	bad '2: gpus: -1 is not from' 'job|submit|gpus' 'a|0|-1'
	bad "3: job: 'a' is repeated from line 2" 'job|submit|gpus' 'a|0|1' 'a|5|1'
	bad '2: finish: 4 is before submit, 5' 'job|submit|gpus|finish' 'a|5|1|4'
	bad "2: mode: 'fast' is not one of static, accordion, gns, expert" 'job|submit|gpus|mode' 'a|0|1|fast'
	bad "2: profile: '32' is not a list" 'job|submit|gpus|profile' 'a|0|1|32'
	bad '2: profile: batch size 8 is repeated' 'job|submit|gpus|profile' 'a|0|1|8:1,8:2'
}

@test "a gzip that is cut off or damaged is refused" {
	gzip <D/epochs.tsv >whole.gz
	head -c -9 whole.gz >cut.gz
	refuses 'the gzip data is cut off' sw-predict --jobs D/jobs.tsv cut.gz
	{ head -c -8 whole.gz && printf XXXX && tail -c 4 whole.gz; } >damaged.gz
	refuses 'the gzip data is damaged' sw-predict --jobs D/jobs.tsv damaged.gz
}

@test "zero bytes is an error in every stage, and leaves no side file" {
	refuses 'stdin:1: no header' sw-predict --jobs D/jobs.tsv </dev/null
	refuses 'stdin:1: no header' sw-estimate --cluster D/cluster.tsv --now 0 </dev/null
	refuses 'stdin:1: no header' sw-solve --cluster D/cluster.tsv --lp side --stats side </dev/null
	refuses 'stdin:1: no header' sw-place --cluster D/cluster.tsv </dev/null
	refuses 'stdin:1: no header' sw-lease --next side </dev/null
	[ ! -e side ]
}

@test "a snapshot that is missing a table, or has one twice, is refused" {
	gzip -k D/epochs.tsv
	refuses 'D/epochs.tsv: there is also D/epochs.tsv.gz' sw-plan D
	rm D/cluster.tsv
	refuses 'D: the snapshot has no cluster.tsv' sw-plan D
}

@test "a full disk is an error, and leaves the old file whole" {
	run -1 bash -c 'sw-plan D >/dev/full'
	[[ $output == *"stdout: cannot write"* ]]
	echo old >plan.lp
	run -1 bash -c 'ulimit -f 1 && sw-plan --lp plan.lp D'
	cat plan.lp* | same old
}

@test "lazy replanning follows the last plan through a change of speed, but not past an arrival" {
	sw-plan --keep first --next leases.tsv D >/dev/null
	cp first/solve.tsv D/plan.tsv
	tsv 'imagenet|9|256|' >>D/epochs.tsv
	later=(sw-plan --replan lazy --now 3840 --leases leases.tsv --keep second --stats stats.tsv D)
	"${later[@]}" >/dev/null
	columns stopped <stats.tsv | same lazy
	diff <(columns job r2 r3 r19 <first/solve.tsv) <(columns job r0 r1 r17 <second/solve.tsv)
	tsv 'late|3700||1||||||||' >>D/jobs.tsv
	"${later[@]}" >/dev/null
	columns stopped <stats.tsv | has -v lazy
}

@test "a lease that the cluster or its job contradicts gets a warning with its line" {
	mkdir odd
	tsv 'node|gpus' 'n1|4' >odd/cluster.tsv
	printf 'job,submit,gpus\na,0,2\n' >odd/jobs.csv
	tsv 'job|state|place' 'a|running|n1:3,n1:4' >odd/leases.tsv
	sw-plan odd 2>&1 >/dev/null | grep "leases.tsv:2: place: 'n1:3,n1:4' is not all in the cluster"
	tsv 'job|state|place' 'a|running|n1:3' >odd/leases.tsv
	sw-plan odd 2>&1 >/dev/null | grep "leases.tsv:2: place: 1 GPU for a job that needs 2"
}

@test "the example's matrix by prices is what then happens" {
	sw-plan --solver price --keep out "$ROOT/examples/snapshot" >/dev/null
	sw-sim --snapshot "$ROOT/examples/snapshot" --schedule schedule.tsv >/dev/null
	columns job r{0..19} <out/solve.tsv |
		awk -F '|' '{ for (i = 2; i <= NF; i++) if ($i) print i - 2 "|" $1 }' | sort >planned
	columns round job <schedule.tsv | awk -F '|' 'NR == 1 { first = $1 } $1 < first + 20 { print $1 - first "|" $2 }' |
		sort | diff planned -
}

@test "in format 1, a user's column that is close to a newer name is kept" {
	tsv 'key|value' 'format|1' >settings.tsv
	tsv 'node|gpus|feature' 'n1|1|x' >cluster.tsv
	tsv 'job|submit|gpus|limit_s|quota|speed|min_node' 'a|0|1|100|x|y|z' >jobs.tsv
	sw-plan --now 0 --keep out . | columns action | same create
	columns quota speed min_node <out/solve.tsv | same 'x|y|z'
}
