#!/usr/bin/env bats
# sw-import.
# shellcheck disable=SC2154 # run sets stderr

load helper

RECIPES=$ROOT/examples/import

# imports OPTION ...: standard input becomes `out`, and the remarks `said`.
imports() {
	sw-import "$@" >out 2>said
}

lines() {
	printf '%s\n' "$@"
}

@test "SWF: times start at 0, unknowns are empty, and skipped rows are explained" {
	imports --from swf <<-'END'
		; Computer: none
		7 160 5 60  4 -1 -1 4 90 -1 1  3  2  9 -1 -1 -1 -1
		5 100 0 30 -1 -1 -1 2 -1 -1 5 -1 -1 -1 -1 -1 -1 -1
		8 170 0  0  1 -1 -1 1 -1 -1 1 -1 -1 -1 -1 -1 -1 -1
		7 160 5 20  4 -1 -1 4 90 -1 2  3  2  9 -1 -1 -1 -1
	END
	columns job submit gpus user account model limit_s outcome profile regimes <out |
		same '5|0|2|||||cancelled|1:30|1:1' '7|60|4|3|2|9|90|done|1:60|1:1'
	same 'sw-import: stdin: skipped 1 of 4 rows (first at line 4): the run time is 0 or unknown' \
		'sw-import: stdin: skipped 1 of 4 rows (first at line 5): a part of a job that another line gives whole' <said
	refuses 'stdin:1: the line has 3 fields' sw-import --from swf <<<'1 2 3'
}

@test "a policy sees a job's run time only with --reveal" {
	lines submit,gpus,run_s 0,1,5000 0,1,700 >in.csv
	sw-import --from csv in.csv | sw-sim --gpus 2 --record hidden >/dev/null
	run -1 grep -rE '5000|700' hidden
	sw-import --from csv --reveal in.csv | sw-sim --gpus 2 --record shown >/dev/null
	sw-predict --jobs shown/jobs.tsv shown/epochs.tsv | columns total_s | same 5000 700
}

@test "any CSV: columns are mapped, with units, dates and decimal commas" {
	imports --from csv --preemptible no --map job=name,submit=queued,gpus=cards,run_s=hours:h \
		"$RECIPES/bookings.csv"
	columns job user submit gpus profile preemptible <out | same 'segmenter|ana|0|4|1:23400|no' \
		'sweep-1|ben|600|2|1:4500|no' 'sweep-2|ben|600|2|1:5400|no' \
		'notebook|dev|2700|1|1:1800|no' 'translator|chi|5400|8|1:10800|no'
	same <said
}

@test "any CSV: two ends give the run time, and odd jobs are adjusted or skipped" {
	lines job,submit,start,finish,gpus a,10,20,50,0.5 a,11,20,25,1 b,12,0,99,1 c,13,NA,NA,1 d,14,20,30,0 |
		imports --from csv
	columns job submit gpus profile <out | same 'a|0|1|1:30' 'a@3|1|1|1:5'
	grep -q 'skipped 2 of 5 rows (first at line 4): the run time' said
	grep -q 'skipped 1 of 5 rows (first at line 6): the job has no GPUs' said
	grep -q 'a part of a GPU is rounded up' said
}

@test "a spreadsheet's day numbers are not taken for seconds" {
	lines submit,gpus,run_s 46083.375,1,60 46083.3819444444,1,60 >in.csv
	refuses 'unit in --map, as :d' sw-import --from csv in.csv
	sw-import --from csv --map submit=submit:d in.csv | columns submit | same 0 600
}

@test "a column that is missing names the option, and no usable row is an error" {
	lines submit,num_gpus,run_s 0,1,0 >in.csv
	refuses 'name it with --map gpus=num_gpus' sw-import --from csv in.csv
	refuses "should 'num_gpus' be 'numgpus'?" sw-import --from csv --map gpus=numgpus in.csv
	refuses 'no row is a job' sw-import --from csv --map gpus=num_gpus in.csv
}

@test "options that would be ignored or make no sense are bad usage" {
	for options in '' '--from swf --map a=b' '--from keras --reveal' '--from csv --batch 2' '--from gavel' \
		'--from csv --map cards=n' '--from csv --map gpus=n:ms' '--from csv --map gpus=a,gpus=b'; do
		# shellcheck disable=SC2086 # a list of words
		run -2 sw-import $options </dev/null
	done
}

