#!/usr/bin/env bats
# The stop signal, among the workers of the real DataLoader.

load frameworks

@test "a trainer saves while its workers live, however they and it were started" {
	box 4
	cat >job.py <<-'END'
		import sys, time, torch, shockwave
		how = sys.argv[1]
		if how != "deaf":
		    shockwave.listen()  # The workers that import this file do so too.
		if __name__ == "__main__":
		    loader = torch.utils.data.DataLoader(range(10000), num_workers=1,
		                                         multiprocessing_context=how.replace("deaf", "fork"))
		    steps_to_save = 10
		    for _ in loader:
		        open(how + ".ready", "w").close()
		        time.sleep(0.1)
		        steps_to_save -= shockwave.signalled.is_set()
		        if steps_to_save == 0:
		            print("saved")
		            sys.exit(shockwave.STOPPED)
	END
	prefix=$(dirname "$(dirname "$(command -v python)")")
	jobs=("$(sw-submit --grace 200 -- micromamba run -p "$prefix" python job.py fork)"
		"$(sw-submit --grace 200 -- bash -c 'python job.py spawn | tee copy')"
		"$(sw-submit --grace 200 --signal USR1 -- python job.py forkserver)")
	deaf=$(sw-submit --grace 200 -- python job.py deaf)
	round
	for how in fork spawn forkserver deaf; do soon test -e $how.ready; done
	sw-job cancel "${jobs[@]}" "$deaf"
	rounds_until archived "${jobs[@]}" "$deaf"
	for job in "${jobs[@]}"; do sw-job log "$job" | tee /dev/stderr | has -x saved; done
	sw-job log "$deaf" | matching -e 'killed after' -e RuntimeError | same
}

# signal_all FILE COMMAND ...: once the file is there, TERM goes to every process, as in Slurm.
signal_all() {
	local pid status=0

	SLURM_JOB_ID=7 setsid "${@:2}" >out 2>&1 3>&- &
	pid=$!
	soon test -e "$1"
	kill -TERM -- "-$pid"
	soon gone "$pid" || kill -KILL -- "-$pid"
	wait "$pid" || status=$?
	matching RuntimeError out | same
	[ "$status" = 75 ]
}

@test "under Slurm, which signals the workers too, a trainer saves and exits" {
	cat >job.py <<-'END'
		import sys, time, torch, shockwave
		if __name__ == "__main__":
		    shockwave.listen()
		    loader = torch.utils.data.DataLoader(range(10000), num_workers=1, persistent_workers=True,
		                                         multiprocessing_context=sys.argv[1])
		    steps_to_save = 10
		    for _ in loader:
		        open(sys.argv[1], "w").close()
		        time.sleep(0.1)
		        steps_to_save -= shockwave.signalled.is_set()
		        if steps_to_save == 0:
		            sys.exit(shockwave.STOPPED)
	END
	for how in fork forkserver; do signal_all $how python job.py $how; done
	PACE=1 signal_all steps python "$BATS_TEST_DIRNAME/lightning_job.py" 2
	[ -s 7.ckpt ]
	SLURM_JOB_ID=7 PACE=0 timeout -s KILL 300 python "$BATS_TEST_DIRNAME/lightning_job.py" 2
	seq 40 | diff - steps
}
