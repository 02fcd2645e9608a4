#!/usr/bin/env bats
# The cluster that sw-compare infers, and its temporary files. t/sacct.bats tests its tables.

load helper

# inferred ROW ...: the nodes that are inferred from a dump of these rows.
inferred() {
	printf '%s\n' 'JobID|User|State|Submit|Start|End|Timelimit|AllocTRES' "$@" >dump.txt
	sw-compare --plot no dump.txt out >/dev/null
	columns node gpus type <out/sim-cluster.tsv
}

@test "types are ignored unless every job has one" {
	inferred '1|ana|COMPLETED|0|0|50|1|gres/gpu:a=3' '2|ben|COMPLETED|0|20|60|1|gres/gpu=2' |
		same 'node1|4|' 'node2|1|'
}

@test "a requeued job must fit the cluster, but is not added to the jobs that ran beside it" {
	inferred '1|ana|REQUEUED|0|0|10|1|gres/gpu=3' '1|ana|COMPLETED|0|40|50|1|gres/gpu=3' \
		'2|ben|COMPLETED|0|0|60|1|gres/gpu=2' | same 'node1|3|'
}

@test "a signal ends sw-compare with status 1, and leaves no temporary files" {
	mkdir tmp
	mkfifo dump
	TMPDIR=$PWD/tmp sw-compare dump out 3>&- &
	# Opening the pipe waits until sw-compare reads it, by when it has made its folder.
	exec 4>dump
	[ -n "$(ls tmp)" ]
	kill $!
	wait $! || status=$?
	exec 4>&-
	[ "$status" = 1 ]
	[ -z "$(ls tmp)" ]
}
