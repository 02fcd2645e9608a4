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
			'unfit||0|0||never fits: the cluster has no GPUs of type a10'
}

@test "a higher class goes first in every round, whatever it bids, and preempts a lower one" {
	tsv 'node|gpus' 'n1|1' >cluster.tsv
	tsv 'job|state|place|since' 'short|running|n1:0|0' >leases.tsv
	tsv 'key|value' 'now|10' >settings.tsv
	for objective in shockwave paper; do
		tsv 'job|submit|gpus|limit_s|priority_class|weight' 'short|0|1|100||1000' 'long|0|1|340|7|1' \
			'mid|0|1|220|3|50' >jobs.tsv
		sw-plan --objective $objective --window 5 --keep out . | columns job action |
			same 'short|lapse' 'long|create'
		columns job rank r0 r1 r2 r3 r4 <out/solve.tsv |
			same 'long|1|1|1|1|0|0' 'mid|2|0|0|0|1|1' 'short|3|0|0|0|0|0'
	done
}

@test "CPUs and memory go with the GPUs, and a job that they keep out passes its GPUs on" {
	tsv 'node|gpus|cpus|mem_gib' 'n1|4|16|64' >cluster.tsv
	tsv 'job|gpus|cpus|mem_gib|r0|rank' 'a|2|12|8|1|1' 'b|2|6|8|1|2' 'c|1|2|57|0|3' 'd|2|4|56|0|4' |
		sw-place --cluster cluster.tsv | columns place reason | same 'n1:0,n1:1|' \
		'|not yet: needs 2 GPUs, 6 CPUs and 8 GiB, and there is no such room' '|' 'n1:2,n1:3|'
	tsv 'job|gpus|mem_gib|r0|rank' 'a|1|63.5|1|1' 'b|1|0.9765625|1|2' 'c|1|3.90625|1|3' |
		sw-place --cluster cluster.tsv | grep -o '[0-9.]* [MG]iB' | same '1000 MiB' '3.91 GiB'
}

@test "a row without GPUs takes no part in the market, and gets a node, one with GPUs last" {
	tsv 'node|gpus|cpus' 'a|1|8' 'b:1|0|1' >cluster.tsv
	plan 'job|submit|gpus|cpus' 'gpu|0|1|' 'p1|0|0|0.7' 'p2|0|0|0.3' 'p3|0|0|0.1' 'p4|0|0|9' |
		columns contention rank place reason | same '1|1|a:0|' '1||b:1:|' '1||b:1:|' '1||a|' \
		'1|||never fits: needs 9 CPUs on one node, which the cluster does not have'
	sw-plan --next leases.tsv . >/dev/null
	sw-plan --now 60 . | columns job action place | same 'gpu|extend|a:0' 'p1|extend|b:1:' \
		'p2|extend|b:1:' 'p3|extend|a'
}

@test "a lease of a job with GPUs must name them" {
	tsv 'node|gpus' 'n1|1' >cluster.tsv
	tsv 'job|submit|gpus' 'a|0|1' >jobs.tsv
	tsv 'job|state|place' 'a|running|n1' >leases.tsv
	refuses "leases.tsv:2: place: 'n1' is not a list" sw-plan .
}

@test "a gang keeps to the fullest rack that holds it, in whole pods" {
	tsv 'node|gpus|rack' 'a1|4|a' 'a2|4|a' 'a3|4|a' 'b1|3|b' 'b2|3|b' 'c1|2|c' >cluster.tsv
	tsv 'job|gpus|pod_gpus|same_rack|r0|rank' 'one|4|2|yes|1|1' 'two|6||yes|1|2' 'three|14||yes|1|3' |
		sw-place --cluster cluster.tsv | columns job place reason | same 'one|a1:0,a1:1,a1:2,a1:3|' \
		'three||never fits: needs 14 GPUs in one rack, which the cluster does not have' \
		'two|b1:0,b1:1,b1:2,b2:0,b2:1,b2:2|'
}

@test "replicas share a rack with room for all, and fill it in part if there is none" {
	tsv 'node|gpus|rack|cpus' 'a1|0|a|2' 'b1|0|b|2' 'b2|0|b|1' >cluster.tsv
	plan 'job|submit|gpus|cpus|same_rack|group' r{1,2,3,4}'|0|0|1|yes|db' | columns place reason |
		same 'b1|' 'b1|' 'b2|' \
			'|not yet: needs 1 CPU on one node, and the rack of group db has no such room'
}

@test "a hard spread waits rather than exceed its skew, and a soft one goes on" {
	tsv 'node|gpus|zone|cpus' 'n1|0|east|9' 'n2|0|west|1' >cluster.tsv
	plan 'job|submit|gpus|cpus|group|spread|max_skew' r{1,2,3,4,5}'|0|0|1|web|zone|2' |
		columns place reason | same 'n1|' 'n2|' 'n1|' 'n1|' \
		'|not yet: the only room is in a zone where group web would exceed a skew of 2'
	plan 'job|submit|gpus|cpus|group|spread|spread_rule' r{1,2,3,4,5}'|0|0|1|web|zone|soft' |
		columns place | same n1 n2 n1 n1 n1
}

