#!/usr/bin/env bats
# sw-study.

load helper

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

# trace 'JOB|SUBMIT|GPUS|SECONDS' ...: jobs that declare their length.
trace() {
	{
		echo 'job|submit|gpus|profile|regimes|epochs'
		printf '%s\n' "$@" | sed -E 's/([0-9]+)$/1:\1|1:1|1/'
	} | tr '|' '\t' >'my trace.tsv'
}

study() {
	sw-study --trace 'my trace.tsv' --clock events --restart 0 "$@" 2>verdict
}

@test "a trace's point is the mean of the real run and of jittered ones, with their range" {
	sw-gen --count 20 --gangs 1:1 >trace.tsv
	sw-study --trace - --gpus 4 --vary round=60,300 --seeds 2 --parallel 3 <trace.tsv >study.tsv
	sw-study --trace trace.tsv --vary gpus=4 --vary round=60,300 --seeds 2 --parallel 1 |
		columns x avg_jct_s | diff - <(columns x avg_jct_s <study.tsv)
	for options in '' '--jitter 120 --seed 2'; do
		# shellcheck disable=SC2086 # a list of words
		sw-sim --gpus 4 --round 300 $options trace.tsv | sw-report | columns avg_jct_s
	done | sort -n | xargs >both
	read -r low high <both
	columns study x avg_jct_s avg_jct_low_s avg_jct_high_s <study.tsv | sed -n 's/^round|300|//p' >row
	near "$(cut -d '|' -f 1 row)" "($low + $high) / 2" 1e-5
	near "$(cut -d '|' -f 2 row)" "$low" 1e-5
	near "$(cut -d '|' -f 3 row)" "$high" 1e-5
}

@test "the fewest GPUs for a target are found, and a cluster that drops a job is not enough" {
	# None waits on 7 GPUs. On 2 none waits either, as only the last job fits.
	trace 'a|0|3|9000' 'b|1000|4|9000' 'c|50000|1|100'
	study --target max_wait_s=5m --seeds 2 --plots plots >study.tsv
	columns x chosen <study.tsv | grep yes | same '7|yes'
	has '^shockwave: it takes 7 GPUs to keep max_wait_s to 5m00s' verdict
	[ -s plots/gpus.png ]
	study --target max_wait_s=300 --vary gpus=2,4,8,16 --vary policy=fifo | columns run x meets chosen |
		same 'fifo|2|none|no' 'fifo|4|none|no' 'fifo|8|all|yes' 'fifo|16|all|no'
	study --target avg_jct_s=1 --seeds 1 | columns chosen | sort -u | same no
	has 'no size that was tried' verdict
}

@test "a gain on the first part is checked on the rest" {
	# Shortest first helps where a short job comes behind a long one, and not otherwise.
	trace 'a|0|1|9000' 'b|1000|1|500' 'c|20000|1|500' 'd|21000|1|9000'
	study --gpus 1 --vary policy=fifo,srpt --holdout 0.5 | columns x part jobs chosen |
		same 'fifo|first|2|no' 'fifo|rest|2|no' 'srpt|first|2|yes' 'srpt|rest|2|yes'
	has 'the gain does not carry over\.$' verdict
	trace 'a|0|1|9000' 'b|1000|1|500' 'c|20000|1|9000' 'd|21000|1|500'
	study --gpus 1 --vary policy=fifo,srpt --holdout 0.5 >/dev/null
	has 'the gain carries over\.$' verdict
	trace 'a|0|1|500' 'b|1000|1|500' 'c|20000|1|9000' 'd|21000|1|9000'
	study --target max_wait_s=10 --vary gpus=1,2 --holdout 0.5 >/dev/null
	has '^On the rest, that size gives .*: that does not carry over' verdict
}

@test "an option must be able to affect some run, and a flat study says so" {
	trace 'a|0|1|500'
	run -2 study --gpus 1 --vary k=1,5
	has -e '--k cannot affect any of these runs' verdict
	run -2 study --gpus 1 --vary policy=fifo,srpt --filter 0.5
	run -2 study --gpus 1 --vary round=60,soon
	run -2 study --gpus 1 --vary round=60,120 --schedule schedule.tsv
	run -2 study --target wait=1
	run -2 sw-study --vary round=60,120
	study --gpus 1 --vary policy=fifo,themis --filter 0.5 | columns run | same fifo themis
	has 'Every value gives the same result' verdict
}

@test "values stay text, a failure is told once, and a terminal shows progress" {
	trace 'a|0|1|500'
	# shellcheck disable=SC2016 # it is meant not to expand
	name='$(touch x) *|\n.tsv'
	tsv 'node|gpus' 'n|1' | tee "$name" >b.tsv
	study --vary "cluster=$name,b.tsv" | columns x | same "$name" b.tsv
	run -1 study --vary cluster=b.tsv,c.tsv
	same 'sw-sim: c.tsv: No such file or directory' <verdict
	script -qec "sw-study --trace 'my trace.tsv' --vary gpus=1,2 >/dev/null" /dev/null </dev/null |
		has '10 of 10 simulations'
}
