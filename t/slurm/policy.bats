#!/usr/bin/env bats
# The order of a site's QOS and tiers holds at every level. site.bash describes the cluster.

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

queue_order() {
	lab squeue -h -t pending -S -Q -o %i
}

priority() {
	lab squeue -h -j "$1" -o %Q
}

own_priority() {
	echo $(($(priority "$1") - $(site_factor "$1")))
}

# put_between JOB A B: a Nice puts the job halfway between Slurm's own priorities for A and B. It
# fails if Slurm has calculated them again meanwhile.
put_between() {
	local middle=$((($(own_priority "$2") + $(own_priority "$3")) / 2))

	lab scontrol update job="$1" nice=$(($(job_field "$1" Nice) + $(priority "$1") - middle))
	holds "$(own_priority "$2") > $(priority "$1") && $(priority "$1") > $(own_priority "$3")"
}

@test "check says what each level will and will not change" {
	init
	grep -q 'effect: level report changes nothing in Slurm' advice
	as planner sw-exec-slurm check state --level advisory 2>advice
	grep -q "effect: it will keep the order of the partitions' tiers: gpu-short, then gpu and cpu" advice
	grep -q 'effect: it will raise no job past one of another class .* between these: paid, then normal and capped and high, then scav' advice
	grep -q 'effect: it will stop no job' advice
	grep -q 'effect: a GPU job that it raises may overtake .* those without GPUs' advice
	as planner sw-exec-slurm set state --partition gpu
	says 'only on jobs of these partitions: gpu' as planner sw-exec-slurm check state --level advisory
	says 'these: normal and capped and high and paid, then scav' \
		as planner sw-exec-slurm check state --level preempt --same-class ALL
	refuses "no QOS named 'payd'" as planner sw-exec-slurm set state --same-class payd,normal
}

@test "the queue is reordered only within a class, also for a job that comes between rounds" {
	init --level advisory
	full=$(submit alice --gpus a100:8 -t 5)
	running "$full"
	paid=$(submit bob --gpus a100:8 -q paid -t 60)
	long=$(submit bob --gpus a100:8 -q scav -t 600)
	short=$(submit bob --gpus a100:8 -q scav -t 10)
	round
	queue_order | same "$paid" "$short" "$long"
	late=$(submit bob --gpus a100:8 -q paid -t 70)
	queue_order | tail -n 2 | same "$short" "$long"
	lab scancel "$late"
	end_job "$full"
	running "$paid"
	job_is "$short" State PENDING
}

@test "a raised job does not pass one of a higher class that wants no GPUs" {
	init --level advisory --partition gpu
	running "$(submit alice --gpus a100:8 -t 60)"
	wide=$(submit bob -N 2 --gres gpu:a100:4 -q scav -t 600)
	short=$(submit bob --gres gpu:a100:1 -q scav -t 1)
	paid=$(submit bob -c 1 -w node2 --exclusive -q paid -t 60)
	eventually 60 put_between "$paid" "$wide" "$short"
	queue_order | same "$wide" "$paid" "$short"
	round
	queue_order | tail -n 2 | same "$paid" "$short"
}

@test "nor one that waits for a dependency, a limit or a time" {
	init --level advisory
	full=$(submit alice --gpus 16 -t 60)
	running "$full"
	wide=$(submit bob -N 2 --gres gpu:a100:4 -q scav -t 600)
	short=$(submit bob --gres gpu:a100:1 -q scav -t 1)
	for wait in "-q paid -d afterany:$full" '-q capped --gpus 3' '-q paid --begin now+1hour'; do
		# shellcheck disable=SC2086 # a list of words
		higher=$(submit bob --gpus 1 -t 60 $wait)
		[[ $wait != *capped* ]] || eventually 60 job_is "$higher" Reason QOSMaxGRESPerUser
		eventually 60 put_between "$higher" "$wide" "$short"
		round
		queue_order | same "$wide" "$higher" "$short"
		lab scancel "$higher"
		round
		queue_order | same "$short" "$wide"
	done
}

