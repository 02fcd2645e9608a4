#!/usr/bin/env bats
# sw-capture, run by an ordinary user.

load ../helper
load lab
load cluster

setup_file() {
	cluster_up
}

teardown_file() {
	lab_down
}

capture() {
	as bob sw-capture "$@" snap
}

@test "every way to ask for GPUs is counted, and the snapshot can be planned" {
	a=$(submit alice --gres gpu:a100:3 -N 2 -t 90)
	running "$a"
	b=$(submit bob --gpus v100:5)
	running "$b"
	c=$(submit carol --gpus-per-task 2 -n 2 -p long -t 1-0)
	d=$(submit carol --gpus 3 -p debug -t 5)
	e=$(submit carol --hold)
	capture
	rows "$a" gpus user account types partition limit_s preemptible held <snap/jobs.tsv |
		same '6|alice|ml|a100|gpu|5400|no|no'
	rows "$b" gpus types <snap/jobs.tsv | same '5|v100'
	rows "$c" gpus account types partition limit_s held <snap/jobs.tsv |
		same '4|bio|a100|long|86400|no'
	rows "$d" gpus types <snap/jobs.tsv | same '3|v100'
	rows "$e" gpus <snap/jobs.tsv | same
	rows "$a" state place <snap/leases.tsv |
		same 'running|node1:0,node2:0,node1:1,node2:1,node1:2,node2:2'
	# Slurm splits the five unevenly, in a way that only sinfo tells.
	lab sinfo -h -N -p debug -O GresUsed: | cut -d : -f 3 | cut -c 1 >used
	rows "$b" place <snap/leases.tsv | tr , '\n' | cut -d : -f 1 | sort | uniq -c |
		awk '{ print $1 }' | diff used -
	columns node gpus type state <snap/cluster.tsv | sort |
		same 'node1|4|a100|up' 'node2|4|a100|up' 'node3|4|v100|up' 'node4|2|v100|up'
	columns account user shares <snap/accounts.tsv | grep -e '^bio' | same 'bio||1' 'bio|carol|1'
	sw-plan snap | columns job action | same "$a|extend" "$b|extend"
	capture --fair-share no
	[ ! -e snap/accounts.tsv ]
}

