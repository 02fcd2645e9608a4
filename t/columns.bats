#!/usr/bin/env bats
# sw-stages(7) lists the columns that each stage really reads and writes.

load helper
load columns

setup_file() {
	mkdir "$BATS_FILE_TMPDIR/tables"
	cd "$BATS_FILE_TMPDIR/tables" || return
	snapshots
}

setup() {
	cd "$BATS_FILE_TMPDIR/tables" || return
}

# listed TITLE: the columns under that item of the page.
listed() {
	sed -n "/^\.It.* $1\$/,/^\.\(It\|El\)/p" "$ROOT/man/sw-stages.7" >item
	sed -n 's/ Ns \*//g; s/^\.Cm //p' item | tr -s ' ,' '\n'
	! grep -qx "and the job's needs" item || listed "job's needs"
}

@test "changing a column that is listed as read changes some plan" {
	for number in 0 1 2 3 4 5; do
		listed "sw-${STAGES[number]} No reads" >wanted
		[ -s wanted ]
		# Without bats' tracing of every command, which would take most of the time.
		bash -c 'bats_require_minimum_version() { :; }; . "$ROOT/t/helper.bash"; . "$ROOT/t/columns.bash"
			for column in $(cat wanted); do reads "$0" "$column" >>found || echo "${STAGES[$0]} $column"; done' \
			$number | same
	done
}

@test "without the columns that are not listed, each stage writes the same" {
	for number in 0 1 2 3 4 5; do
		keep="job submit gpus $(listed "sw-${STAGES[number]} No reads" | xargs)"
		written=$(listed "sw-${STAGES[number]} No writes" | xargs)
		# The last stage checks widths and parts, and stops a pinned job only if its lease is lost.
		[ $number != 5 ] || keep="$keep scaling gpu_mem_gib gpu_share lease_lost"
		# The solver passes on the reasons that it does not replace.
		[ $number != 3 ] || keep="$keep reason"
		# A spread is refused without a group.
		[ $number != 1 ] || keep="$keep group"
		for snapshot in "${SNAPSHOTS[@]}"; do
			only "$keep" "$snapshot.$number" >input
			stage $number "$snapshot" input >output
			only "job $written" output | diff <(only "job $written" "$snapshot.$((number + 1))") -
		done
	done
}

@test "each stage adds just the columns that are listed as written" {
	for number in 0 1 3 4; do
		for snapshot in "${SNAPSHOTS[@]}"; do
			head -n 1 "$snapshot.$((number + 1))" | tr '\t' '\n' |
				matching -vxFf <(head -n 1 "$snapshot.$number" | tr '\t' '\n')
		done | grep -vx 'r[1-9]' | sort -u >added
		listed "sw-${STAGES[number]} No writes" | sort >wanted
		# These may also be replaced by a later stage than the one that adds them.
		again='reason\|width\|gpu_share'
		diff <(matching -vx "$again" wanted) <(matching -vx "$again" added)
	done
}
