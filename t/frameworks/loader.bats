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
