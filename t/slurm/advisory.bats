#!/usr/bin/env bats
# Setting up, the levels report and advisory, and undo.

load ../helper
load lab
load cluster

setup_file() {
	cluster_up
}

teardown_file() {
	lab_down
}

# Each takes all the a100s, so they run one by one. Slurm would start the longest first.
contest() {
	local minutes

	full=$(submit alice --gpus a100:8 -t 5)
	running "$full"
	queued=()
	for minutes in 400 100 25 6; do
		# shellcheck disable=SC2016 # the job expands it
		queued+=("$(as bob sbatch --parsable --gpus a100:8 -t $minutes "$@" \
			--wrap 'echo $SLURM_JOB_ID >>started')")
	done
}

start_order() {
	end_job "$full"
	eventually 120 queue_is_empty
	cat started
}

planned_order() {
	zcat state/latest/decisions.tsv.gz | columns rank job status | sort -n |
		awk -F '|' -v full="$full" '$3 == "active" && $2 != full { print $2 }'
}

priorities() {
	lab sprio -h -o '%i %S %N' | sort -n
}

@test "sw-init says what to change, and refuses a level that cannot work" {
	init
	grep -q 'sw-round --act' line
	grep -q 'advice: a preempted job has only 30 s .* set KillWait=60' advice
	grep -q 'advice: .* set JobFileAppend=1' advice
	[ "$(grep -c Operator advice)" = 0 ]

	refuses "needed: levels advisory and preempt need an Operator's rights: sacctmgr modify user bob" \
		as bob sw-init --slurm bobs -- --level advisory
	[ ! -e bobs ]
	as bob sw-init --slurm bobs
	as bob sw-round --act bobs

	cp state/executor.tsv before
	refuses "no partition with GPUs named 'lnog'" as planner sw-exec-slurm set state --partition lnog
	refuses "no account named 'boi'" as planner sw-exec-slurm set state --account ml,boi
	refuses "state" as bob sw-exec-slurm set state --site-factor 5
	says "set site-factor to" as planner sw-exec-slurm check state --site-factor 100
	diff before state/executor.tsv
}

@test "level report changes nothing, and sw-why gives Slurm's reason and estimate" {
	init
	contest --comment 'sw: epoks=90'
	estimated() { ! job_is "${queued[3]}" StartTime N/A; }
	eventually 60 estimated
	eventually 60 job_is "${queued[3]}" Reason Priority
	priorities >before
	round
	priorities | diff before -
	[ ! -e state/exec/changes.tsv ]

	as bob sw-why state "${queued[3]}" >why
	grep -q "Slurm's reason: Priority" why
	grep -q "level report" why
	grep -q "'epoks' is none of the keys preempt,epochs" why
	grep -q "start: *expected $(job_field "${queued[3]}" StartTime | tr T ' ' | cut -c 1-16)" why
	eventually 90 healthy
	start_order | same "${queued[@]}"
}

@test "level advisory starts jobs in the planned order, and the history reports on it" {
	init --level advisory --site-factor 50000
	round
	contest
	round
	planned_order >planned
	sort -n planned | same "${queued[@]}"
	run -1 same "${queued[@]}" <planned
	priorities | awk '$2 < 0 || $2 > 50000' | same
	as bob sw-why state "${queued[0]}" | has 'level advisory'
	start_order | diff planned -

	round
	sw-report --history state --by user | columns level user jobs unfinished predicted |
		grep advisory | same 'advisory|alice|1|0|0' 'advisory|bob|4|0|4'
	sw-report --history state --by job >each
	for job in "${queued[@]}"; do
		lab env SLURM_TIME_FORMAT=%s sacct -nPX -j "$job" -o Start,Eligible | tr '|' ' ' >told
		read -r start eligible <told
		rows "$job" start wait_s <each | same "$start|$((start - eligible))"
	done
}

@test "undo restores every value, whatever has become of the job" {
	init --level advisory
	contest
	array=$(submit carol --gpus a100:8 --array 1-3)
	parts=$(as carol sbatch --parsable --gpus a100:4 : --gpus a100:4 --wrap true)
	niced=$(submit carol --gpus a100:8 --nice=40)
	fixed=$(submit carol --gpus a100:8)
	starter=$(submit alice --gpus a100:8 -t 1)
	lab scontrol update JobId="$fixed" Priority=2
	lab scontrol update JobId="${queued[0]}" SiteFactor=77
	lab scontrol update JobId="${queued[1]}" SiteFactor=-5
	# The planner leaves a job alone until sprio shows its factor.
	eventually 60 lab sh -c "sprio -h -o %i | grep -qw $array"
	round
	for job in "${queued[@]}" "$niced" "$starter" "${array}_2" "$parts+1"; do
		holds "$(site_factor "$(job_field "$job" JobID | tail -1)") > 1000"
	done
	round
	as bob scontrol hold "${queued[2]}"
	lab scontrol update JobId="${queued[3]}" SiteFactor=12
	lab scontrol update JobId="$starter" Nice=-2000000
	end_job "$full"
	running "$starter"

	as planner sw-exec-slurm undo state >undone
	columns result <undone | sort -u | same 'done'
	columns job <state/exec/changes.tsv | same
	job_is "${queued[2]}" Reason JobHeldUser
	job_is "$fixed" PriorityLong 2
	round
	as bob sw-why state "$niced" | has 'level advisory, but paused'

	# Only a waiting job shows its factor.
	lab scontrol update PartitionName=gpu State=down
	lab scontrol release "${queued[2]}"
	lab scontrol requeue "$starter"
	eventually 60 job_is "$starter" State PENDING
	# A job that starts again in the second of its requeue fails, and would leave its GPUs to others.
	lab scontrol update JobId="$starter" StartTime=now+2
	eligible() { [ "$(lab env SLURM_TIME_FORMAT=%s squeue -h -j "$starter" -O EligibleTime:)" -lt "$(date +%s)" ]; }
	eventually 60 eligible
	lab scontrol update PartitionName=gpu State=up
	running "$(submit alice --gpus 1 -p debug -t 1)"
	priorities | awk '$2 != 0 { print $1, $2 }' |
		same "${queued[0]} 77" "${queued[1]} -5" "${queued[3]} 12"
	priorities | has -x "$niced 0 40"
	priorities | has "^${queued[2]} 0"
}

