#!/usr/bin/env bats
# sw-place.

load helper

place() {
	[ -e leases.tsv ] || tsv 'job|state|place' >leases.tsv
	tsv "$@" | sw-place --cluster cluster.tsv --leases leases.tsv
}

@test "running jobs stay put, and a new one takes the tightest node" {
	tsv 'node|gpus' 'n1|4' 'n2|4' >cluster.tsv
	tsv 'job|state|place' 'a|running|n2:3,n2:1' >leases.tsv
	place 'job|gpus|r0' 'a|2|1' 'b|2|1' 'c|1|0' | columns place | same n2:3,n2:1 n2:0,n2:2 ''
}

@test "wide gangs are packed first, on the fewest nodes of unequal size" {
	tsv 'node|gpus' 'n1|1' 'n2|2' 'n3|4' 'n10|3' >cluster.tsv
	place 'job|gpus|r0|rank' 'a|1|1|1' 'b|6|1|2' 'c|3|1|3' | columns place |
		same n1:0 n2:0,n2:1,n3:0,n3:1,n3:2,n3:3 n10:0,n10:1,n10:2
}

@test "a resumed job returns to its node, unless that would scatter it" {
	tsv 'node|gpus' 'n1|4' 'n2|4' 'n3|4' >cluster.tsv
	tsv 'job|state|place' 'a|suspended|n3:2' 'b|suspended|n2:0,n3:0' 'c|running|n3:2' >leases.tsv
	place 'job|gpus|r0' 'a|1|1' 'b|2|0' 'c|1|1' | columns place | same n3:0 '' n3:2
	place 'job|gpus|r0' 'a|1|0' 'b|2|1' 'c|1|0' | columns place | same '' n1:0,n1:1 ''
}

@test "a draining node keeps its job and takes no other, and a down node loses it" {
	tsv 'node|gpus|state' 'n1|2|drain' 'n2|2|down' 'n3|2|up' >cluster.tsv
	tsv 'job|state|place' 'a|running|n1:0' 'b|running|n2:0' 'c|running|gone:0' >leases.tsv
	place 'job|gpus|r0' 'a|1|1' 'b|1|1' 'c|1|1' 'd|1|1' | columns place reason |
		same 'n1:0|' 'n3:0|' 'n3:1|' '|not yet: needs 1 GPU, and 0 are free'
}

@test "a gang never mixes types, and its GPUs go to the next by rank" {
	tsv 'node|gpus|type' 'n1|2|a100' 'n2|2|v100' >cluster.tsv
	tsv 'job|state|place' 'a|running|n1:0' 'b|running|n2:0' >leases.tsv
	place 'job|gpus|r0|rank' 'a|1|1|1' 'b|1|1|2' 'gang|2|1|3' 'x|1|0|6' 'y|1|0|5' 'z|1|0|4' |
		columns place reason | tail -n 4 |
		same '|not yet: needs 2 GPUs of one type, and 1 is free' '|' 'n2:1|' 'n1:1|'
}

@test "no request takes GPUs from a job that may not be preempted or is still stopping" {
	tsv 'node|gpus' 'n1|2' >cluster.tsv
	tsv 'job|state|place' 'a|running|n1:0' 'b|stopping|n1:1' >leases.tsv
	place 'job|gpus|r0|preemptible' 'a|1|0|no' 'b|1|1|' 'c|1|1|' | columns place | same n1:0 '' ''
}

@test "two live leases on one GPU are refused" {
	tsv 'node|gpus' 'n1|2' >cluster.tsv
	tsv 'job|state|place' 'a|running|n1:0' 'b|dispatched|n1:0' >leases.tsv
	refuses "leases.tsv:3: place: n1:0 is also held by 'a'" place 'job|gpus|r0' 'a|1|1' 'b|1|1'
}