# Eight GPUs on two nodes are worth about 2,300 points more than one, and normal only 500 more than scav.
@test "where the QOS is one weight among others, the order across classes stays Slurm's" {
	init --level advisory
	running "$(submit alice --gpus 16 -t 60)"
	scav=$(submit bob -N 2 --gres gpu:a100:4 -q scav -t 600)
	long=$(submit bob --gres gpu:a100:2 -t 600)
	short=$(submit bob --gres gpu:a100:1 -t 1)
	first=$(submit bob -N 2 --gres gpu:a100:4 -t 600)
	queue_order | same "$first" "$scav" "$long" "$short"
	round
	queue_order | same "$first" "$scav" "$short" "$long"
	columns job unmodelled <state/latest/jobs.tsv | grep "^\($first\|$scav\|$short\)|" |
		same "$scav|its priority is above that of a job of a higher class" \
			"$short|its priority is below that of a job of a lower class" "$first|"
}

@test "the admin can join classes" {
	init --level advisory --same-class paid,normal
	running "$(submit alice --gpus a100:8 -t 5)"
	paid=$(submit bob --gpus a100:8 -q paid -t 600)
	normal=$(submit bob --gpus a100:8 -t 10)
	scav=$(submit bob --gpus a100:8 -q scav -t 1)
	round
	queue_order | same "$normal" "$paid" "$scav"
}

@test "a job is never stopped for one that Slurm would preempt for it, nor for a lower class" {
	init --level preempt --same-class ALL
	high=$(submit alice --gres gpu:a100:4 -w node1 -q high -t 5-0 --comment 'sw: preempt=yes')
	running "$high" "$(submit alice --gres gpu:a100:4 -w node2 -q paid -t 5-0)"
	sleep 3
	# In gpu-short its tier puts it in a higher class, but Slurm would still take its GPUs back.
	for partition in gpu gpu-short; do
		scav=$(submit carol --gres gpu:a100:4 -q scav -p $partition -t 5)
		round
		lab scancel "$scav"
	done
	results "$high" | same 'lapse|skipped'
	as planner sw-exec-slurm set state --same-class NONE
	scav=$(submit carol --gres gpu:a100:4 -q scav -t 5)
	round
	columns action <state/latest/actions.tsv | sort -u | same extend
	job_is "$high" RestartCnt 0

	paid=$(submit carol --gres gpu:a100:4 -q paid -t 5)
	round
	results "$paid" | same 'create|done'
	job_is "$high" RestartCnt 1
}

@test "nor for one that is behind a job of a lower class" {
	init --level preempt
	victim=$(submit alice --gres gpu:a100:4 -w node1 -t 5-0 --comment 'sw: preempt=yes')
	running "$victim" "$(submit alice --gres gpu:a100:4 -w node2 -t 5-0)"
	sleep 3
	scav=$(submit carol -N 2 --gres gpu:a100:4 -q scav -t 600)
	job=$(submit carol --gres gpu:a100:1 -t 5)
	queue_order | same "$scav" "$job"
	round
	rows "$job" action detail <state/latest/results.tsv |
		same 'create|a job of another class is ahead of it for those GPUs'
	job_is "$victim" RestartCnt 0
}

@test "a job is not stopped for one that cannot end before the node's reservation" {
	init --level preempt --start-timeout 10
	victim=$(submit alice --gres gpu:a100:4 -w node1 -t 100 --comment 'sw: preempt=yes')
	running "$victim" "$(submit alice --gres gpu:a100:4 -w node2 -t 5-0)"
	sleep 3
	job=$(submit carol --gres gpu:a100:4 -q paid -t 200)
	as planner sw-round state | columns job action | has -x "$victim|lapse"
	lab scontrol create reservation ReservationName=class Users=bob StartTime=now+7200 Duration=60 Nodes=node1
	as planner sw-exec-slurm act state state/latest/actions.tsv >answer
	lab scontrol delete ReservationName=class
	rows "$victim" action result <answer | same 'lapse|skipped'
	job_is "$victim" RestartCnt 0
	job_is "$job" State PENDING
}
