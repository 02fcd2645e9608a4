#!/usr/bin/env bats
# Level preempt under one mishap after another. It takes minutes, so it has a cluster of its own.

load ../helper
load lab
load cluster
load preempt

@test "trainings outlive many preemptions, a restart, a drained node and the planner's death" {
	init --level preempt --start-timeout 20
	echo 2 >pace
	cat >job.sh <<-END
		#!/bin/sh
		export SW_EVENTS=$PWD/state/events/\$SLURM_JOB_ID
		exec train -e 3000 -s \$1 -p \$(cat pace) model.\$1
	END
	jobs=()
	for seed in 1 2 3 4 5 6; do
		jobs+=("$(as alice sbatch --parsable --gpus v100:1 -J "$HOSTILE" -o "log.$seed" \
			--open-mode append --comment $'sw: epochs=3000 preempt=yes\n'"$HOSTILE" job.sh $seed)")
	done
	after=$(as alice sbatch --parsable -d "afterany:${jobs[0]}" --wrap 'cp model.1 seen')
	shorts=()
	next() {
		settled "${jobs[@]}"
		shorts+=("$(urgent --gpus "v100:$1")")
	}

	next 6
	round
	restarts "${jobs[@]}" | same '1 1 1 1 1 1'

	next 6
	round_until after
	lab_controller stop
	rm stalled
	sleep 2
	lab_controller start
	round_on
	restarts "${jobs[@]}" | same '2 2 2 2 2 2'

	running "${jobs[@]}"
	lab scontrol update NodeName=node4 State=drain Reason=test
	next 4
	round
	restarts "${jobs[@]}" | tr ' ' '\n' | sort | paste -s -d ' ' | same '2 2 3 3 3 3'
	lab scontrol update NodeName=node4 State=resume

	next 6
	round_until before
	lab scontrol update NodeName=node4 State=drain Reason=test
	round_on 1
	columns action result <state/latest/results.tsv | grep -c 'restore|done' | same 4
	lab scontrol update NodeName=node4 State=resume
	lab scancel "${shorts[3]}"
	unset 'shorts[3]'

	next 6
	echo 0 >pace
	round_dies
	eventually 300 queue_is_empty

	for seed in 1 2 3 4 5 6; do
		"$LAB/bin/train" -e 3000 -s $seed "calm.$seed" >"calm.log"
		cmp "calm.$seed" "model.$seed"
		grep ^epoch "log.$seed" | diff calm.log -
	done
	cmp calm.1 seen
	printf '%s\n' "${shorts[@]}" | diff - ran
	all=$(IFS=,; echo "${jobs[*]},${shorts[*]},$after")
	fates() {
		lab sacct -nPXD -j "$all" -o State | sort | uniq -c | xargs | same '11 COMPLETED 28 REQUEUED'
	}
	eventually 60 fates
	round
	find "$LAB" -name pwned | same
}
