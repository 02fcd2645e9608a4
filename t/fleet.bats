#!/usr/bin/env bats
# Clusters that are not uniform, and jobs that are not training runs.

load helper

# plan ROW ...: plans these jobs on cluster.tsv, and leaves each stage's table in out/.
plan() {
	tsv "$@" >jobs.tsv
	sw-plan --keep out . >/dev/null
	cat out/place.tsv
}

@test "a job runs only on a type that it accepts, and waits while that type is full" {
	tsv 'node|gpus|type' 'n1|2|a100' 'n2|2|v100' >cluster.tsv
	plan 'job|submit|gpus|types|limit_s' 'a|0|2|v100|90' 'b|0|2|h100, v100|90' 'c|0|1|a10|50' |
		columns status pool r0 r1 place reason |
		same 'active|v100|1|0|n2:0,n2:1|' 'active|v100|0|1||' \
			'unfit||0|0||never fits: needs 1 GPU of a type that it accepts, and the cluster has 0'
}
