#!/usr/bin/env bats
# sw-lease.

load helper

lease() {
	sw-lease --leases leases.tsv "$@" plan.tsv
}

@test "the state machine: what frees GPUs comes first, and a move is a lapse and a create" {
	tsv 'job|state|place|since|served_s|starts' 'ends|running|n:0|0|0|1' 'keeps|dispatched|n:2,n:1|50|5|2' \
		'moves|running|n:3|40|0|1' 'resumes|suspended|n:4||30|1' 'stops|running|n:5|10|1|2' \
		'stopping|stopping|n:6|0|0|1' 'waits|suspended|n:7||9|1' >leases.tsv
	tsv 'job|status|now|place' 'ends|finished|100|' 'keeps|active|100|n:1,n:2' 'moves|active|100|n:0' \
		'new|active|100|n:5' 'resumes|active|100|n:4' 'stops|active|100|' 'stopping|active|100|' \
		'waits|active|100|' >plan.tsv
	lease --next next.tsv | columns job action place | same 'ends|complete|n:0' 'moves|lapse|n:3' \
		'stops|lapse|n:5' 'keeps|extend|n:2,n:1' 'moves|create|n:0' 'new|create|n:5' 'resumes|create|n:4'
	columns job state place since served_s starts <next.tsv | same 'keeps|running|n:2,n:1|50|5|2' \
		'moves|dispatched|n:0|100|60|2' 'new|dispatched|n:5|100|0|1' 'resumes|dispatched|n:4|100|30|2' \
		'stopping|stopping|n:6|0|0|1' 'stops|suspended|n:5||91|2' 'waits|suspended|n:7||9|1'
}

@test "a table that lost a running job is no plan to stop it" {
	tsv 'job|state|place|since' 'idle|suspended|n:1|' 'lost|running|n:0|0' >leases.tsv
	tsv 'job|place' >plan.tsv
	refuses "leases.tsv:3: job: 'lost' holds GPUs but has no row in plan.tsv" lease --now 5 --next next.tsv
	[ ! -e next.tsv ]
	lease --lapse-missing --now 5 --next leases.tsv | columns job action | same 'lost|lapse'
	columns job state served_s <leases.tsv | same 'idle|suspended|0' 'lost|suspended|5'
}

@test "a replaced placer's mistakes are refused" {
	tsv 'job|state|place' >leases.tsv
	tsv 'job|gpus|place' 'a|1|n:0' 'b|1|n:0' >plan.tsv
	refuses "plan.tsv:3: place: n:0 is also given to 'a'" lease
	tsv 'job|gpus|place' 'a|2|n:0' >plan.tsv
	refuses "plan.tsv:2: place: 1 GPU for a job that needs 2" lease
	for place in n 'n:' :0 n:0,n:0 'n:0,' n:-1 n:1.5; do
		tsv 'job|place' "a|$place" >plan.tsv
		refuses "plan.tsv:2: place: " lease
	done
}

@test "no action is written unless the next leases were" {
	tsv 'job|state|place' >leases.tsv
	tsv 'job|place' 'a|n:0' >plan.tsv
	refuses "--next needs this column, or --now" lease --next next.tsv
	refuses "missing/next.tsv: cannot write" lease --now 0 --next missing/next.tsv
}

@test "a job that may not be preempted is neither stopped nor moved, unless it has ended" {
	tsv 'job|state|place' 'a|running|n1:0' >leases.tsv
	tsv 'job|preemptible|place' 'a|no|n2:0' >plan.tsv
	refuses "plan.tsv:2: place: 'a' runs on n1:0 and may not be preempted, so it cannot be moved" lease
	tsv 'job|preemptible|place' 'a|no|' >plan.tsv
	refuses "so it cannot be stopped" lease --now 5 --next next.tsv
	[ ! -e next.tsv ]
	tsv 'job|preemptible|status|place' 'a|no|finished|' >plan.tsv
	lease | columns action | same complete
	tsv 'job|preemptible|outcome|place' 'a|no|cancelled|' >plan.tsv
	lease | columns action | same lapse
}

@test "sw-place tells sw-lease that such a job's node is down or gone" {
	tsv 'node|gpus|state' 'n1|1|down' 'n2|1|up' >cluster.tsv
	tsv 'job|state|place' 'a|running|n1:0' 'b|running|gone:0' >leases.tsv
	tsv 'job|gpus|preemptible|r0' 'a|1|no|1' 'b|1|no|0' |
		sw-place --cluster cluster.tsv --leases leases.tsv >plan.tsv
	lease | columns job action place | same 'a|lapse|n1:0' 'b|lapse|gone:0' 'a|create|n2:0'
}