@test "Philly, in both of its layouts" {
	lines timestamp,duration,num_gpus,gpu_time,cluster '2017-10-09 07:00:10,66.0,2,132.0,0e4a51' \
		'2017-10-08 07:00:00,5.0,1,5.0,11cb48' '' | imports --from philly
	columns job submit gpus account profile <out | same 'j0002|0|1|11cb48|1:5' 'j0001|86410|2|0e4a51|1:66'
	jq -r -f "$RECIPES/philly.jq" <<-'END' | imports --from csv
		[{"jobid": "a", "user": "u", "vc": "v", "status": "Killed", "submitted_time": "2017-10-07 01:00:00",
		  "attempts": [
		    {"start_time": "2017-10-07 01:01:00", "end_time": "2017-10-07 01:02:00", "detail": []},
		    {"start_time": "2017-10-07 01:03:00", "end_time": "2017-10-07 01:03:30",
		     "detail": [{"ip": "m1", "gpus": ["gpu0", "gpu1"]}, {"ip": "m2", "gpus": ["gpu0"]}]},
		    {"start_time": "2017-10-07 01:04:00", "end_time": "None", "detail": []}]},
		 {"jobid": "b", "user": "u", "vc": "v", "status": "Pass", "submitted_time": "2017-10-07 02:00:00",
		  "attempts": []}]
	END
	columns job gpus account outcome profile <out | same 'a|3|v|cancelled|1:90'
}

@test "Helios, in both of its layouts, without the limit that copies the run time" {
	lines job_id,user,vc,gpu_num,cpu_num,node_num,state,submit_time,start_time,end_time,duration,queue \
		'1,u,v,8,32,1,COMPLETED,2020-06-09 18:41:01,2020-06-09 18:41:01,2020-06-09 18:42:01,60,0' \
		'2,u,v,0,4,1,FAILED,2020-06-09 18:41:11,2020-06-09 18:41:11,2020-06-09 18:41:12,1,0' |
		imports --from helios
	columns job gpus user account outcome profile <out | same '1|8|u|v|done|1:60'
	lines '# a note' job_id,user,tenant,submit_time,num_chips,duration_s,walltime_limit_s,final_status \
		1,u,v,5000000,4,24.0,24.0,CANCELED 2,u,v,7500000,1,3.0,3.0,TIMEOUT | imports --from helios
	tr '\t' '|' <out | same 'job|submit|gpus|user|account|profile|regimes|outcome' \
		'1|0|4|u|v|1:24|1:1|cancelled' '2|2.5|1|u|v|1:3|1:1|failed'
}

# An epoch of ResNet-18 is 50,000 samples, so these take 10, 5 and 2.5 seconds.
rates() {
	jq -r -f "$RECIPES/throughputs.jq" >rates.tsv <<-'END'
		{"v100": {"('ResNet-18 (batch size 64)', 1)": {"null": 78.125, "('A3C', 1)": [1, 2]},
		          "('ResNet-18 (batch size 128)', 1)": {"null": 78.125},
		          "('ResNet-18 (batch size 256)', 1)": {"null": 78.125},
		          "('A3C', 1)": {"null": 4}, "('A3C', 2)": {"null": 0}}}
	END
}

@test "Gavel: steps and throughputs give the run time" {
	rates
	tsv 'ResNet-18 (batch size 64)|run|dir|-n|1|3125|1|2|-1|100' 'A3C|run|dir|-n|0|1000|1|1|-1|130.5' \
		'A3C|run|dir|-n|0|1000|2|1|-1|140' | imports --from gavel --throughputs rates.tsv
	columns submit model weight profile regimes <out | same '0|ResNet-18|2|64:10|64:4' '30.5|A3C||1:250|1:1'
	grep -q 'skipped 1 of 3 rows (first at line 3): there is no throughput' said
	echo '{"v100": {}}' >rates.json
	refuses 'this is JSON' sw-import --from gavel --throughputs rates.json </dev/null
}

