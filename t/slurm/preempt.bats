#!/usr/bin/env bats
# Level preempt.

load ../helper
load lab
load cluster
load preempt

@test "the user's page works as written" {
	init --level preempt
	# Its two literal blocks, with the folder that it tells the user to put in.
	awk '/^\.Ed/ { file = "" } file { gsub(/\\e/, "\\"); print >file }
		/^\.Bd/ { file = ++n == 1 ? "job.sh" : "train.py" }' "$ROOT/man/sw-sbatch.7"
	sed -i "s|/shared/sw|$PWD/state|" job.sh
	cat >mine.py <<-END
		import os, time
		batch_size, done = 32, []
		def load():
		    done.extend(open("model").read().split() if os.path.exists("model") else [])
		    return len(done) // 2
		def steps(epoch):
		    for step in range(len(done) % 2, 2):
		        time.sleep(0.01 if "SLURM_RESTART_COUNT" in os.environ else 0.5)
		        done.append(f"{epoch}.{step}")
		        if step == 0:
		            yield
		def save():
		    time.sleep(6 if len(done) < 180 else 0)
		    open("model", "w").write("\n".join(done) + "\n")
	END
	running "$(submit bob --gpus a100:8)" "$(submit bob --gpus v100:5)"
	job=$(as alice sh -c 'umask 077; sbatch --parsable job.sh')
	settled "$job"
	round
	as alice sw-why state "$job" >why
	grep -q 'may be preempted' why
	grep -q 'going by the epochs that it has reported' why

	short=$(urgent --gpus 1)
	round
	results "$short" | same 'create|done'
	results "$job" | same 'lapse|done' 'readmit|done'
	eventually 100 job_is "$job" State COMPLETED
	printf '%s\n' {1..90}.{0,1} | diff - model
	cat "state/events/$job".* | cut -f 1 | sort -n | diff <(seq 90) -
	round
	rows "$job" observed <state/archive.tsv | same 32:90
}

@test "nothing is preempted unless its owner agrees and another job gains" {
	init --level advisory
	a=$(willing --gres gpu:v100:2 -w node3)
	b=$(willing --gres gpu:v100:2 -w node4)
	c=$(willing --gres gpu:v100:1 --deadline now+30days)
	d=$(submit alice --gres gpu:v100:1 -t 5-0 --mem 50G)
	settled "$a" "$b" "$c" "$d"
	short=$(urgent --gres gpu:v100:2)
	round
	columns action <state/latest/actions.tsv | sort -u | same extend
	lab scancel "$short"

	as planner sw-exec-slurm set state --level preempt
	for request in '--gres gpu:v100:3' '--gres gpu:v100:2 --mem 40G'; do
		# shellcheck disable=SC2086 # several words
		short=$(urgent $request)
		round
		results "$short" | matching -vx 'create|skipped' | same
		restarts "$a" "$b" | same '0 0'
		lab scancel "$short"
	done
	as alice sw-why state "$c" | has 'preempt=yes has no effect'

	# Slurm has not yet said that a limit stops this one when the plan is made.
	lab sacctmgr -i modify user carol set GrpTRES=gres/gpu=1
	eventually 60 lab sh -c 'scontrol show assoc_mgr users=carol | grep -q "gres/gpu=1("'
	short=$(urgent --gres gpu:v100:2)
	round
	lab scancel "$short"
	lab sacctmgr -i modify user carol set GrpTRES=gres/gpu=-1

	# The owner of one thinks again between plan and action, and the other's job ends.
	short=$(urgent --gpus v100:4 -N 2)
	as planner sw-round state | columns job action | grep lapse | same "$a|lapse" "$b|lapse"
	as alice scontrol update JobId="$a" Comment=no
	end_job "$b"
	as planner sw-exec-slurm act state state/latest/actions.tsv | columns job action result |
		grep lapse | sort | same "$a|lapse|skipped" "$b|lapse|skipped"
	restarts "$a" "$b" "$c" "$d" | same '0 0 0 0'
}

@test "a job that ends in the instant before its requeue is not revived" {
	init --level preempt
	done=$(willing --gres gpu:v100:4)
	cancelled=$(willing --gres gpu:v100:2)
	settled "$done" "$cancelled"
	short=$(urgent --gpus v100:6)
	round_until before
	end_job "$done"
	as alice scancel "$cancelled"
	round_on
	results "$done" | same 'lapse|skipped'
	results "$cancelled" | same 'lapse|skipped'
	eventually 60 queue_is_empty
	job_is "$done" State COMPLETED
	job_is "$cancelled" State CANCELLED
	restarts "$done" "$cancelled" | same '0 0'
	same "$short" <ran
}

@test "if the start fails, the victim is restored before others, and no hold is released" {
	init --level preempt
	victim=$(willing --gpus v100:6)
	settled "$victim"
	other=$(submit bob --gpus v100:6 -t 6-0)
	short=$(urgent --gpus v100:6)
	round_until before
	as carol scontrol hold "$short"
	round_on 1
	results "$short" | same 'create|failed'
	results "$victim" | same 'lapse|done' 'readmit|done' 'restore|done'
	job_is "$victim" State RUNNING
	job_is "$other" State PENDING
	lab scontrol show reservation | same 'No reservations in the system'
	round
	says "a swap failed: jobs were stopped for $short" as carol sw-status state
	as carol sw-status --prometheus state | has -x 'shockwave_warnings 1'
	says 'a swap failed: Slurm did not start it' as carol sw-why state "$short"
	as planner sw-exec-slurm undo state
	job_is "$short" Reason JobHeldUser
}

@test "undo clears up after a planner that died in a preemption" {
	init --level preempt
	victim=$(willing --gpus v100:6)
	settled "$victim"
	short=$(urgent --gpus v100:6)
	round_dies
	eventually 60 job_is "$victim" State PENDING
	lab scontrol show reservation | has ReservationName=shockwave-
	as planner sw-exec-slurm undo state | columns job action result >undone
	# Once the reservation is gone, the short job may run and end before its factor is restored.
	sed 's/priority|skipped/priority|done/' undone | same "$victim|readmit|done" "$short|priority|done"
	lab scontrol show reservation | same 'No reservations in the system'
	eventually 90 job_is "$victim" State RUNNING
}

@test "a job that needs one node gets it, though the plan frees GPUs on two" {
	init --level preempt
	jobs=()
	for node in node3 node4 node3; do
		jobs+=("$(willing --gres gpu:v100:2 -w $node)")
	done
	settled "${jobs[@]}"
	short=$(urgent --gres gpu:v100:4)
	as planner sw-round state | columns job action | has -x "$short|create"
	tsv 'job|action|place' "${jobs[0]}|lapse|" "${jobs[1]}|lapse|" "$short|create|" \
		>state/latest/actions.tsv
	as planner sw-exec-slurm act state state/latest/actions.tsv >answer
	columns job action result <answer | has -x "$short|create|done"
	restarts "${jobs[@]}" | same '1 0 1'
}