@test "a raised job is marked, in no text of another's, until its factor is taken back" {
	init --level advisory
	contest
	as bob scontrol update JobId="${queued[2]}" Comment='grant 7'
	round
	job_field "${queued[3]}" Comment | same raised-by-shockwave
	job_field "${queued[2]}" Comment | same 'grant 7'
	job_field "$full" Comment | same '(null)'
	rows "${queued[3]}" event <state/steering.tsv | same ordered raised

	# Root is an Administrator.
	as planner sw-exec-slurm undo state
	lab sw-init --round 5 --slurm roots -- --level advisory
	lab sw-round --act roots
	job_field "${queued[2]}" admin_comment | same raised-by-shockwave
	lab sw-exec-slurm undo roots
	lab squeue -h -O admin_comment:40,comment:40 | matching shockwave | same
	job_field "${queued[2]}" Comment | same 'grant 7'
}

@test "a limit to an account or a partition leaves other jobs their place" {
	init --level advisory --account ml
	contest
	other=$(submit carol --gpus a100:8 -t 1)
	lab scontrol update JobId="$other" Nice=-20000
	long=$(submit bob --gpus a100:8 -t 1 -p long)
	round
	site_factor "$other" | same 0
	lab squeue -h -t pending -S -Q -o %i | diff <(echo "$other"; planned_order | grep -vx "$other") -
	as carol sw-why state "$other" | has 'leaves this partition or account to Slurm'

	as planner sw-exec-slurm set state --account ALL --partition long
	round
	priorities | awk -v long="$long" '$2 != 0 && $1 != long' | same
}

@test "a job that the plan cannot place keeps the first place that Slurm gave it" {
	init --level advisory
	contest
	wide=$(submit carol --gpus 14)
	round
	lab squeue -h -t pending -S -Q -o %i | sed -n 1,1p | same "$wide"
	rows "$wide" unmodelled <state/latest/jobs.tsv | same 'it needs GPUs of several types'
}

@test "old event files are removed, but only from the planner's own folder" {
	init
	running "$(submit alice --gpus 1 | tee id)"
	as planner mkdir -m 1777 scratch
	as alice touch -d '2 days ago' {state/events,scratch}/{999999,notes,"$(<id)"}
	round
	ls state/events >left
	same "$(<id)" notes <left
	as planner sw-exec-slurm set state --events "$PWD/scratch"
	round
	[ -e scratch/999999 ]
}

@test "root may set and undo, and does so as the owner" {
	init --level report
	lab sw-exec-slurm set state --level advisory
	contest
	round
	holds "$(site_factor "${queued[3]}") > 1000"
	refuses "only its owner" as bob sw-exec-slurm undo state
	lab sw-exec-slurm undo state | columns result | sort -u | same 'done'
	site_factor "${queued[3]}" | tr -d ' ' | same 0
	[ -e state/paused ]
	find state ! -uid "$(lab id -u planner)" | same
}

@test "while Slurm is down a round fails, and afterwards rounds go on" {
	init --level advisory --call-timeout 2
	contest
	round
	lab_controller stop
	refuses "no answer in 2 s" round
	says "the last round failed" as bob sw-status state
	lab_controller start
	as planner sw-exec-slurm set state --call-timeout 60
	round
	as planner sw-exec-slurm undo state
	priorities | awk '{ print $2 }' | same 0 0 0 0
}

@test "names and comments change nothing" {
	init --level advisory
	contest --comment 'sw: epochs=3'
	table() {
		round
		columns job submit gpus user account limit_s preemptible held epochs types \
			<state/latest/jobs.tsv | grep -E "^(${queued[0]}|${queued[1]}|${queued[2]}|${queued[3]})\|"
		planned_order
	}
	table >plain
	for job in "${queued[@]}"; do
		as bob scontrol update JobId="$job" JobName="$HOSTILE" Comment=$'sw: epochs=3\n'"$HOSTILE"
	done
	says 'touch pwned' job_field "${queued[0]}" Name
	says 'touch pwned' job_field "${queued[0]}" Comment
	table | diff plain -
	as bob scontrol update JobId="${queued[0]}" Comment="sw: epochs=3 $HOSTILE"
	table | diff plain -
	as bob sw-why state "${queued[0]}" | has "'a|b' is not KEY=VALUE"
	start_order | diff <(tail -4 plain) -
	round
	rows "${queued[0]}" outcome <state/archive.tsv | same 'done'
	find "$LAB" -name pwned | same
}

@test "a round over 1,000 waiting jobs makes as few calls as one over ten" {
	init --level advisory
	flood 10
	counted_round
	mv calls few
	lab scancel -u alice
	flood 100
	submit carol --gpus 2 --array 1-900
	counted_round
	columns job finish <state/latest/jobs.tsv | grep -c '|$' >count
	holds "$(<count) >= 1000"
	diff few calls
	holds "$(wc -l <calls) <= 23"
	priorities | awk '$2 > 0' | wc -l | same 100
}