@test "Shockwave: each mode changes the batch size as its authors' simulator does" {
	rates
	for mode in static accordion gns; do
		tsv "ResNet-18 (batch size 64)|run|dir|-n|1|$((782 * 170))|1|$mode|1|-1|9|0"
	done | imports --from shockwave --reveal --throughputs rates.tsv
	columns mode epochs profile regimes <out | same 'static|170|64:10|64:170' \
		'accordion|170|64:10,256:2.5|64:52,256:98,64:10,256:10' \
		'gns|170|64:10,128:5,256:2.5|64:11,128:20,256:138,64:1'
}

@test "a log without times names the option that supplies them" {
	lines epoch,loss 0,0.9 1,0.8 >training.log
	refuses 'the log has no times' sw-import --from keras training.log
	[[ $stderr == *--epoch-time* ]]
	imports --from keras --epoch-time 1:30 --batch 32 training.log
	tr '\t' '|' <out | same 'job|epoch|batch|seconds' 'training|1|32|90' 'training|2|32|90'
}

@test "Lightning: an epoch's rows are merged, and the test after the last is left out" {
	lines loss,epoch,step,test_acc 1,0,49, 1,0,99, ,,99, 1,1,149, 1,1,199, ,2,200,0.9 |
		imports --from lightning --job net --epoch-time 7
	columns job epoch seconds <out | same 'net|1|7' 'net|2|7'
	grep -q 'skipped 1 of 6 rows (first at line 7): the last epoch is unfinished, or a test' said
}

@test "timm: a repeated header is no row, and a resumed run goes back" {
	printf '%s\r\n' epoch,train_loss 0,1 1,1 epoch,train_loss 1,1 2,1 | imports --from timm --epoch-time 1
	columns epoch <out | same 1 2 3
	lines epoch,train_loss 0,1 1,1 2,1 epoch,train_loss 1,1 | imports --from timm --epoch-time 1
	columns epoch <out | same 1 2 3 2
}

@test "Ultralytics: elapsed time may start again, and epochs count from 0 or 1" {
	imports --from ultralytics "$RECIPES/results.csv"
	columns epoch seconds <out | same '1|64.2' '2|60.9' '3|61.2' '4|63.5' '5|60.9'
	lines '   epoch,   train/box_loss' '       0,   1.5' '       1,   1.4' |
		imports --from ultralytics --epoch-time 2
	columns epoch <out | same 1 2
}

@test "TensorBoard: an epoch lasts from one wall time to the next" {
	lines 'Wall time,Step,Value' 1600000000.5,0,1 1600000010.5,1,1 1600000022,2,1 1600000042,4,1 |
		imports --from tensorboard
	columns epoch seconds <out | same '1|10' '2|10' '3|11.5' '5|10'
}

@test "any log: several jobs, batch sizes and step times, by mapping" {
	lines run,ep,bs,ms b,1,8,500 a,1,32,1000 a,1,32,2000 a,2,64,1500 a,3,,250 |
		imports --from log --map job=run,epoch=ep,batch=bs,step_s=ms:ms
	columns job epoch batch seconds <out | same 'a|1|32|3' 'a|2|64|1.5' 'a|3|64|0.25' 'b|1|8|0.5'
	lines epoch,seconds 5,2 | imports --from log --first-epoch 0
	columns epoch <out | same 6
	lines epoch,t 0.5,4 1.0,10 1.5,15 2.0,21 2.5,25 | imports --from log --map elapsed=t
	columns epoch seconds <out | same '1|10' '2|11'
}

@test "Hugging Face: the recipe's epochs feed a forecast" {
	echo '{"epoch": 3.0, "train_batch_size": 16, "log_history": [{"epoch": 0.5}, {"train_runtime": 60}]}' |
		jq -r -f "$RECIPES/huggingface.jq" | imports --from log --job bert
	columns epoch batch seconds <out | same '1|16|20' '2|16|20' '3|16|20'
	tsv 'job|submit|gpus|epochs' 'bert|0|1|10' >jobs.tsv
	sw-predict --jobs jobs.tsv out | columns remaining_s | same 140
}

