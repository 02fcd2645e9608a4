#!/usr/bin/env bats
# sw-import --from sacct, and sw-compare. The captures in t/fair are from Slurm 22.05.8.
# shellcheck disable=SC2016 # a name that must stay text

load helper

FAIR=$ROOT/t/fair
HEADER='JobID|User|State|Submit|Start|End|Timelimit|AllocTRES'

dump() {
	printf '%s\n' "$HEADER" "$@" >dump.txt
}

import() {
	sw-import --from sacct dump.txt 2>said | columns "$@"
}

@test "steps, arrays, requeued runs and typed GPUs of a real dump" {
	cp "$FAIR/sacct-X-dups.txt" dump.txt
	import job submit gpus types limit_s profile outcome real_jct_s real_starts |
		same '1|0|2|a100|259200|1:93770|cancelled|93771|1' '2|0|1|a100||1:93609|cancelled|93610|1' \
			'4|93610|2|a100|300|1:1|done|1|1' '8|93610|1|v100|300|1:137|cancelled|161|1' \
			'10|93610|2|v100|129600|1:161|cancelled|161|1' '15+0|93610|1|v100|1200|1:137|cancelled|161|1' \
			'15+1|93610|1|v100|1200|1:137|cancelled|161|1' '21|93610|1|a100|1800|1:10|cancelled|87|3' \
			'11_2|93612|1|a100|300|1:159|cancelled|159|1' '11_3|93612|1|a100|300|1:159|cancelled|159|1'
	grep -q 'skipped 3 of 20 rows (first at line 4): the job held no GPUs' said
	# The same with steps, dates, and names that hold the delimiter.
	TZ=UTC sw-import --from sacct "$FAIR/sacct-steps.txt" | cut -f -15,17 |
		diff - <(sw-import --from sacct dump.txt)
}

@test "names with tabs and line ends, ranges of tasks, and words in place of values" {
	cp "$FAIR/sacct-by-id.txt" dump.txt
	import job profile | same '11_2|1:214' '11_3|1:214'
	grep -q 'skipped 8 of 14 rows .*the job has not started' said
}

@test "a name in the middle may hold the delimiter or a line end, with any delimiter" {
	printf '%s\n' 'JobID|JobName|Submit|Start|End|AllocTRES|' '1|a|b|5|10|20|gres/gpu=1|' \
		'2|two' 'lines|5|10|30|gres:gpu:t4=2|' >dump.txt
	import job gpus profile name | same '1|1|1:10|a|b' '2|2|1:20|two?lines'
	sw-import --from sacct dump.txt | sw-sim --gpus 4 - >/dev/null
	tr '|' '\037' <dump.txt | gzip | sw-import --from sacct | columns job gpus | same '1|1' '2|2'
}

@test "typed and untyped GPUs count once, and other resources not at all" {
	dump '1|u|COMPLETED|0|0|9|1|gres/gpu=2' '2|u|COMPLETED|0|0|9|1|gres/gpu:a=2' \
		'3|u|COMPLETED|0|0|9|1|gres/gpu:a=2,gres/gpu=2,gres/gpumem=80G,gres/gpuutil=99' \
		'4|u|COMPLETED|0|0|9|1|gres/gpu:a=2,gres/gpu:b=1,gres/gpu=3'
	import gpus types | same '2|' '2|a' '2|a' '3|'
}

@test "every form of a limit, and dates in the zone of TZ" {
	for limit in 90 2:41 1:00:00 1-02:02:50 UNLIMITED Partition_Limit; do
		echo "$((++n))|u|CANCELLED by 7002|2026-03-29T01:30:00|2026-03-29T01:30:00|2026-03-29T03:30:00|$limit|gres/gpu=1"
	done >rows
	dump "$(cat rows)"
	TZ=CET-1CEST,M3.5.0,M10.5.0/3 import limit_s profile outcome |
		same {5400,161,3600,93770,,}'|1:3600|cancelled'
}

@test "User is preferred to UID, whichever comes first" {
	printf '%s\n' 'JobID|UID|User|Submit|Start|End|AllocTRES' '1|1000|ana|10|20|80|gres/gpu=1' >dump.txt
	sw-import --from sacct dump.txt | columns job user | same '1|ana'
}

@test "dumps that overlap count a run once, and an id that is used again is another job" {
	dump '1|u|RUNNING|0|5|Unknown|1|gres/gpu=1' '2|u|REQUEUED|0|0|10|1|gres/gpu=1' "$HEADER" \
		'2|u|TIMEOUT|10|30|50|1|gres/gpu=1' '2|u|REQUEUED|0|0|10|1|gres/gpu=1' \
		'1|u|COMPLETED|0|5|25|1|gres/gpu=1' '1|u|FAILED|900|900|901|1|gres/gpu=1'
	import job profile outcome real_jct_s | same '1|1:20|done|25' '2|1:30|failed|50' '1@8|1:1|failed|1'
}

@test "a row that accounting never closed is skipped" {
	HEADER='JobID|State|Submit|Start|End|ElapsedRaw|Timelimit|AllocTRES'
	dump '1|RUNNING|0|0|Unknown|9460000|02:00:00|gres/gpu=4' '2|RUNNING|0|0|Unknown|9460000|UNLIMITED|gres/gpu=4' \
		'3|RUNNING|9000000|9000000|Unknown|7500|02:00:00|gres/gpu=4' '4|TIMEOUT|9000000|9000000|9200000|200000|1|gres/gpu=4'
	import job submit | same '3|0' '4|0'
	has 'skipped 2 of 4 rows (first at line 2): accounting never closed it' said
}

