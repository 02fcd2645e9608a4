# shellcheck shell=bash
# What the tests of sw-capture and sw-exec-slurm share. The planner is an Operator, and no more.

# cluster_up [LINE ...]: as lab_up. Alice and Bob are in the account ml, and Carol in bio.
cluster_up() {
	lab_up SchedulerParameters=batch_sched_delay=0,sched_interval=1,bf_interval=2 "$@"
	lab sacctmgr -i add account ml,bio >/dev/null
	lab sacctmgr -i add user alice,bob,planner account=ml >/dev/null
	lab sacctmgr -i add user carol account=bio >/dev/null
	lab sacctmgr -i modify user planner set AdminLevel=Operator >/dev/null
	eventually 60 lab_as carol sbatch --test-only --wrap true 2>/dev/null
	eventually 60 lab sh -c 'scontrol show assoc_mgr users=planner | grep -q =Operator'
}

# Each test has a folder that every user can reach, and leaves no job behind.
setup() {
	mkdir -m 1777 "$LAB/work/$BATS_TEST_NUMBER"
	cd "$LAB/work/$BATS_TEST_NUMBER" || return
}

teardown() {
	if [ -z "${BATS_TEST_COMPLETED:-}" ]; then
		lab squeue -o '%i %u %T %r %Q %N' | tail -30
		zcat state/latest/decisions.tsv.gz | columns job rank rho remaining_s reason | tail
		tail -n 20 why state/latest/{actions,results}.tsv 2>/dev/null || true
	fi
	lab squeue -h -o %F | sort -u | xargs -r echo >"$BATS_TEST_TMPDIR/left"
	# shellcheck disable=SC2046 # a word for each job
	[ ! -s "$BATS_TEST_TMPDIR/left" ] || lab scancel $(<"$BATS_TEST_TMPDIR/left")
	eventually 120 queue_is_empty
}

queue_is_empty() {
	[ -z "$(lab squeue -h -o %i)" ]
}

# as USER COMMAND ...: in the current folder.
as() {
	lab_as "$1" env -C "$PWD" "${@:2}"
}

# submit USER OPTION ...: a job that runs until it is cancelled, or until end_job. Prints its id.
submit() {
	# shellcheck disable=SC2016 # the job expands it
	as "$1" sbatch --parsable "${@:2}" \
		--wrap 'until [ -e "end.$SLURM_JOB_ID" ]; do sleep 0.3; done'
}

end_job() {
	touch "end.$1"
	eventually 120 job_is "$1" State COMPLETED
}

# job_field JOB FIELD: one of squeue's.
job_field() {
	lab squeue -h --states all -j "$1" -O "$2:"
}

job_is() {
	[ "$(job_field "$1" "$2")" = "$3" ]
}

# running JOB ...
running() {
	local job

	for job; do
		eventually 120 job_is "$job" State RUNNING || return
	done
}

site_factor() {
	lab sprio -h -j "$1" -o %S
}

# rows JOB COLUMN ...: those cells of the job's rows in the table on standard input.
rows() {
	columns job "${@:2}" | awk -F '|' -v job="$1" '$1 == job { sub(/^[^|]*\|/, ""); print }'
}

# init OPTION ...: makes the planner's folder, state, for rounds and jobs of a few seconds.
init() {
	as planner sw-init --round 5 --restart 0 --min-lease 0 --guard no --learn no \
		--slurm state -- "$@" >line 2>advice
}

round() {
	as planner sw-round --act state
}

# With rounds of 5 s, one that a busy disk holds up is stale by its end. So try this eventually.
healthy() {
	round && as bob sw-status state
}

# results JOB: what the last round did to it, as ACTION|RESULT, but for its priority.
results() {
	rows "$1" action result <state/latest/results.tsv | sed '/^priority/d'
}

# says TEXT COMMAND ...: its output has this text.
says() {
	local output

	output=$("${@:2}" 2>&1) || true
	[[ $output == *"$1"* ]] || { echo "said: $output"; return 1; }
}

# flood COUNT: so many jobs, of three users and of different sizes, behind one that fills the cluster.
flood() {
	local user

	running "$(submit alice --gpus 14 -t 600)"
	for user in alice bob carol; do
		# shellcheck disable=SC2016 # the inner shell expands them
		as "$user" bash -c 'for ((i = $2; i < $1; i += 3)); do
			sbatch -Q --gpus $((1 << i % 4)) -t $((10 + i * 37 % 500)) --wrap true
		done' - "$1" "$(($(lab id -u "$user") - 7001))"
	done
}

# counted_round: a round in which each run of a Slurm command adds a line to the file calls.
counted_round() {
	local name

	mkdir -p counting
	for name in sacct sacctmgr scontrol sinfo sprio squeue sshare; do
		printf '#!/bin/sh\necho %s >>%s/calls\nexec /usr/bin/%s "$@"\n' \
			"$name" "$PWD" "$name" >"counting/$name"
	done
	chmod -R a+rx counting
	rm -f calls
	as planner env PATH="$PWD/counting:$LAB/bin" sw-round --act state
}

# Text that a shell, a table or a careless parser would take for something else.
# shellcheck disable=SC2016,SC2034 # it is meant as it stands, and the tests use it
HOSTILE=$'a|b\tc "d" \'e\' %j $(touch pwned) `touch pwned`; touch pwned\n1|root|RUNNING\nrequeue 1'

# reconfigure LINE ...: restarts the controller with these lines added to slurm.conf.
reconfigure() {
	lab_controller stop
	printf '%s\n' "$@" >>"$LAB/etc/slurm.conf"
	lab_controller start
}