@test "--from table writes the plain form, and leaves the user's own cells alone" {
	lines 'Jobs' 'Job;Submit;GPUs;Limit (s);x_Cost' 'a;1970-01-02;2;1:00:00;1,5' | imports --from table
	tr '\t' '|' <out | same 'job|submit|gpus|limit_s|x_Cost' 'a|86400|2|3600|1,5'
	lines 'run;utilization;avg_jct_s;priority_class;partition;note' 'a;0,75;1,500;-1;1,2;1,5' 'b;1;2,5;0;;no' |
		imports --from table
	sed 1d out | tr '\t' '|' | same 'a|0.75|1.500|-1|1,2|1,5' 'b|1|2.5|0||no'
	for table in "$ROOT"/examples/snapshot/*.tsv "$ROOT"/examples/*.tsv; do
		sw-import --from table "$table" | diff <(grep -v '^#' "$table") -
	done
	refuses 'stdin:3: gpus' sw-import --from table < <(lines job,gpus a,1 b,many)
}

@test "a full disk is an error" {
	run -1 bash -c "sw-import --from ultralytics '$RECIPES/results.csv' >/dev/full"
	[[ $output == *'cannot write'* ]]
}

@test "CSV: Slurm's ways to say no limit give none, and a job stays unpreemptible" {
	{
		echo job,submit,run_s,gpus,minutes,preemptible
		lines 4294967295 4294967294 4.29497E+09 18446744073709551615 UNLIMITED Partition_Limit |
			awk '{ print "j" NR ",0,9,1," $0 "," }'
		echo last,1,9,1,60,no
	} | imports --from csv --map limit_s=minutes:min
	columns limit_s preemptible <out | uniq -c | xargs | same '6 |yes 1 3600|no'
}

@test "SWF: a line of names and further fields are passed over" {
	for between in ' ' ','; do
		lines 'JobID Submit Wait Run Procs and so on' \
			'1 1000 5 600 2 -1 -1 2 3600 -1 1 3 1 1 -1 1 -1 -1 {4,4} day 1:ppn=2' \
			'2 1200 0 900 1 -1 -1 1 2147483647 -1 1 4 1 1 -1 1 -1 -1 {7}' | tr ' ' "$between" |
			imports --from swf
		columns job submit gpus limit_s profile <out | same '1|0|2|3600|1:600' '2|200|1||1:900'
	done
	refuses 'has only headings' sw-import --from swf <<<'no jobs here'
}

@test "dates across a change of the clocks are named, and right with --zone" {
	# In Paris, that night had no hour from 2 to 3.
	lines submit,start,finish,gpus '2026-03-28 12:00,2026-03-29 01:00,2026-03-29 04:00,1' \
		'2026-03-29 12:00,2026-03-29 12:00,2026-03-29 13:00,1' >jobs.csv
	imports --from csv jobs.csv
	has 'submit: the dates have no zone.*give --zone' said
	imports --from csv --zone Europe/Paris jobs.csv
	columns submit profile <out | same '0|1:7200' '82800|1:3600'
	same <said
	lines submit,run_s,gpus '2026-10-25 02:30,9,1' | imports --from csv --zone Europe/Paris
	has '2026-10-25 02:30: the clocks changed in that hour' said
	run -2 sw-import --from csv --zone Europe jobs.csv
}

@test "a last epoch with fewer steps or fewer rows than the others is left out" {
	for rows in 21 23 24; do
		seq $rows | awk 'BEGIN { print "epoch,iter,inner,took" }
			{ print int(($1 + 5) / 6) "," $1 "," ($1 - 1) % 6 ",10" }' >log.csv
		for steps in step=iter step=inner step=; do
			imports --from log --batch 8 --map "$steps,step_s=took" log.csv
			columns seconds <out | uniq -c | xargs | same "$((rows / 6)) 60"
		done
	done
	# Twice the batch size halves the steps of a whole epoch.
	lines epoch,step,batch_size,seconds 1,100,8,60 2,200,8,60 3,250,16,40 | imports --from log --map step=step
	columns seconds <out | same 60 60 40
}

@test "Hugging Face: the time of a resumed run goes to the epochs since then" {
	# The losses of all ten epochs add up to 14.5, and those of the last two to 2.1.
	for case in '1.45 20' '0.21 100'; do
		jq -n --argjson loss "${case% *}" '{epoch: 10, train_batch_size: 16, log_history:
			([range(1; 11) | {epoch: ., step: (. * 100), loss: (2 - . / 10)}] +
			[{epoch: 10, step: 1000, train_runtime: 200, train_loss: $loss}])}' |
			jq -r -f "$RECIPES/huggingface.jq" | imports --from log --job tune
		columns seconds <out | uniq | same "${case#* }"
	done
}
