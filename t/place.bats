#!/usr/bin/env bats
# sw-place.

load helper

place() {
	[ -e leases.tsv ] || tsv 'job|state|place' >leases.tsv
	tsv "$@" | sw-place --cluster cluster.tsv --leases leases.tsv --repack "${REPACK:-yes}"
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

@test "a job that cannot move later falls back on no type that is under half as fast as its pool" {
	tsv 'node|gpus|type|speed' 'n1|1|fast|2' 'n2|1|half|1' 'n3|2|old|0.9' >cluster.tsv
	place 'job|gpus|r0|rank|pool|preemptible' 'a|1|1|1|fast|no' 'b|1|1|2|fast|no' \
		'c|1|1|3|fast|no' 'd|1|1|4|fast|yes' | columns place | same n1:0 n2:0 '' n3:0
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

# Two nodes of 4, each with a running job of one GPU.
two_in_the_way() {
	tsv 'node|gpus' 'n1|4' 'n2|4' >cluster.tsv
	tsv 'job|state|place' 'a|running|n1:0' 'b|running|n2:0' >leases.tsv
}

SPLIT=n1:1,n1:2,n1:3,n2:1

@test "the job with the cheaper restart moves for a gang, if it loses less than the gang would" {
	two_in_the_way
	# Split, the gang loses 4 x 102 / 4 GPU-seconds. Moving b costs its restart and a second.
	set -- 'job|gpus|r0|restart_s|remaining_s' 'a|1|1|500|' 'b|1|1|100|'
	place "$@" 'gang|4|1||102' | columns place | same n1:0 n1:1 n2:0,n2:1,n2:2,n2:3
	place "$@" 'gang|4|1||100' | columns place | same n1:0 n2:0 $SPLIT
}

@test "no job moves that is firm, may not be preempted or is of a higher class, or under --repack no" {
	two_in_the_way
	for column in 'firm|yes' 'preemptible|no' 'priority_class|1'; do
		place "job|gpus|r0|${column%|*}" {a,b}"|1|1|${column#*|}" 'gang|4|1|' | columns place |
			same n1:0 n2:0 $SPLIT
	done
	REPACK=no place 'job|gpus|r0' {a,b}'|1|1' 'gang|4|1' | columns place | same n1:0 n2:0 $SPLIT
}

@test "jobs that start now make way even under --repack no" {
	tsv 'node|gpus' 'n1|4' 'n2|4' >cluster.tsv
	tsv 'job|state|place' 'a|suspended|n1:0' 'b|running|n2:0' >leases.tsv
	REPACK=no place 'job|gpus|r0|rank|preemptible' 'a|1|1|1|no' 'b|1|1|2|' 'gang|4|1|3|' |
		columns place | same n2:1 n2:0 n1:0,n1:1,n1:2,n1:3
}

@test "a moved gang moves narrower jobs in its turn" {
	tsv 'node|gpus' 'n1|4' 'n2|4' 'n3|4' >cluster.tsv
	tsv 'job|state|place' 'pair|running|n1:0,n1:1' 'one|running|n2:0' 'x|running|n2:1,n2:2' \
		'y|running|n3:0,n3:1,n3:2' >leases.tsv
	place 'job|gpus|r0|firm' 'gang|4|1|' 'one|1|1|' 'pair|2|1|' 'x|2|1|yes' 'y|3|1|yes' | columns place |
		same n1:0,n1:1,n1:2,n1:3 n3:3 n2:0,n2:3 n2:1,n2:2 n3:0,n3:1,n3:2
}

@test "nothing moves if a moved job would get no place" {
	tsv 'node|gpus|features' 'n1|4|x' 'n2|4|y' >cluster.tsv
	tsv 'job|state|place' 'a|running|n1:0' 'b|running|n2:0' >leases.tsv
	place 'job|gpus|r0|features' 'a|1|1|x' 'b|1|1|y' 'gang|4|1|' | columns place | same n1:0 n2:0 $SPLIT
}

@test "a job that is not active changes nothing" {
	two_in_the_way
	set -- 'job|gpus|r0|status|cpus|group|spread' {a,b}'|1|1|active||g|' 'gang|4|1|active|||'
	for status in future held finished unfit; do
		place "$@" "z|1|1|$status|8|g|node" | columns place | same n2:1 n2:0 n1:0,n1:1,n1:2,n1:3 ''
	done
}

@test "max_nodes is kept by moving even a more urgent job, and else by waiting" {
	two_in_the_way
	place 'job|gpus|r0|rank|max_nodes' 'a|1|1|1|' 'b|1|1|2|' 'gang|4|1|3|1' | columns place |
		same n2:1 n2:0 n1:0,n1:1,n1:2,n1:3
	place 'job|gpus|r0|firm|max_nodes' {a,b}'|1|1|yes|' 'gang|4|1||1' 'huge|9|1||2' | columns reason |
		same '' '' 'not yet: needs 4 GPUs on one node, and there is no such room' \
			'never fits: needs 9 GPUs, and the cluster has 8'
	tsv 'node|gpus' n{1,2,3}'|2' 'n4|3' >cluster.tsv
	tsv 'job|state|place' >leases.tsv
	place 'job|gpus|r0|max_nodes' 'a|6|1|2' 'b|5|1|2' | columns place reason |
		same '|never fits: needs 6 GPUs on at most 2 nodes, which the cluster does not have' \
			'n1:0,n1:1,n4:0,n4:1,n4:2|'
}

@test "jobs that were to stop for a gang go on where they are if it cannot start" {
	tsv 'node|gpus' 'n1|4' 'n2|4' >cluster.tsv
	tsv 'job|state|place' 'a|running|n1:0' 'b|running|n2:0' 'v|running|n1:1,n1:2,n1:3' \
		'w|running|n2:1,n2:2' >leases.tsv
	# The new job would take one of v's GPUs, and x outranks v and w.
	place 'job|gpus|r0|rank|preemptible|max_nodes' 'a|1|1|1|no|' 'b|1|1|2|no|' 'gang|4|1|3||1' \
		'new|1|1|4||' 'v|3|0|7||' 'w|2|0|6||' 'x|2|0|5||' | columns job place | matching -v '^[ab]' |
		same 'gang|' 'new|n2:3' 'v|n1:1,n1:2,n1:3' 'w|n2:1,n2:2' 'x|'
}

@test "a gang with max_nodes gets a node under a stream of jobs, with cheap or dear restarts" {
	sw-gen --count 500 --gangs 1:1 --static 1 --sizes 1800:1 --utilization 0.95 --gpus 16 |
		awk -F '\t' -v OFS='\t' 'NR == 1 { print $0, "max_nodes"; next } { print $0, "" }
			END { print "gang", 6000, 8, "", "gang", "static", 10, "1:180", "1:10", 1 }' >trace.tsv
	tsv 'node|gpus' n{1,2}'|8' >cluster.tsv
	# The stream lasts 59,000 s. Its jobs take about 1,800 s, and some wait for them in turn.
	for options in '--restart 20' '--restart 300' '--min-lease 1200' '--preemptible-share 0.5' \
		'--preemptible-share 0'; do
		# shellcheck disable=SC2086 # a list of words
		sw-sim --cluster cluster.tsv $options trace.tsv | columns job start >starts
		holds "$(sed -n 's/^gang|//p' starts) <= 6000 + 5 * 1800"
	done
}

@test "a job stays if the pod for which it was to stop has no node" {
	tsv 'node|gpus' 'n1|4' 'n2|2' >cluster.tsv
	tsv 'job|state|place' 'pinned|running|n1:0,n1:1' 'x|running|n1:2,n1:3' 'y|running|n2:0,n2:1' >leases.tsv
	tsv 'job|submit|gpus|pod_gpus|preemptible|limit_s' 'pinned|0|2||no|9000' {x,y}'|0|2|||9000' \
		'pod|0|3|3||100' >jobs.tsv
	sw-plan --now 1000 --guard no --keep out . | columns action | same extend extend extend
	columns job r0 <out/solve.tsv | has -x 'pod|0'
}

@test "min_nodes spreads a gang, in whole pods" {
	tsv 'node|gpus' n{1,2,3}'|8' >cluster.tsv
	place 'job|gpus|r0|min_nodes|pod_gpus' 'a|4|1|2|2' 'b|3|1|3|' 'c|4|1|4|' | columns place reason |
		same 'n1:0,n1:1,n2:0,n2:1|' 'n1:2,n2:2,n3:0|' \
			'|never fits: needs 4 GPUs on at least 4 nodes, which the cluster does not have'
}

@test "features are all needed, but one of those between bars is enough" {
	tsv 'node|gpus|features' 'n1|1|' 'n2|1|ib' 'n3|1|h100,ibx' 'n4|1|ib, h100' >cluster.tsv
	printf 'job\tgpus\tr0\tfeatures\na\t1\t1\ta100|h100, ib\nb\t1\t1\tib|ssd\nc\t1\t1\tib,ssd\n' |
		sw-place --cluster cluster.tsv | columns place reason | same 'n4:0|' 'n2:0|' \
		'|never fits: needs 1 GPU on one node, with the features ib,ssd, which the cluster does not have'
}

@test "an exclusive job shares no node, but gives way to a more urgent job that it keeps out" {
	tsv 'node|gpus' 'n1|4' 'n2|4' >cluster.tsv
	tsv 'job|state|place' 'a|running|n1:0' >leases.tsv
	place 'job|gpus|r0|rank|exclusive' 'a|1|1|1|' 'b|1|1|2|yes' 'c|3|1|3|' 'd|1|1|4|' |
		columns place reason | same 'n1:0|' 'n2:0|' 'n1:1,n1:2,n1:3|' \
		'|not yet: the free GPUs are on nodes that other jobs do not share'
	place 'job|gpus|r0|rank|exclusive' 'a|1|1|2|yes' 'b|6|1|1|' | columns place |
		same '' n1:0,n1:1,n2:0,n2:1,n2:2,n2:3
}

@test "limits on nodes that contradict each other, and blank features, are refused" {
	tsv 'node|gpus' 'n1|4' >cluster.tsv
	refuses ":2: min_nodes: 3 is more than max_nodes, 2" place 'job|gpus|r0|min_nodes|max_nodes' 'a|4|1|3|2'
	refuses ":2: min_nodes: the job cannot be divided among 3" place 'job|gpus|r0|min_nodes|pod_gpus' 'a|4|1|3|2'
	refuses ":2: features: 'ib,' is not a list" place 'job|gpus|r0|features' 'a|4|1|ib,'
}
