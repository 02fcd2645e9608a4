#!/usr/bin/env bats
# Whatever is passed over is named on standard error, once, and the tool goes on.

load helper

setup() {
	cd "$BATS_TEST_TMPDIR" || return
	tsv 'node|gpus' 'n1|4' >cluster.tsv
	tsv 'job|submit|gpus' 'a|0|1' >jobs.tsv
}

# warnings COMMAND ...: what it says, without the tool's name. It must succeed.
warnings() {
	"$@" 2>said >out
	sed 's/^[a-z-]*: //' said
}

@test "a column that no tool knows is named, and one of the user's own is not" {
	printf 'job,submit,gpus,Time limit (min),memory,x_note,regimes\na,0,1,90,5,n,\n' >sheet.csv
	warnings sw-plan --jobs sheet.csv . | cut -d ';' -f 1 |
		same 'sheet.csv:1: '{time_limit_min,memory}': the column is ignored'
	columns job action <out | same 'a|create'
	tsv 'node|gpus|status' 'n|4|down' >cluster.tsv
	warnings sw-plan . | has '^./cluster.tsv:1: status: the column is ignored'
	printf 'job,submit,gpus,run_s,wall\na,0,1,100,500\n' >sheet.csv
	warnings sw-import --from csv sheet.csv | has '^sheet.csv:1: wall: the column is ignored'
}

@test "a file that is nearly a table of the snapshot is named" {
	touch leases.txt Epochs.tsv notes.txt
	warnings sw-plan . | cut -d ';' -f 1 | same ./{Epochs.tsv,leases.txt}': the file is ignored'
}

@test "a row that looks like a comment or a sum is read, and named" {
	tsv 'node|gpus' '#gpu1|4' >cluster.tsv
	warnings sw-plan . | same "./cluster.tsv:2: '#gpu1' is read as a row; # starts a comment only above the header"
	printf 'node,gpus\nn1,4\nn2,4\nGrand Total,8\n' >sheet.csv
	warnings sw-plan --cluster sheet.csv . | has "^sheet.csv:4: 'Grand Total' is read as a row"
}

@test "between tabs, a Total row and day numbers are named, and keep their values" {
	printf 'gpus\tnode\r\n4\tn1\r\n4\tn2\r\n8\tTotal\r\n' >sheet.tsv
	warnings sw-plan --cluster sheet.tsv . | same "sheet.tsv:4: 'Total' is read as a row, but looks like a sum of the rows above"
	tsv 'node|gpus' 'n1|4' 'total|5' >sheet.tsv
	warnings sw-plan --cluster sheet.tsv . | same
	for times in '46085.3958333333\t46086.46875' '46085.39583\t46086.46875' '46085\t46086.5\r' \
		'46085.375\t46086.5' '46085\t46087'; do
		# shellcheck disable=SC2059 # the format is the file
		printf "reservation\tplace\tstart\tend\nrepair\tn1\t$times\n" >reservations.tsv
		warnings sw-plan . | cut -d ';' -f 1 |
			same ./reservations.tsv:\ {start,end}": these are read as seconds, but look like a spreadsheet's day numbers"
	done
	tsv 'reservation|place|start|end' 'repair|n1|46085.123456|50000' >reservations.tsv
	warnings sw-plan . | same
}

@test "between tabs, whole day numbers are named in a table's only times" {
	local advice="these are read as seconds, but look like a spreadsheet's day numbers"

	tsv 'job|submit|gpus' 'a|45567|1' 'b|45569|1' >jobs.tsv
	warnings sw-plan --keep kept . | cut -d ';' -f 1 | same "./jobs.tsv: submit: $advice"
	columns job submit <kept/solve.tsv | sort | same 'a|45567' 'b|45569'
	# Seconds: written as the message advises, over 366 apart, outside the days, or beside others.
	for row in 'b|45569.000|1|' 'b|46000|1|' 'b|0|1|' 'b|45569|1|90000'; do
		tsv 'job|submit|gpus|finish' 'a|45567|1|' "$row" >jobs.tsv
		warnings sw-plan . | same
	done
	tsv 'reservation|place|start|end' 'repair|n1||45567' >reservations.tsv
	warnings sw-plan . | cut -d ';' -f 1 | same "./reservations.tsv: end: $advice"
}

