#!/usr/bin/env bats
# A fault at each step of a round that does everything: fault.c strikes, and trial.sh judges. Then
# damage to each file, by damage.sh.

load ../helper

# every_step KIND LEAST
every_step() {
	"$ROOT/t/crash/trial.sh" "$1" 0 3>&-
	seq "$(<steps)" | xargs -P 4 -n 1 "$ROOT/t/crash/trial.sh" "$1" 3>&-
	echo "# $(wc -l <struck) faults in $(<steps) steps" >&3
	holds "$(wc -l <struck) >= $2 && $(wc -l <struck) >= $(<steps) - 15"
}

@test "kill -9 at every step of a round, its executor and its supervisors" {
	every_step kill 150
}

@test "kill -9 of the round or the executor alone, at every step of the executor" {
	every_step part 70
}

@test "a full disk from every step of a round" {
	every_step full 200
}

@test "kill -9 and a full disk at every step of a round that shares GPUs overfill none" {
	for kind in kill full; do
		rm -f struck
		PARTS=yes every_step $kind 80
	done
}

@test "every file of a state folder emptied, cut at and within a line, and removed" {
	"$ROOT/t/crash/damage.sh" list >cases 3>&-
	xargs -P 4 -L 1 "$ROOT/t/crash/damage.sh" <cases 3>&-
	echo "# $(wc -l <cases) kinds of damage" >&3
	holds "$(wc -l <cases) >= 150"
}
