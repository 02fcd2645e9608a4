#!/usr/bin/env bats
# The pipeline on the Shockwave authors' workload.

load ../helper

@test "the authors' snapshot is planned to a proven gap, with every GPU given once" {
	for objective in shockwave paper; do
		sw-plan --objective $objective --stats stats.tsv "$SW_SHARED/snapshots/32gpus" >actions.tsv
		columns jobs stopped <stats.tsv | same '105|gap'
		holds "$(columns gap <stats.tsv) <= 1e-4"
		columns action place <actions.tsv | sed -n 's/^\(create\|extend\)|//p' | tr , '\n' | sort >gpus
		uniq gpus | wc -l | same 32
		wc -l <gpus | same 32
	done
}
