#!/usr/bin/env bats
# A state folder that a release wrote for Slurm carries on. t/compat.bats has the other promises.

load ../helper
load lab
load ../compat/stored

teardown() {
	lab_down
}

site_factors() {
	lab sprio -h -o '%i %S' | awk '{ print $1 "|" $2 }' | sort
}

# The new Slurm is given the jobs, and the site factors, that the release left in its own.
slurm_carries_on() {
	local job factor

	slurm_up
	cp -a slurm "$LAB/work"
	lab chown -R planner: "$LAB/work/slurm"
	while IFS='|' read -r job factor; do
		lab scontrol update job "$job" SiteFactor="$factor" </dev/null
	done < <(columns job factor <slurm/exec/changes.tsv)
	site_factors | diff <(columns job factor <slurm/exec/changes.tsv | sort) -

	lab_as planner sw-round --act slurm
	[[ $(readlink "$LAB/work/slurm/latest") > $(readlink slurm/latest) ]]
	columns job <"$LAB/work/slurm/latest/jobs.tsv" | sort | same 1 2 3
	lab_as planner sw-exec-slurm undo slurm
	site_factors | same '2|7' '3|0'
	lab_down
}

@test "a release's state folder runs a round, and undo restores what the release had changed" {
	each_release slurm_carries_on
}
