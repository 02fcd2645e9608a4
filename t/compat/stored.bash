# shellcheck shell=bash
# What store.sh shares with the tests of the files that it stored.

# substitute OLD NEW FOLDER: in each file below the folder.
substitute() {
	matching -rlZF -- "$1" "$3" | xargs -0 -r sed -i "s|$1|$2|g"
}

# each_release COMMAND: runs it with each release's folder of t/compat as its argument, in a new
# folder that has the release's files.
each_release() {
	local archive release

	for archive in "$ROOT"/t/compat/*/files.tar.gz; do
		release=${archive%/*}
		echo "release ${release##*/}"
		mkdir "$BATS_TEST_TMPDIR/${release##*/}"
		cd "$BATS_TEST_TMPDIR/${release##*/}" || return
		tar -x -p --no-same-owner -f "$archive"
		substitute @HERE@ "$(pwd -P)" .
		substitute @UID@ "$(id -u)" .
		substitute @GID@ "$(id -g)" .
		"$1" "$release"
	done
}

# slurm_up: a new Slurm, in which job 1 takes every GPU, and jobs 2 and 3 wait.
# Job 2 has a SiteFactor of 7 from the admin.
slurm_up() {
	local minutes

	lab_up SchedulerParameters=batch_sched_delay=0,sched_interval=1
	lab sacctmgr -i add account ml >/dev/null
	lab sacctmgr -i add user alice account=ml >/dev/null
	lab sacctmgr -i add user planner account=ml AdminLevel=Operator >/dev/null
	eventually 60 lab sh -c 'scontrol show assoc_mgr users=planner | grep -q =Operator'
	eventually 60 lab sh -c 'scontrol show assoc_mgr users=alice | grep -q DefAccount=ml'
	lab_as alice sbatch -Q --gpus 14 -t 600 --wrap 'sleep 3600'
	eventually 120 lab sh -c 'squeue -h -t running | grep -q .'
	for minutes in 400 6; do
		lab_as alice sbatch -Q --gpus 8 -t $minutes --wrap true
	done
	lab scontrol update job 2 SiteFactor=7
}
