#!/usr/bin/env bats
# A fault of fault.c at each step of the round that upgrades a release's state folder.

load ../helper
load ../compat/stored

# What the jobs are, as the next round and their owner see them.
outcome() {
	sw-round "$1" >/dev/null
	sw-job --dir "$1" show '*' | grep -E '^(job|state|command|parameters|limit|after|on-end|run)'
	columns job outcome starts <"$1/archive.tsv" | sort
	grep ^format "$1/config.tsv"
	find "$1"/{exec/queue,damaged} 2>/dev/null || true
}

# faulty_round KIND STEP FOLDER
faulty_round() {
	rm -rf "$3"
	cp -a "$3.stored" "$3"
	: >steps
	LD_PRELOAD=$SW_BUILD/t/crash/fault.so FAULT_STEPS=$PWD/steps FAULT_KIND=$1 FAULT_AT=$2 \
		sw-round "$3" 2>&1 | cat >/dev/null || true
}

interrupt() {
	local folder=local kind step
	[ ! -e busy ] || folder=busy
	grep -qx $'format\t1' $folder/config.tsv || return 0
	mv $folder $folder.stored
	for kind in kill full; do
		faulty_round $kind 1000000 $folder
		outcome $folder >expected
		has -x $'format\t2' <expected
		for ((step = 1; ; step++)); do
			faulty_round $kind $step $folder
			[ -e $folder/exec/queue ] || break
			outcome $folder | diff expected - || { echo "$kind at $step"; return 1; }
		done
		holds "$step >= 30"
	done
}

@test "an upgrade that is killed or finds the disk full, at any step, loses nothing" {
	each_release interrupt 2>/dev/null
}
