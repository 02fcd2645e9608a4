#!/usr/bin/env bats
# Damage to each file of a state folder on Slurm.

load ../helper
load ../harm
load lab
load cluster

setup_file() {
	cluster_up
}

teardown_file() {
	lab_down
}

# A table of the admin's is restored as the message says. An archive that has gone was moved away.
recovers() {
	cp state/archive.tsv archive
	harm "$1" "state/$2"
	[ "$*" != 'removed archive.tsv' ] || as planner cp archive state/archive.tsv
	if ! round 2>said; then
		grep "$2.*restore it by copying .*/backup/$2" said
		as planner cp "state/backup/$2" state
		round
	fi
	[ "$2" != settings.tsv ] || { as planner cp settings state/settings.tsv && round; }
	columns job <state/archive.tsv | same "$ended"
	columns job original <state/exec/changes.tsv | sort | diff originals -
}

@test "with any file emptied, cut or removed, no job is archived twice and undo still works" {
	init --level advisory
	cp state/settings.tsv settings
	round
	ended=$(submit alice --gpus 1 -t 5)
	end_job "$ended"
	full=$(submit alice --gpus 14 -t 30)
	running "$full"
	first=$(submit bob --gpus 8 -t 400) second=$(submit bob --gpus 8 -t 6)
	lab scontrol update JobId="$first" SiteFactor=77
	round
	round
	printf '%s\n' "$first|77" "$second|0" | sort >originals
	mapfile -t files < <(cd state && find . latest/ -path ./history -prune -o -type f -print | sed 's,^[.]/,,')
	holds "${#files[@]} >= 25"
	hows=(removed emptied shortened torn)
	for i in "${!files[@]}"; do
		for how in "${hows[@]}"; do
			# t/crash does the rest to the files that one machine has too. So does DAMAGE_EACH.
			[[ ${DAMAGE_EACH:-} || $how = "${hows[i % 4]}" ||
				${files[i]} =~ ^(exec|levels|latest/(jobs|roster)) ]] || continue
			echo "$how ${files[i]}"
			recovers "$how" "${files[i]}"
		done
	done
	job_is "$full" RestartCnt 0
	as planner sw-exec-slurm undo state >/dev/null
	[ "$(site_factor "$first")" -eq 77 ]
	[ "$(site_factor "$second")" -eq 0 ]
}

@test "undo works without exec/ or config.tsv, and warns if the changes are lost with their copy" {
	init --level advisory
	running "$(submit alice --gpus 14 -t 30)"
	job=$(submit bob --gpus 8 -t 6)
	for damage in 'rm -r exec' 'rm config.tsv' 'truncate -s 0 config.tsv'; do
		round
		holds "$(site_factor "$job") > 0"
		as planner env -C state sh -c "$damage"
		as planner sw-exec-slurm undo state >/dev/null
		[ "$(site_factor "$job")" -eq 0 ]
		as planner cp state/backup/config.tsv state
		rm state/paused
	done
	round
	rm state/{exec,backup}/changes.tsv
	round
	says 'changes.tsv was lost with its copy' as bob sw-status state
	says 'changes.tsv was lost with its copy' as planner sw-exec-slurm undo state
}