@test "a gang moves a less urgent job out of its rack, unless that job's lease is too young" {
	tsv 'node|gpus|rack' 'a1|2|a' 'b1|2|b' >cluster.tsv
	tsv 'job|state|place|since' 'x|running|a1:0|0' 'y|running|b1:0|0' >leases.tsv
	tsv 'job|submit|gpus|same_rack|limit_s' 'x|0|1||9000' 'y|0|1||8000' 'gang|0|2|yes|200' >jobs.tsv
	sw-plan --now 90 --guard no . | columns job action place |
		same 'x|lapse|a1:0' 'y|extend|b1:0' 'gang|create|a1:0,a1:1' 'x|create|b1:1'
	sw-plan --now 90 --guard no --min-lease 600 . | columns action | same extend extend
}

@test "a gang as wide as a rack gets room under a stream of jobs, preemptible or not" {
	tsv 'node|gpus|rack' {a,b}'1|4|a' {a,b}'2|4|b' >cluster.tsv
	sw-gen --count 900 --gangs 1:1 --static 1 --sizes 1800:1 --utilization 0.95 --gpus 16 |
		awk -F '\t' -v OFS='\t' 'NR == 1 { print $0, "same_rack"; next } { print $0, "" }
			END { print "gang", 6000, 8, "", "gang", "static", 10, "1:180", "1:10", "yes" }' >trace.tsv
	for share in 1 0.5 0; do
		sw-sim --cluster cluster.tsv --preemptible-share $share trace.tsv | sw-report --by job >jobs.tsv
		holds "$(columns job rho_share <jobs.tsv | sed -n 's/^gang|//p') <= 2"
	done
}

@test "the most urgent job takes the fastest type, and rho and H allow for the speeds" {
	tsv 'node|gpus|type|speed' 'fast|1|h|3' 'slow|1|v|' >cluster.tsv
	tsv 'key|value' 'now|300' 'guard|no' 'restart|0' >settings.tsv
	# The mean speed is 2, so fair times are 300 and 1,500 s; H is 3,000 s at a speed of 3.
	plan 'job|submit|gpus|epochs|profile' 'a|0|1|6|1:100' 'b|0|1|30|1:100' |
		columns rho h_s place speed r1 r2 |
		same '2|1000|fast:0|3|1|0' '1.2|1000|slow:0||1|1'
}

@test "a move to a faster type is not taken for a change of regime" {
	tsv 'node|gpus|type|speed' 'fast|1|h|2' 'slow|1|v|1' >cluster.tsv
	tsv 'job|submit|gpus|epochs|batch' 'a|0|1|10|32' >jobs.tsv
	tsv 'job|state|place|since|served_s|served_speed' 'a|running|fast:0|200|200|1' >leases.tsv
	# Two epochs of 100 s on the slow GPU, and two of 50 s on the fast one: 6 x 100 s remain.
	for times in '|||' '100|200|250|300'; do
		IFS='|' read -r t1 t2 t3 t4 <<<"$times"
		tsv 'job|epoch|batch|seconds|time' "a|1|32|100|$t1" "a|2|32|100|$t2" "a|3|32|50|$t3" \
			"a|4|32|50|$t4" | sw-predict --jobs jobs.tsv --leases leases.tsv --cluster cluster.tsv \
			--now 300 | columns forecast epoch_s attained_s remaining_s | same '32:10|32:100|400|600'
	done
}

@test "leases remember the speed of each run" {
	tsv 'job|state|place|since|served_s|speed|served_speed' 'a|running|n1:0|100|100|4|1' >leases.tsv
	tsv 'job|place|speed|now' 'a|n2:0|2|400' | sw-lease --leases leases.tsv --next next.tsv >/dev/null
	columns served_s speed served_speed <next.tsv | same '400|2|3.25'
}

@test "the simulator runs a job at its type's speed, and knowing the speeds shortens jobs" {
	tsv 'node|gpus|type|speed' 'n1|4|old|1' 'n2|4|new|2.5' >cluster.tsv
	tsv 'job|submit|gpus|profile|regimes' 'a|0|1|1:1000|1:1' | sw-sim --cluster cluster.tsv |
		columns finish | same 420
	sw-gen --count 80 --gangs 1:3,2:1 --rate 8 >trace.tsv
	aware=$(sw-sim --cluster cluster.tsv trace.tsv | sw-report | columns avg_jct_s)
	blind=$(sw-sim --cluster cluster.tsv --hide-speeds trace.tsv | sw-report | columns avg_jct_s)
	holds "$aware < 0.95 * $blind"
}

