#!/usr/bin/env bats
# A swap starts its job, and takes nothing from another class. site.bash describes the cluster.

load ../helper
load lab
load cluster
load site

setup_file() {
	site_up
}

teardown_file() {
	lab_down
}

# willing OPTION ...: a long job that opts in, and has run for long enough to be preempted.
willing() {
	victim=$(submit alice -t 5-0 --comment 'sw: preempt=yes' "$@")
	running "$victim"
	sleep 3
}

# refused JOB WHY: the round stops nobody for it.
refused() {
	round
	rows "$1" action detail <state/latest/results.tsv | sed '/^priority/d' | same "create|$2"
	job_is "$victim" RestartCnt 0
}

@test "the job starts though Slurm counts its victim's size anew after the requeue" {
	init --level preempt
	willing --gpus a100:8
	job=$(submit alice -t 5 --gres gpu:a100:4)
	round
	results "$job" | same 'create|done'
	job_is "$victim" State PENDING
	as alice sw-why state "$job" >why
	grep -q 'reason: *it runs on' why
	run -1 grep "Slurm's reason" why
}

@test "a victim does not take the node that is held for a job of a higher class" {
	init --level preempt
	ending=$(submit bob --gres gpu:a100:4 -w node2 -t 30)
	running "$ending" "$(submit bob --gres gpu:a100:4 -w node1 -t 30)"
	willing --gres gpu:4 -x node4
	paid=$(submit bob -q paid -N 2 --gres gpu:a100:4 -t 60)
	end_job "$ending"
	job=$(submit carol -t 5 --gres gpu:v100:4)
	round
	results "$job" | same 'create|done'
	results "$victim" | same 'lapse|done' 'readmit|done'
	lab squeue -h -t pending -S -Q -o %i | same "$paid" "$victim"
}

@test "a swap does not pass a job of a higher class that wants no GPUs" {
	init --level preempt
	willing --gres gpu:v100:4
	cores=$(submit bob -p cpu -w node3 -c 16 -q paid -t 600)
	job=$(submit carol -t 5 --gres gpu:v100:4)
	refused "$job" 'a job of another class is ahead of it for those GPUs'
	lab scancel "$cores" "$job" "$victim"
	eventually 60 queue_is_empty

	willing --gres gpu:a100:4 -C nvlink
	submit bob -p gpu-short -c 16 -t 60
	job=$(submit carol -t 5 --gres gpu:a100:4 -C nvlink)
	refused "$job" 'a job of another class is ahead of it for those GPUs'
}

@test "nobody is stopped for a job that the plan does not model" {
	init --level preempt
	willing --gres gpu:v100:4
	refused "$(submit carol -t 5 --gres gpu:v100:4 --nice=20000)" 'a Nice changes its place in the queue'
}