@test "a delimiter may have several characters" {
	for delimiter in '|#' '||' ';;' '<|>'; do
		dump '1|a#b|COMPLETED|0|0|3600|90|cpu=1,gres/gpu=1'
		sed -i "s/|/$delimiter/g" dump.txt
		import job user gpus profile | same '1|a#b|1|1:3600'
	done
}

@test "odd rows are counted and the first is named, but a damaged file is refused" {
	HEADER='JobID|JobName|Partition|Constraints|User|State|Submit|Start|End|AllocTRES'
	dump '1|train|gpu|a100|h100|u|COMPLETED|0|0|9|gres/gpu=1' '2|train|gpu||u|COMPLETED|0|0|9|gres/gpu=1' \
		'3|train|gpu||u|COMPLETED|0|Tuesday|9|gres/gpu=1' '4|train|gpu||u|COMPLETED|0|0|9|gres/gpu=2'
	import job gpus | same '2|1' '4|2'
	grep -q 'skipped 2 of 4 rows (first at line 2): it cannot be read (dump.txt:2: 11 fields' said
	gzip <dump.txt | head -c -9 >cut.gz
	refuses cut.gz sw-import --from sacct cut.gz
}

@test "a dump that cannot be read says why, and what to run" {
	dump '2|u|COMPLETED|0|0|9'
	refuses 'dump.txt:2: 6 fields, where the header has 8' sw-import --from sacct dump.txt
	dump '1|u|COMPLETED|0|Tuesday|9|1|gres/gpu=1'
	refuses 'dump.txt:2: Start: "Tuesday"' sw-import --from sacct dump.txt
	dump '1|u|COMPLETED|0|0|9|1|cpu=4'
	refuses 'AccountingStorageTRES' sw-import --from sacct dump.txt
	printf '%s\n' '{' '  "jobs": []' '}' >dump.txt
	refuses 'this is JSON, as from sacct --json; make the dump with sacct -a -D -P' sw-import --from sacct dump.txt
	printf '%s\n' 'JobID    JobName' '-------- -------' >dump.txt
	refuses 'expected the output of sacct -a -D -P' sw-import --from sacct dump.txt
}

# Ana holds the 4 GPUs for 10 hours. Ben's 10 minutes, sent an hour in, really started 30 s after.
history() {
	dump '1|ana|COMPLETED|1000|1000|37000|10:00:00|gres/gpu=4' \
		'2|ben "b" $(x)|COMPLETED|4600|37030|37630|10:00|gres/gpu=4'
}

@test "sw-compare gives what happened, the error of the simulated Slurm, and who gains and loses" {
	history
	sw-compare --restart 30 dump.txt 'out dir' >table.tsv
	cmp table.tsv 'out dir/summary.tsv'
	# Without preemption ben starts when ana ends. With it he starts at once, since a round begins
	# then, and ana loses his 600 s and one restart.
	columns run restart_s median_wait_s p95_wait_s restarts p95_error_s users_gain losers <table.tsv |
		grep -v 25% | same 'real||0|32430|0|||' 'slurm||0|32400|0|-30||' \
		'shockwave-0%|30|0|32400|0||0|' 'shockwave-100%|30|0|630|1||1|ana' 'advisory|30|0|32400|0||0|'
	columns user run p95_wait_s verdict <'out dir/users.tsv' | grep 100% |
		same 'ana|shockwave-100%|630|loses' 'ben "b" $(x)|shockwave-100%|0|gains'
	head -c 4 'out dir/verdict.pdf' | has PDF
	head -c 4 'out dir/users.png' | has PNG
	head -c 4 'out dir/compare.png' | has PNG
}

@test "sw-compare shows no policy a true run time" {
	# Two histories differ only in how long job 7 ran. Until it ends, every run is the same.
	for run_s in 20000 90000; do
		dump "7|ana|COMPLETED|0|0|$run_s|2-0|gres/gpu=2" \
			"$(for j in {10..29}; do echo "$j|u$((j % 3))|COMPLETED|$((j * 20))|900|$((900 + j * 37))|60|gres/gpu=$((1 + j % 4))"; done)"
		sw-compare --gpus 4 --plot no dump.txt out >/dev/null
		columns run job finish <out/runs.tsv | awk -F '|' '$3 < 20000' >"early$run_s"
	done
	[ "$(grep -c 100% early20000)" -ge 10 ]
	diff early20000 early90000
}

@test "sw-compare sizes the cluster by type, takes no usage from the tree, and leaves out what cannot fit" {
	dump '1|ana|COMPLETED|0|0|50|1|gres/gpu:a=3' '2|ana|COMPLETED|0|20|60|1|gres/gpu:a=2' \
		'3|ana|COMPLETED|0|60|70|1|gres/gpu:a=4' '4|ben|COMPLETED|0|0|9|1|gres/gpu:b=1'
	sw-compare --plot no --sshare "$ROOT/examples/slurm/sshare.txt" - out <dump.txt | columns jobs | uniq | same 4
	columns gpus type <out/sim-cluster.tsv | same '4|a' '1|a' '1|b'
	head -1 out/sim-accounts.tsv | has -v usage
	sw-compare --plot no --gpus 3 dump.txt out 2>said | columns jobs | uniq | same 3
	grep -q '1 of 4 jobs' said
}

@test "sw-compare refuses bad input and bad values before it writes anything" {
	history
	run -2 sw-compare --restart soon dump.txt out
	[[ $output == "sw-compare: --restart: "* ]]
	refuses 'missing.txt' sw-compare missing.txt out
	tsv 'node|gpus' 'n|1' >small.tsv
	refuses 'no job fits the cluster' sw-compare --cluster small.tsv dump.txt out
	tsv 'node|gpus' 'n|many' >bad.tsv
	refuses 'bad.tsv:2: gpus' sw-compare --cluster bad.tsv dump.txt out
	[ -z "$(ls out 2>/dev/null)" ]
}
