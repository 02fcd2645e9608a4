#!/usr/bin/env bats
# The real torchrun, with the options that people give it.

load frameworks

# A worker that takes $1 seconds to save after its signal.
worker() {
	cat >worker.sh <<-'END'
		trap 'sleep $1; touch saved.$SW_JOB.$RANK; exit 75' TERM USR1
		echo $MASTER_PORT >ready.$SW_JOB.$RANK
		while :; do sleep 0.1; done
	END
}

@test "two jobs share the machine, and each worker has its grace, even beyond 30 s" {
	box 4
	worker
	term=$(sw-submit --gpus 2 --grace 100 -- torchrun --nproc_per_node 2 --no-python sh worker.sh 32)
	usr1=$(sw-submit --gpus 2 --signal USR1 -- torchrun --nproc_per_node 2 --no-python sh worker.sh 1)
	round
	for name in ready.{"$term","$usr1"}.{0,1}; do soon test -s "$name"; done
	[ "$(sort -u ready.* | wc -l)" = 2 ]
	sw-submit --cancel "$term" "$usr1"
	round
	soon ended "$usr1"
	soon ended "$term"
	ls saved.{"$term","$usr1"}.{0,1}
}

@test "the Hugging Face Trainer with two ranks survives preemption, though USR1 kills torchrun" {
	survives 2 --signal USR1 -- torchrun --nproc_per_node 2 "$BATS_TEST_DIRNAME/transformers_job.py"
}
