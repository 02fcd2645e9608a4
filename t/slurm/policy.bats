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
	run -1 grep 'too little room' advice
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

@test "the admin can join classes, and hears whose jobs cannot be raised that far" {
	init --level advisory --same-class paid,normal --site-factor 2000000
	grep -q 'advice: joined QOS are 900000 points apart, .* may use the QOS' advice
	running "$(submit alice --gpus a100:8 -t 5)"
	paid=$(submit dave --gpus a100:8 -q paid -t 600)
	normal=$(submit dave --gpus a100:8 -t 10)
	scav=$(submit bob --gpus a100:8 -q scav -t 1)
	round
	queue_order | same "$normal" "$paid" "$scav"
}

# The least gap is that of scav, 100,000 points. Less 21,300 and 1 that leaves 78,699, and 90% orders.
@test "a raised job that its owner moves to a lower QOS stays behind the higher classes" {
	init --level advisory
	running "$(submit alice --gpus 16 -t 60)"
	long=$(submit bob -N 2 --gres gpu:a100:4 -q paid -t 600)
	moved=$(submit bob --gres gpu:a100:1 -q paid -t 1)
	round
	queue_order | same "$moved" "$long"
	normal=$(submit carol --gres gpu:a100:1 -t 5)
	for qos in normal scav; do
		as bob scontrol update job="$moved" qos=$qos
		queue_order | sed -n 1p | same "$long"
	done
	queue_order | same "$long" "$normal" "$moved"
	holds "$(site_factor "$moved") > 0 && $(site_factor "$moved") <= 70829"
}

@test "one that is moved to a lower tier starts after the higher, whatever its priority" {
	init --level advisory
	full=$(submit alice --gres gpu:4 -w node1 -t 60)
	running "$full"
	other=$(submit erin --gres gpu:4 -C nvlink -p gpu-short -t 50)
	moved=$(submit erin --gres gpu:4 -C nvlink -p gpu-short -t 1)
	round
	as erin scontrol update job="$moved" partition=gpu
	holds "$(job_field "$moved" PriorityLong) > $(job_field "$other" PriorityLong) + 100000"
	end_job "$full"
	running "$other"
	job_is "$moved" State PENDING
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
	lab scontrol update job="$scav" nice=-200000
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

# The last tests lower the weight of the QOS.

# normal is 250,000 points above scav, and less 21,300 and 1 that leaves 228,699. Of that, 90% orders.
@test "with rounds stopped, a job of a higher class starts first, whatever its size" {
	reconfigure PriorityWeightQOS=2500000
	init --level advisory
	full=$(submit alice --gpus 16 -t 60)
	running "$full"
	wide=$(submit bob -N 2 --gres gpu:a100:4 -q scav -t 600)
	short=$(submit bob --gres gpu:a100:1 -q scav -t 1)
	queue_order | same "$wide" "$short"
	round
	queue_order | same "$short" "$wide"
	holds "$(site_factor "$short") > 100000 && $(site_factor "$short") <= 205829"
	late=$(submit alice --gres gpu:a100:1 -t 5)
	queue_order | same "$late" "$short" "$wide"

	reconfigure PriorityWeightQOS=5000
	round
	site_factor "$short" | tr -d ' ' | same 0
}

@test "a paused round takes back a raise that new weights have made too large" {
	reconfigure PriorityWeightQOS=1000000
	init --level advisory
	running "$(submit alice --gpus 16 -t 60)"
	submit bob -N 2 --gres gpu:a100:4 -q scav -t 600
	raised=$(submit bob --gres gpu:a100:1 -q scav -t 1)
	round
	reconfigure PriorityWeightQOS=5000
	normal=$(submit bob --gres gpu:a100:1 -t 5)
	holds "$(job_field "$raised" PriorityLong) > $(job_field "$normal" PriorityLong)"
	as planner touch state/paused
	round
	holds "$(job_field "$raised" PriorityLong) < $(job_field "$normal" PriorityLong)"
	lab sprio -h -o %S | tr -d ' ' | same 0 0 0
	job_field "$raised" Comment | matching shockwave | same
}

# normal is now 500 points above scav. Eight GPUs on two nodes are worth about 2,300 more than one.
@test "where the weights leave no room, only those who cannot leave the highest class are reordered, and check says so" {
	init --level advisory
	grep -q 'advice: .* too little room for the QOS scav: .* only 0 .* PriorityWeightQOS=649000' advice
	grep -q 'advice: .* too little room for the QOS normal: .* PriorityWeightQOS=73000' advice
	run -1 grep 'room for the QOS paid' advice
	full=$(submit alice --gpus 16 -t 60)
	running "$full"
	# Alice has used the most, so fair share never puts her jobs before Erin's.
	wide=$(submit alice -N 2 --gres gpu:a100:4 -q scav -t 600)
	short=$(submit alice --gres gpu:a100:1 -q scav -t 1)
	round
	late=$(submit alice --gres gpu:a100:1 -t 5)
	queue_order | same "$wide" "$late" "$short"
	long=$(submit erin --gres gpu:a100:4 -q paid -t 600)
	paid=$(submit erin --gres gpu:a100:1 -q paid -t 1)
	round
	queue_order | same "$paid" "$long" "$wide" "$late" "$short"
	columns job event <state/steering.tsv | sort | same "$long|ordered" "$paid|ordered" "$paid|raised"
	as alice sw-why state "$late" | has 'reason: *not yet: Slurm decides'
	rows "$wide" unmodelled <state/latest/jobs.tsv |
		same 'its priority is above that of a job of a higher class'
}

@test "the highest class is not raised past a lower job that Slurm has put first" {
	init --level advisory
	running "$(submit alice --gpus 16 -t 60)"
	first=$(submit erin -N 2 --gres gpu:a100:4 -q paid -t 600)
	short=$(submit erin --gres gpu:a100:1 -q paid -t 1)
	scav=$(submit bob --gres gpu:a100:1 -q scav -t 60 --begin now+1hour)
	lab scontrol update job="$scav" nice=$(($(job_field "$scav" PriorityLong) - $(job_field "$short" PriorityLong) - 1000))
	queue_order | same "$first" "$scav" "$short"
	round
	queue_order | same "$first" "$scav" "$short"
	rows "$short" result detail <state/latest/results.tsv |
		same 'skipped|it could not be raised to its place in the plan'
	as bob sw-why state "$short" >why
	grep -q 'Slurm decides, since it could not be raised to its place in the plan' why
	grep -q "start: *\(expected .* by Slurm's estimate\|Slurm has no estimate\)" why
}

@test "nothing is preempted for a job that cannot be raised" {
	init --level preempt
	victim=$(submit alice --gres gpu:v100:4 -t 5-0 --comment 'sw: preempt=yes')
	running "$victim"
	sleep 3
	job=$(submit carol --gres gpu:v100:4 -t 5)
	round
	rows "$job" action detail <state/latest/results.tsv |
		same "create|the site's weights leave no room to raise it"
	job_is "$victim" RestartCnt 0
}

@test "a site whose priorities only go up is not ready" {
	init
	reconfigure PriorityFlags=INCR_ONLY
	refuses 'needed: Slurm could not take a raise back' \
		as planner sw-exec-slurm set state --level advisory
}