@test "between tabs, a point that seems to separate thousands is named, and stays a point" {
	local advice='is read as a fraction; if it means thousands, leave out the point'

	tsv 'job|submit|gpus' 'a|0|1' 'b|600|1' 'c|1.234|1' 'd|1.200|1' >jobs.tsv
	warnings sw-plan --keep kept . | same "./jobs.tsv:5: submit: 1.200 $advice"
	columns job submit <kept/solve.tsv | has -x 'd|1.200'
	tsv 'job|submit|gpus|limit_s' 'a|0|1|14.400' 'b|0|1|7.200' >jobs.tsv
	warnings sw-plan . | same "./jobs.tsv:2: limit_s: 14.400 $advice"
	for other in 7.234 7.5 7200; do
		tsv 'job|submit|gpus|limit_s' 'a|0|1|14.400' "b|0|1|$other" >jobs.tsv
		warnings sw-plan . | same
	done
}

@test "a sweep's decimal comma or row of totals is named, and a list is not" {
	local advice='is passed on as it is, but looks like'

	sw-init --local --gpus 1 state >/dev/null
	printf 'name;lr\na;2,5\nb;0,25\n' >each.csv
	warnings sw-submit --dir state --each each.csv -- echo '{lr}' |
		same "each.csv:2: '2,5' $advice a number with a comma"
	tsv 'name|lr' 'a|1' 'b|0,001' >each.tsv
	warnings sw-submit --dir state --each each.tsv -- echo '{lr}' |
		same "each.tsv:3: '0,001' $advice a number with a comma"
	tsv 'name|lr' 'a|0,1' 'b|64,32' 'Total|3' >each.tsv
	warnings sw-submit --dir state --each each.tsv -- echo '{lr}' |
		same "each.tsv:4: 'Total' is read as a row, but looks like a sum of the rows above"
}

@test "a catalog, a queue, a tree and a cluster to compare get their warnings too, once" {
	local slurm=$ROOT/examples/slurm

	tsv 'model|sizes|colour' 'm|60:1|red' >catalog.tsv
	warnings sw-gen --catalog catalog.tsv | cut -d ';' -f 1 | same 'catalog.tsv:1: colour: the column is ignored'
	tsv 'job|user|qos|submit|gpus|limit_s' '1|ben|normal|0|1|7.200' >queue.tsv
	warnings sw-prio --config "$slurm/slurm.conf" --sshare "$slurm/sshare.txt" --qos "$slurm/qos.txt" --now 9 queue.tsv |
		cut -d ';' -f 1 | same 'queue.tsv:2: limit_s: 7.200 is read as a fraction'
	tsv 'account|shares' 'a|1' 'b|2' 'Total|3' >accounts.tsv
	warnings sw-share --accounts accounts.tsv |
		same "accounts.tsv:4: 'Total' is read as a row, but looks like a sum of the rows above"
	tsv 'node|gpus' 'n1|8' 'n2|8' 'Total|16' >cluster.tsv
	warnings sw-compare --plot no --repeats 2 --cluster cluster.tsv "$slurm/sacct.txt" compared | matching cluster.tsv |
		same "cluster.tsv:4: 'Total' is read as a row, but looks like a sum of the rows above"
}

@test "two types that differ only in case are named" {
	tsv 'node|gpus|type' 'n1|4|a100' 'n2|4|A100' 'n3|4|A100' >cluster.tsv
	warnings sw-plan . | same "./cluster.tsv:3: type: 'A100' and 'a100' are two types, since case matters"
}

@test "a date without a zone is named where local time is not UTC" {
	tsv 'job|submit|gpus' 'a|2026-01-04 10:00|1' 'b|2026-12-04 10:00|1' >jobs.tsv
	TZ=UTC0 warnings sw-plan . | same
	# London's time is UTC on both days, but not in between.
	TZ=GMT0BST,M3.5.0/1,M10.5.0 warnings sw-plan . | has '^./jobs.tsv: submit: a date without a zone is read as UTC'
	tsv 'job|submit|gpus' 'a|2026-07-04 10:00+02:00|1' >jobs.tsv
	TZ=CET-1 warnings sw-plan . | same
	TZ=CET-1 warnings sw-plan --now '2026-07-05 10:00' . | has '^2026-07-05 10:00: a date without a zone'
}

