#!/usr/bin/env bats
# What a job is started with: its program, a sweep's words, its variables, or a driver.
# shellcheck disable=SC2016,SC2154 # jobs expand their own scripts; submit and run set variables

load helper
load live

@test "a program that cannot be run is refused with the cause" {
	box 1
	echo true >train.sh
	refuses './train.sh: it is not executable; use chmod +x' sw-submit -- ./train.sh
	chmod +x train.sh
	refuses 'train.sh: it is not on PATH; write ./ before it' sw-submit -- train.sh
	refuses './box: no such program' sw-submit -- ./box
}

@test "a sweep leaves a name after a dollar to the program, and warns if its column is unused" {
	box 1
	printf 'lr,seed\n0.1,7\n' >grid.csv
	run -0 --separate-stderr sw-submit --each grid.csv -- \
		sh -c 'printf "%s\n" "$@" >got' sh 'lr={lr}' 'out/${lr}/${LR}{lr}' '${seed}' '${HOME}'
	same 'sw-submit: ${seed} is left as it is; {seed} would be the column'\''s value' <<<"${stderr/warning: /}"
	rounds_until archived "$output"
	same lr=0.1 'out/${lr}/${LR}0.1' '${seed}' '${HOME}' <got
}

@test "each row of a sweep may have its own file for output" {
	box 2
	printf 'LR,seed\n0.1,7\n0.2,8\n' >grid.csv
	sw-submit --each grid.csv --output '{LR}.txt' -- echo '{seed}' >names
	mapfile -t rows <names
	rounds_until archived "${rows[@]}"
	same 7 <0.1.txt
	same 8 <0.2.txt
}

@test "a job inherits none of our variables from the job that submitted it" {
	box 2
	submit parent 'export SW_OUTCOME=done ROCR_VISIBLE_DEVICES=7 HIP_VISIBLE_DEVICES=7
		sw-submit -- sh -c "env >child.new; mv child.new child"
		PET_NPROC_PER_NODE=3 sw-submit -- sh -c "echo \$PET_NPROC_PER_NODE >chosen"
		echo $PET_NPROC_PER_NODE >own' --gpus 2 --scaling 2
	rounds_until test -e child -a -s chosen -a -s own
	same 2 <own
	same 3 <chosen
	matching -E '^(PET_NPROC|SW_OUTCOME|SW_GPUS|.*_VISIBLE_DEVICES=7)' child | same SW_GPUS=1
}

@test "Python's output reaches the log as it is printed" {
	box 1
	job=$(env -u PYTHONUNBUFFERED sw-submit -- python3 -c 'import time; print("loss", 0.3); time.sleep(300)')
	round
	soon logged "$job" 'loss 0.3'
}

# notice LINE ...: what sw-init says under systemd, if logind's files have these lines.
notice() {
	mkdir -p bin
	printf '%s\n' '#!/bin/sh' "cat '$PWD/logind'" >bin/systemd-analyze
	chmod +x bin/systemd-analyze
	printf '%s\n' '[Login]' "$@" >logind
	rm -rf box
	PATH=$PWD/bin:$PATH unshare --map-root-user --mount sh -c 'mount -t tmpfs none /run &&
		mkdir -p /run/systemd/system && sw-init --local --gpus 1 box 2>&1 >/dev/null'
}

@test "sw-init tells the admin if logind would remove a job's shared memory" {
	unshare --map-root-user --mount true || skip 'it needs user namespaces'
	notice | has 'set RemoveIPC=no in /etc/systemd/logind.conf'
	notice '#RemoveIPC=yes' | has RemoveIPC=no
	notice 'RemoveIPC=no' '[Login]' 'RemoveIPC = on' | has RemoveIPC=no
	notice '#RemoveIPC=no' | same
	notice 'RemoveIPC=false' '#RemoveIPC=yes' | same
}

@test "examples/sweep.py submits, waits and reads each trial's exit status and loss" {
	box 2
	sw-round --act --watch 300 box 3>&- &
	rounds=$!
	# One trial fails, and the loss of each other is twice its learning rate.
	run --separate-stderr "$ROOT/examples/sweep.py" --trials 5 --at-once 2 -- sh -c '
		mkdir failed 2>/dev/null && exit 3
		awk -v lr="$0" "BEGIN { printf \"loss %.17g\n\", 2 * lr }"' '{lr}'
	kill "$rounds"
	wait "$rounds" || true
	[ "$status" = 0 ]
	columns exit_status <<<"$output" | same 0 0 0 0 3
	columns lr loss <<<"$output" | awk -F '|' '{ print ($2 == 2 * $1 && $2 >= last); last = $2 }' |
		same 1 1 1 1 0
}

@test "examples/shockwave.py numbers a job's trainings alike in each run, across its programs" {
	cat >fit.py <<-'END'
		import shockwave
		with shockwave.Fit(".", None, {}) as this:
		    print(this.number, this.epochs_before)
		    this.epochs = 5
	END
	export PYTHONPATH=$ROOT/examples PYTHONDONTWRITEBYTECODE=1 SW_JOB=job
	for fold in a a b; do SW_LEASE=1 python3 fit.py $fold; done | same '1 0' '2 5' '3 10'
	for fold in b a a; do SW_LEASE=2 python3 fit.py $fold; done | same '3 0' '1 5' '2 10'
}
