#!/usr/bin/env bats
# sw-slurm-lab(7) works as written: three machines, and no database.

load ../helper
load lab
load cluster

# block N: the page's Nth literal block.
block() {
	awk -v n="$1" '/^\.Ed/ { on = 0 } on; /^\.Bd/ { on = ++seen == n }' "$ROOT/man/sw-slurm-lab.7"
}

# The changes only put the three machines on one host, without GPUs.
setup_file() {
	SITE=$BATS_FILE_TMPDIR
	block 1 | sed 's/Host=node1/Host=head/; s|/var/lib/slurm/slurmctld|/run/state|
		s|/var/lib/slurm/slurmd|/run/%n|; /^NodeName/s/$/ Port=[17001-17003]/' >"$SITE/slurm.conf"
	block 2 | sed 's|/dev/nvidia|/run/gpu|' >"$SITE/gres.conf"
	lab_up SlurmdParameters=config_overrides 'SlurmdPidFile=/run/%n.pid'
}

teardown_file() {
	lab_down
}

@test "the page's cluster runs jobs in the plan's order, and any user can report on it" {
	full=$(submit alice --gpus 12 -t 5)
	running "$full"
	long=$(submit bob --gpus 12 -t 600)
	short=$(submit carol --gpus 12 -t 6)
	block 3 | sed "s/^# //; s|/srv/sw|$PWD/state|; s/^runuser -u slurm --/setpriv --reuid slurm --regid slurm --clear-groups/" >commands
	lab sh -e commands
	lab sw-status --prometheus state | has '^shockwave_jobs{state="running"} 1$'
	end_job "$full"
	running "$short"
	job_is "$long" State PENDING

	as bob sw-init --slurm bobs
	as bob sw-round --act bobs
	rows "$full" outcome <bobs/latest/jobs.tsv | same 'done'
	as bob sw-why bobs "$long" | has 'level report'
}
