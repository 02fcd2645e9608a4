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

@test "a rank may save, with its loader and a new group, after another has exited" {
	box 2
	cat >job.py <<-'END'
		import sys, time, torch, torch.distributed as dist, shockwave
		shockwave.listen()
		dist.init_process_group("gloo")
		rank = dist.get_rank()
		for _ in torch.utils.data.DataLoader(range(10000), num_workers=1):
		    open(f"ready.{rank}", "w").close()
		    time.sleep(0.05)
		    if shockwave.signalled.is_set():
		        time.sleep(0.5)
		        dist.barrier(dist.new_group())
		        for _ in range(20 * (rank == 0)):
		            time.sleep(0.1)
		        open(f"saved.{rank}", "w").close()
		        sys.exit(shockwave.STOPPED)
	END
	job=$(sw-submit --gpus 2 --signal USR1 --grace 200 -- torchrun --nproc_per_node 2 job.py)
	round
	for rank in 0 1; do soon test -e ready.$rank; done
	sw-job cancel "$job"
	rounds_until archived "$job"
	sw-job log "$job"
	ls saved.0 saved.1
}

@test "the Hugging Face Trainer with two ranks survives preemption" {
	survives 2 --signal USR1 -- torchrun --nproc_per_node 2 "$BATS_TEST_DIRNAME/transformers_job.py"
}