@test "columns that contradict each other are refused with their line" {
	tsv 'node|gpus' 'n1|8' >cluster.tsv
	tsv 'job|submit|gpus|pod_gpus' 'a|0|6|4' >jobs.tsv
	refuses "jobs.tsv:2: pod_gpus: 4 does not divide" sw-plan .
	tsv 'job|submit|gpus|spread' 'a|0|1|zone' >jobs.tsv
	refuses "jobs.tsv:2: spread: name the group" sw-plan .
	tsv 'node|gpus|speed' 'n1|8|1' 'n2|8|2' >cluster.tsv
	refuses "cluster.tsv:3: speed: 2, but another node of its type has 1" sw-plan .
}

@test "a fleet's columns on the nodes alone change no plan, and add no column" {
	cp -R "$ROOT/examples/snapshot" D
	sw-plan --keep before D >/dev/null
	awk -v OFS='\t' '{ print $0, (NR == 1 ? "cpus" OFS "mem_gib" OFS "speed" : 64 OFS 256 OFS 1) }' \
		"$ROOT/examples/snapshot/cluster.tsv" >D/cluster.tsv
	sw-plan --keep after D >/dev/null
	diff -r before after
	head -n 1 after/place.tsv | tr '\t' '\n' | matching -Ex 'speed|firm|cpus|priority_class' | same
}

# pod_shares: the percentage of pods of each archetype, and of those that are spread.
pod_shares() {
	columns model gpus pod_gpus spread | awk -F '|' '{ pods = $3 ? $2 / $3 : 1; all += pods
		n[$1] += pods; n["spread"] += pods * ($4 != "") } END { for (m in n) print m, 100 * n[m] / all }'
}

@test "BigFleet's archetypes have the source's shares of pods, and about 42% are spread" {
	sw-gen --catalog bigfleet --count 200000 --seed 1 | pod_shares >shares
	# The source's weights add up to 102. A large gang is 160 pods, so its share is the noisiest.
	for want in tiny-stateless:70 cpu-service:12 cpu-batch:6 memory-cache:3 stateful-db:3 \
		gpu-inference:2 gpu-training-small:2 gpu-training-medium:2 gpu-training-large:1 \
		critical-realtime:1 spread:43.4; do
		holds "($(sed -n "s/^${want%:*} //p" shares) - ${want#*:} / 1.02)^2 < 0.5^2"
	done
}

@test "weights can be solved from a mix of machines" {
	tsv 'model|sizes|machines|pods_per_node|pod_gpus|min_pods|max_pods' 'cpu|9:1|1|100|0||' \
		'train|9:1|3|1|8|2|4' 'none|9:1||1|0||' >catalog.tsv
	# One machine in four has 100 pods, and three have one each.
	sw-gen --catalog catalog.tsv --weights machines --count 50000 | pod_shares >shares
	near "$(sed -n 's/^train //p' shares)" '100 * 3 / 103' 0.1
	run -1 grep none shares
}

@test "a deploy burst is 50 to 500 replicas within 30 s" {
	sw-gen --catalog bigfleet --count 40000 --bursts 0.5 | columns group submit |
		awk -F '|' '$1 != "" { if (!n[$1]++) first[$1] = $2; last[$1] = $2 }
			END { for (g in n) if (n[g] > 40) { rows += n[g]; bad += n[g] > 500 || last[g] - first[g] > 31 }
				print rows / NR, bad }' >result
	read -r share bad <result
	near "$share" 0.5 0.2
	[ "$bad" = 0 ]
}

@test "a job that accepts any type leaves the only type of another to it, even by moving" {
	tsv 'node|gpus|type' 'n1|1|a' 'n2|1|v' >cluster.tsv
	set -- 'job|submit|gpus|types|limit_s' 'any|0|1||600' 'picky|0|1|a|9000'
	plan "$@" | columns place | same n2:0 n1:0
	tsv 'job|state|place' 'any|running|n1:0' >leases.tsv
	plan "$@" | columns place | same n2:0 n1:0
}

@test "a time limit is in real seconds on any type" {
	for speed in 0.5 2; do
		tsv 'node|gpus|type|speed' "n1|1|a|$speed" >cluster.tsv
		plan 'job|submit|gpus|limit_s' 'a|0|1|1180' | columns h_s r9 r10 | same '1180|1|0'
		sw-sim --snapshot . | columns finish | same 1200
	done
}

@test "no other row takes the rack that a group's first row chose for it" {
	tsv 'node|gpus|cpus|rack' 'n1|0|16|a' 'n2|0|16|b' >cluster.tsv
	plan 'job|submit|gpus|cpus|group|same_rack' 'a|0|0|8|g|yes' 'b|1|0|8||' 'c|2|0|8|g|yes' |
		columns place | same n1 n2 n1
}