@test "only a snapshot of format 1 may have a column that is nearly one of the newer ones" {
	for column in afer feature speed quota; do
		tsv "job|submit|gpus|$column" 'a|0|1|b' >jobs.tsv
		rm -f settings.tsv
		refuses "jobs.tsv:1: $column: should this be" sw-plan .
		tsv 'key|value' 'format|1' >settings.tsv
		warnings sw-plan . | has "^./jobs.tsv:1: $column: the column is ignored"
	done
	tsv 'job|submit|gpus|wieght' 'a|0|1|2' >jobs.tsv
	refuses "should this be 'weight'" sw-plan .
}

@test "text after gzip data is named, and a second member is read" {
	{ gzip <jobs.tsv; tsv 'b|0|1' | gzip; tsv 'c|0|1'; } >more.gz
	warnings sw-plan --jobs more.gz . | same 'more.gz: what follows the end of the gzip data is ignored'
	columns job <out | same a b
}

@test "a C1 control character does not reach the terminal" {
	tsv 'job|submit|gpus' $'c\xc2\x9b31m|0|1' >jobs.tsv
	sw-plan --show . | has '^c??31m '
}

@test "a log with a block of rows for each metric gives each epoch once" {
	printf 'key,step,timestamp\n' >metrics.csv
	printf 'loss,%s\n' 0,1000000 1,1060000 2,1121000 >>metrics.csv
	printf 'acc,%s\n' 0,1000004 1,1060004 2,1121004 >>metrics.csv
	sw-import --from log --batch 32 --map epoch=step,clock=timestamp:ms metrics.csv |
		columns epoch seconds | same '1|60' '2|60' '3|61'
}

@test "running out of memory names the file and the line reached" {
	# The sanitizers reserve terabytes of address space, and cannot run under a limit on it.
	(ulimit -v 100000 && sw-plan --version) >/dev/null 2>&1 || skip 'this build needs more address space'
	{ cat jobs.tsv; seq 400000 | sed 's/$/\t0\t1/'; } >many.tsv
	run -1 bash -c 'ulimit -v 100000 && sw-plan --jobs many.tsv .'
	[[ $output =~ many.tsv:[0-9]+:\ out\ of\ memory ]]
}

@test "a million jobs plan in 1 GB" {
	(ulimit -v 100000 && sw-plan --version) >/dev/null 2>&1 || skip 'this build needs more address space'
	tsv 'node|gpus' 'n|2' >cluster.tsv
	# Each job is shorter than the one before, so the last two start.
	awk 'BEGIN { print "job\tsubmit\tgpus\tuser\tepochs\tprofile"
		for (i = 1; i <= 1e6; i++) print "j" i "\t0\t1\tu" i % 50 "\t1\t32:" 2e6 - i }' >jobs.tsv
	bash -c 'ulimit -v 976562 && sw-plan --guard no .' | columns job | sort | same j1000000 j999999
}

@test "a later stage's column is named in a table of jobs, unless that has been down the pipe" {
	tsv 'job|submit|gpus|width' 'a|0|1|2' >jobs.tsv
	for tool in 'sw-plan --keep kept .' 'sw-why . a'; do
		# shellcheck disable=SC2086 # several words
		warnings $tool | cut -d ';' -f 1 | same './jobs.tsv:1: width: the column is ignored'
	done
	warnings sw-plan --jobs kept/place.tsv . | same
}

@test "an account or a type that a job misspells is named" {
	tsv account small >accounts.tsv
	tsv 'node|gpus|type' 'n1|4|k80' 'n2|4|v100' >cluster.tsv
	tsv 'job|submit|gpus|account|speeds|profile|regimes' 'a|0|1|smal|k80:0.2,V100:1,p100:1|1:60|1:1' >jobs.tsv
	for tool in 'sw-plan .' 'sw-sim --cluster cluster.tsv --accounts ./accounts.tsv ./jobs.tsv'; do
		# shellcheck disable=SC2086 # several words
		warnings $tool | same "./jobs.tsv:2: "{"account: 'smal' is not in ./accounts.tsv, and counts as '*'","speeds: 'V100' is ignored; the cluster has 'v100'"}
	done
}

@test "a column of a run that sw-report does not know is named" {
	tsv 'job|submit|gpus|finish|alone_s|cluster_gpus|foo' 'a|0|1|9|9|1|x' >run.tsv
	warnings sw-report run.tsv | cut -d ';' -f 1 | same 'run.tsv:1: foo: the column is ignored'
}
