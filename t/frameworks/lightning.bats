#!/usr/bin/env bats
# examples/shockwave_lightning.py, in the real Lightning.

load frameworks

@test "Lightning has the same samples and weights wherever it is stopped, in each of two folds" {
	python "$BATS_TEST_DIRNAME/same_result.py" lightning plain accumulate early steps generator \
		stream again workers
}

@test "so it has with persistent workers, which carry their random numbers from epoch to epoch" {
	python "$BATS_TEST_DIRNAME/same_result.py" lightning persistent{+plain,+stream,+again,+short}
}

@test "it survives preemption with two ranks of its own, and a loader's persistent workers" {
	survives 2 -- python "$BATS_TEST_DIRNAME/lightning_job.py" 2
}

# shellcheck disable=SC2154 # submit sets the variable
@test "it saves on USR1 in its first epoch, whose workers are older than its handler" {
	box 2
	submit a "PACE=1 python '$BATS_TEST_DIRNAME/lightning_job.py' 2" --gpus 2 --signal USR1 --grace 200
	round
	soon test -s steps
	sw-job cancel "$a"
	rounds_until archived "$a"
	sw-job log "$a" | matching -e 'killed after' -e RuntimeError -e crashed | same
	[ -s "$a.ckpt" ]
	holds "$(wc -l <steps) < 10"
}