@test "a job that Slurm will not start gets no GPUs and accrues no wait" {
	lab sacctmgr -i add qos single MaxJobsPerUser=1
	lab sacctmgr -i modify user carol set qos+=single
	eventually 60 as carol sbatch --test-only -q single --wrap true
	first=$(submit carol --gpus 1 -q single)
	running "$first"
	limited=$(submit carol --gpus 1 -q single)
	held=$(submit alice --gpus 1 --hold)
	later=$(submit alice --gpus 1 --begin now+1hour)
	dependent=$(submit alice --gpus 1 -d "afterok:$first")
	long=$(submit alice --gpus 1 -p debug -t 60)
	eventually 60 job_is "$limited" Reason QOSMaxJobsPerUserLimit
	eventually 60 job_is "$long" Reason PartitionTimeLimit
	sleep 2
	capture
	sw-plan --keep stages snap | columns job action | same "$first|extend"
	for job in "$limited" "$held" "$later" "$dependent" "$long"; do
		cat stages/*estimate* | rows "$job" status age_s | same 'held|0'
	done
	rows "$limited" qos slurm_reason <snap/jobs.tsv | same 'single|QOSMaxJobsPerUserLimit'

	as alice scontrol release "$held"
	running "$held"
	capture
	IFS='|' read -r submit held_s start < <(rows "$held" submit held_s start <snap/jobs.tsv)
	holds "$held_s >= 2 && $submit + $held_s <= $start"
}

@test "the tasks of an array keep their names, and tasks over its limit are held" {
	full=$(submit alice --gpus a100:8)
	running "$full"
	array=$(submit bob --gpus a100:1 --array 1-7:2%2)
	tasks_are() {
		capture
		sw-plan --keep stages snap >/dev/null
		cat stages/*estimate* | columns job status | grep "^${array}_" | same "${array}_1|active" \
			"${array}_3|active" "${array}_5|held" "${array}_7|held"
	}
	eventually 60 tasks_are
	end_job "$full"
	running "${array}_1" "${array}_3"
	tasks_are
	rows "${array}_3" state <snap/leases.tsv | same running
}

@test "a requeued job keeps its submission, its first start and the time it has run" {
	job=$(submit alice --gpus 1 -t 10)
	running "$job"
	sleep 3
	capture
	rows "$job" submit start <snap/jobs.tsv >first
	lab scontrol requeue "$job"
	eventually 120 job_is "$job" State PENDING
	eventually 60 lab sh -c "sacct -XD -j $job | grep -q REQUEUED"
	served=$(lab sacct -nPXD -j "$job" -o State,ElapsedRaw | sed -n 's/^REQUEUED|//p')
	holds "$served >= 3"
	capture
	rows "$job" submit start <snap/jobs.tsv | diff first -
	rows "$job" state served_s starts <snap/leases.tsv | same "suspended|$served|1"
	lab scontrol update JobId="$job" StartTime=now+2
	running "$job"
	capture
	rows "$job" state served_s starts <snap/leases.tsv | same "running|$served|2"
	rows "$job" limit_s <snap/jobs.tsv | same $((600 + served))
	end_job "$job"
	capture
	rows "$job" submit start <snap/jobs.tsv | diff first -
	rows "$job" outcome <snap/jobs.tsv | same 'done'
}

@test "a drained node, and variables that filter Slurm's output" {
	job=$(submit alice --gpus 1 -w node4)
	running "$job"
	lab scontrol update NodeName=node4 State=drain Reason=$'bad|gpu\nxid 79'
	as bob env SQUEUE_USERS=carol SQUEUE_PARTITION=long SINFO_PARTITION=long \
		SLURM_TIME_FORMAT=relative sw-capture snap
	lab scontrol update NodeName=node4 State=resume
	columns node state <snap/cluster.tsv | grep node4 | same 'node4|drain'
	rows "$job" place <snap/leases.tsv | same node4:0
}

@test "the page's example runs" {
	running "$(submit alice --gpus 2)"
	sed -n 's/\\e/\\/g; s/^% //p' "$ROOT/man/sw-capture.1" >example
	as bob sh -e example
	columns preemptible <if/jobs.tsv | sort -u | same yes
}

@test "a folder that holds something else is left alone" {
	as bob mkdir snap
	echo mine >snap/jobs.tsv
	refuses "neither empty nor an earlier capture" capture
	same mine <snap/jobs.tsv
}

@test "a capture that would be partial is an error, and the last one is kept" {
	job=$(submit alice --gpus 1)
	running "$job"
	capture
	cp -R snap before

	echo PrivateData=jobs >>"$LAB/etc/slurmdbd.conf"
	lab sacctmgr -i reconfigure
	refuses "slurmdbd: PrivateData=jobs hides other users' jobs" capture

	lab_controller stop
	refuses "scontrol: no answer in 1 s" capture --call-timeout 1
	echo PrivateData=jobs MinJobAge=2 | tr ' ' '\n' >>"$LAB/etc/slurm.conf"
	lab_controller start
	refuses "PrivateData=jobs hides other users' jobs" capture
	diff -r before snap
	as planner sw-capture whole
	rows "$job" user <whole/jobs.tsv | same alice
}

@test "a job that the controller has forgotten comes from sacct" {
	job=$(as alice sbatch --parsable --gpus 2 --comment 'sw: model=a|b' --wrap 'sleep 2; exit 3')
	forgotten() {
		! lab squeue -h --states all -o %i | has -x "$job"
	}
	eventually 180 forgotten
	as planner sw-capture snap
	run_s=$(lab sacct -nPX -j "$job" -o ElapsedRaw)
	rows "$job" gpus outcome run_s model <snap/jobs.tsv | same "2|failed|$run_s|a|b"
}

@test "a cluster without GPU accounting or multifactor priority can be reported on, and no more" {
	lab_controller stop
	sed -i '/^AccountingStorageTRES/d; /^Priority/d; /^PrivateData/d; /TRESBilling/d; s/ \\$//' \
		"$LAB/etc/slurm.conf"
	printf '%s\n' PriorityType=priority/basic JobRequeue=0 KillWait=0 >>"$LAB/etc/slurm.conf"
	lab_controller start
	init
	grep -q 'advice: .* add gres/gpu to AccountingStorageTRES' advice
	grep -q 'advice: .* set JobRequeue=1' advice
	refuses "needed: levels advisory and preempt need SiteFactor" \
		as planner sw-exec-slurm set state --level advisory
	refuses "needed: a preempted job has only 0 s" as planner sw-exec-slurm check state --level preempt

	a=$(submit alice --gres gpu:a100:3 -N 2)
	running "$a"
	b=$(submit bob --gpus a100:5)
	round
	columns job gpus finish <state/latest/jobs.tsv | grep '|$' | same "$a|6|" "$b|5|"
}
