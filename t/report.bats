#!/usr/bin/env bats
# sw-report.

load helper

# One GPU. Shared equally, a (100 s) would end at 200 and b (300 s) at 400.
two_jobs() {
	tsv 'job|submit|gpus|finish|alone_s|starts|user|run|cluster_gpus|round_s' \
		"a|0|1|$2|100|1|ann|$1|1|100" "b|0|1|$3|300|2|bob|$1|1|100"
}

@test "the measures of a run, worked by hand" {
	two_jobs sjf 100 500 | sw-report >report.tsv
	columns makespan_s bound_s avg_jct_s p99_jct_s avg_wait_s utilization starts_per_job restarts \
		<report.tsv | same '500|400|300|500|100|0.8|1.5|1'
	# b: 500 / (300 x 2); 500 / (300 x 1.2), as a was there for one round of five; 500 / 400.
	columns worst_rho_static worst_rho_avg worst_rho_share unfair_static unfair_avg unfair_share \
		<report.tsv | same '0.833333|1.388889|1.25|0|0.5|0.5'
}

@test "runs stand side by side, also by user and by job" {
	two_jobs sjf 100 400 >sjf.tsv
	two_jobs ljf 400 300 >ljf.tsv
	sw-report sjf.tsv ljf.tsv | columns run avg_jct_s | same 'sjf|250' 'ljf|350'
	sw-report --by user sjf.tsv ljf.tsv | columns run user worst_rho_share |
		same 'sjf|ann|0.5' 'sjf|bob|1' 'ljf|ann|2' 'ljf|bob|0.75'
	sw-report --by job ljf.tsv | columns job rho_static rho_share | same 'a|2|2' 'b|0.5|0.75'
}

@test "the longest wait, the slowdown, the wait of wide jobs and the split, worked by hand" {
	tsv 'job|submit|gpus|finish|alone_s|held_s|gang_gpu_s|split_gpu_s|cluster_gpus' \
		'tiny|0|1|5|1|0|0|0|8' 'short|0|1|502|2|0|0|0|8' 'two|0|2|400|100|100|200|0|8' \
		'eight|0|8|200|100|0|800|250|8' >run.tsv
	# Slowdowns: 1 at least, 502 / 10, (400 - 100) / 100 and 2. The wide jobs wait 200 and 100.
	sw-report run.tsv | columns max_wait_s bounded_slowdown wide_wait_s split | same '500|14.05|150|0.25'
	two_jobs sjf 100 500 | sw-report | columns split | same ''
}

@test "a job with no finish is counted and left out" {
	two_jobs run 100 '' | sw-report | columns jobs unfinished avg_jct_s | same '2|1|100'
}

@test "a finish before the submission is refused with its line" {
	tsv 'job|submit|gpus|finish|alone_s|cluster_gpus' 'a|50|1|40|10|1' >run.tsv
	refuses "run.tsv:2: finish: 40 is before submit" sw-report run.tsv
}

@test "the forecast error is the summed absolute error over the summed true time" {
	tsv 'job|remaining_s|true_s' 'a|150|100' 'b|150|200' >forecasts.tsv
	sw-report --forecasts forecasts.tsv | same forecast_error 0.333333
	run -2 sw-report --forecasts forecasts.tsv --by user
}

@test "--mean-over averages the repeats of each row, and skips empty cells" {
	tsv 'policy|x|seed|wait_s|gap' 'b|1|1|10|' 'a|1|1|1|0.5' 'b|1|2|15|' 'a|1|2|2|' 'a|2|1|7|1' >seeds.tsv
	sw-report --mean-over seed seeds.tsv | tr '\t' '|' |
		same 'policy|x|wait_s|gap' 'b|1|12.5|' 'a|1|1.5|0.5' 'a|2|7|1'
	refuses repeat sw-report --mean-over repeat seeds.tsv
	refuses 'no column after it' sw-report --mean-over gap seeds.tsv
	tsv 'seed|wait_s' '1|long' >bad.tsv
	refuses "bad.tsv:2: wait_s: 'long' is not a number" sw-report --mean-over seed bad.tsv
}

@test "a resized job's GPU time goes by the widths that it had" {
	# Alone, a job of an hour on 2 GPUs takes all 8, which double its speed.
	tsv 'job|submit|gpus|profile|regimes|epochs|scaling' 'a|0|2|1:3600|1:1|1|2:1,8:2' |
		sw-sim --gpus 8 --restart 0 | sw-report | columns gpu_hours utilization bound_s makespan_s |
		same '4|1|1800|1800'
	tsv 'job|submit|gpus|profile|regimes|epochs|scaling' {a,b,c,d}'|0|8|1:3600|1:1|1|1:0.5,8:1' |
		sw-sim --gpus 8 | sw-report | columns utilization bound_s makespan_s >measures
	IFS='|' read -r utilization bound makespan <measures
	holds "$utilization <= 1 && $bound <= $makespan"
}

@test "a name that a spreadsheet would run stays text" {
	tsv 'job|submit|gpus|finish|alone_s|cluster_gpus|user|run' '=1+1|0|1|9|9|1|@a|-2' \
		'"=b"|0|1|9|9|1|-c|-2' >run.tsv
	sw-report --by user run.tsv | columns run user | same "-2|'-c" "-2|'@a"
	sw-report --by job run.tsv | sw-report --by job | columns job | same "'=1+1" "'\"=b\""
}
