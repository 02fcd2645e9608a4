#!/usr/bin/env bats
# sw-backfill, and the simulator's slurm policy.

load helper

setup() {
	cd "$BATS_TEST_TMPDIR" || return
	tsv 'node|gpus|type' 'node1|4|a100' 'node2|4|a100' 'node3|4|v100' 'node4|2|v100' >cluster.tsv
}

plan() {
	sw-backfill --cluster cluster.tsv "$@" | columns job decision expected_start expected_nodes
}

@test "as in the capture, jobs of 20 and 50 minutes backfill before the wide job, and one of 90 does not" {
	# The two that Slurm backfilled, at 1798177277, are put back in the queue.
	sed -E '/^22[35]/ s/RUNNING/PENDING/' "$ROOT/t/fair/backfill.txt" >squeue.txt
	# Slurm rounded the last two starts down to the minute: 1798184460.
	plan --now 1798177277 --squeue squeue.txt | grep -v running |
		same '221|wait|1798180867|node1,node2' '222|wait|1798184467|node1' \
			'223|backfill|1798177277|node2' '224|wait|1798184467|node2' '225|backfill|1798177277|node2'
	plan --now 1798177336 --squeue "$ROOT/t/fair/backfill.txt" | grep -c 'wait|17981808\|wait|17981844' | same 3
}

@test "a waiting job reserves whole nodes, or only its GPUs" {
	tsv 'node|gpus' 'n|4' >cluster.tsv
	tsv 'job|priority|gpus|limit_s|start|nodelist' 'r||2|100|0|n' 'a|9|3|50||' 'b|8|1|500||' >queue.tsv
	plan --now 10 queue.tsv | same 'r|running||' 'a|wait|100|n' 'b|wait|150|n'
	plan --now 10 --reserve gpus queue.tsv | same 'r|running||' 'a|wait|100|n' 'b|backfill|10|n'
	plan --now 200 queue.tsv | grep '^a' | same 'a|wait|201|n'
}

@test "types, partitions, tiers and the state of nodes are respected" {
	printf '%s\n' 'NodeName=a[1-2] Gres=gpu:a100:4' 'NodeName=v1 Gres=gpu:v100:4' 'NodeName=c1' \
		'NodeName=v2 Gres=gpu:v100:4 State=DRAIN' 'PartitionName=all Nodes=ALL Default=YES MaxTime=10' \
		'PartitionName=own Nodes=a2 PriorityTier=5' >slurm.conf
	tsv 'job|priority|gpus|type|partition|limit_s|held' 'v|9|4|v100|||' 'w|8|4|v100|||' 'o|1|4||own|60|' \
		'long|7|1|||601|' 'wide|6|13||||' 'h|5|1||||yes' |
		sw-backfill --config slurm.conf --now 0 | columns job decision expected_start expected_nodes reason |
		same 'o|start|0|a2|' 'v|start|0|v1|' 'w|wait|600|v1|' \
			"long|stall|||its time limit is over its partition's" \
			'wide|stall|||the nodes that it may use, and that are up, are too few' 'h|stall|||it is held'
}

@test "on random queues each job gets the earliest start that delays no job before it" {
	for seed in $(seq 40); do
		awk -v s="$seed" 'function draw(n) { s = s * 48271 % 2147483647; return s % n }
			BEGIN { OFS = "\t"; print "job", "priority", "gpus", "nodes", "limit_s"
				for (j = 1; j <= 40; j++) { n = 1 + draw(3); print j, 1 + draw(99), n * (1 + draw(4)), n, 1 + draw(12) } }' |
			sw-backfill --cluster cluster.tsv --now 0 --reserve gpus |
			columns job priority gpus nodes limit_s expected_start expected_nodes >planned
		# Second by second, with no knowledge of the jobs behind.
		awk -F '|' 'function room(node, from,  t) {
				for (t = from; t < from + $5; t++) if (used[node, t] + $3 / $4 > (node == 4 ? 2 : 4)) return 0
				return 1
			}
			{
				if (NR > 1 && $2 > last) print "out of order: " $0
				last = $2
				for (first = 0; room(1, first) + room(2, first) + room(3, first) + room(4, first) < $4;) first++
				if (first != $6 || split($7, on, ",") != $4) print "expected " first ": " $0
				for (k = 1; k <= $4; k++) {
					if (!room(n = substr(on[k], 5) + 0, $6)) print "no room: " $0
					for (t = $6; t < $6 + $5; t++) used[n, t] += $3 / $4
				}
			}
			END { if (NR != 40) print NR " rows" }' planned | same
	done
}

@test "a queue that cannot be planned is refused with its line" {
	refused() {
		tsv 'job|priority|gpus|start|nodelist' "$2" >queue.tsv
		refuses "queue.tsv:2: $1" sw-backfill --cluster cluster.tsv --now 0 queue.tsv
	}
	refused 'priority: a job that waits needs one' 'j||1||'
	refused "nodelist: 'node9' is not in the cluster" 'j||1|0|node9'
	refused 'gpus: 7, but its nodes have 6' 'j||7|0|node[3-4]'
	refused 'nodelist: a job with a start runs' 'j|1|1|0|'
	refused 'start: a running job needs one' 'j||1||node1'
}

# starts [OPTION ...]: under the slurm policy, from rows of job|submit|gpus|user|limit_s|qos|run time.
starts() {
	{ echo 'job|submit|gpus|user|limit_s|qos|profile|regimes'; sed -E 's/([0-9]+)$/1:\1|1:1/'; } | tr '|' '\t' |
		sw-sim --gpus 4 --policy slurm --round 1 --restart 0 "$@" | columns job start starts
}

@test "the slurm policy backfills by time limits, not by true run times, and never preempts" {
	printf '%s\n' PriorityType=priority/basic SchedulerParameters=bf_interval=1 >slurm.conf
	printf '%s\n' 'a|0|2|u|1000||900' 'wide|1|4|u|500||100' 'vague|2|1|u|2000||10' 'short|3|1|u|500||400' |
		starts --config slurm.conf | same 'a|0|1' 'wide|900|1' 'vague|1000|1' 'short|3|1'
}

@test "under the slurm policy a heavy user goes last, unless the QOS outweighs that" {
	printf '%s\n' 'a|0|4|heavy|||900' 'b|1|4|heavy||urgent|100' 'c|2|4|light|||100' >rows
	starts <rows | same 'a|0|1' 'b|1000|1' 'c|900|1'
	printf '%s\n' PriorityWeightFairshare=100 PriorityWeightQOS=1000 >slurm.conf
	starts --config slurm.conf --qos "$ROOT/examples/slurm/qos.txt" <rows | same 'a|0|1' 'b|900|1' 'c|1000|1'
	tsv 'job|submit|gpus|qos|profile|regimes' 'j|0|1|typo|1:9|1:1' >trace.tsv
	refuses "trace.tsv:2: qos: 'typo' is not in" \
		sw-sim --gpus 4 --policy slurm --qos "$ROOT/examples/slurm/qos.txt" trace.tsv
}

@test "under the slurm policy a job without GPUs does not queue" {
	printf '%s\n' 'a|0|3|u|||900' 'b|1|4|u|||100' 'c|2|0|u|||100' | starts | same 'a|0|1' 'b|900|1' 'c|2|1'
}

@test "the slurm policy keeps a job to its type" {
	tsv 'job|submit|gpus|types|profile|regimes' 'a|0|6|v100|1:100|1:1' 'b|0|2|v100|1:100|1:1' 'c|1|8||1:100|1:1' |
		sw-sim --cluster cluster.tsv --policy slurm --round 1 --restart 0 | columns job start |
		same 'a|0' 'b|100' 'c|1'
}

@test "a node with two types of GPU serves jobs of either, and of none" {
	printf '%s\n' 'NodeName=g1 CPUs=8 Gres=gpu:a100:2,gpu:v100:2' 'PartitionName=p Nodes=g1 Default=YES' >slurm.conf
	tsv 'job|priority|gpus|limit_s|type|start|nodelist' 'r||1|100|v100|0|g1' 'a|9|2|50|a100||' \
		'v|8|1|50|v100||' 'all|7|4|50|||' >queue.tsv
	sw-backfill --config slurm.conf --now 1 queue.tsv | columns job decision expected_start expected_nodes |
		same 'r|running||' 'a|start|1|g1' 'v|start|1|g1' 'all|wait|100|g1'
}

@test "no job starts on a silent node, in a closed partition, or on more nodes than that allows" {
	printf '%s\n' 'NodeName=w1 Gres=gpu:2 State=UNKNOWN' 'NodeName=w2 Gres=gpu:2 State=IDLE+CLOUD+POWERED_DOWN' \
		'NodeName=x1 Gres=gpu:4 State=IDLE*' 'NodeName=x2 Gres=gpu:4 State=MIXED+NOT_RESPONDING' \
		'PartitionName=all Nodes=ALL Default=YES MaxNodes=UNLIMITED State=DRAIN' \
		'PartitionName=old Nodes=ALL State=INACTIVE' 'PartitionName=off Nodes=ALL State=DOWN' \
		'PartitionName=one Nodes=w[1-2] MaxNodes=1' 'PartitionName=big Nodes=ALL MinNodes=2' >slurm.conf
	tsv 'job|priority|gpus|nodes|partition|limit_s' 'a|9|4|||600' 'b|8|4|||600' 'c|7|1||old|' 'd|6|1||off|' \
		'e|5|3||one|' 'f|4|2|2|one|' 'g|3|1|1|big|' 'h|2|2||one|' |
		sw-backfill --config slurm.conf --now 0 | columns job expected_start expected_nodes reason |
		same 'a|0|w1,w2|' 'b|600|w1,w2|' {c,d}'|||its partition starts no jobs' \
			{e,f}'|||it needs more nodes than its partition allows' \
			'g|||it has fewer nodes than its partition requires' 'h|1200|w1|'
}

# on_slurm LINE ...: the starts in a Slurm of two nodes of 4 GPUs that goes by age, with these lines added.
# The rows are job|submit|gpus|user|limit_s|partition|tres|run time. It passes on the words of $FILES.
on_slurm() {
	printf '%s\n' PriorityType=priority/basic 'NodeName=n[1-2] CPUs=8 Gres=gpu:4' \
		'PartitionName=p Nodes=ALL Default=YES' "$@" >slurm.conf
	tsv 'node|gpus' 'n1|4' 'n2|4' >cluster.tsv
	# shellcheck disable=SC2086 # a word for each option
	{ echo 'job|submit|gpus|user|limit_s|partition|tres|profile|regimes'; sed -E 's/([0-9]+)$/1:\1|1:1/'; } | tr '|' '\t' |
		sw-sim --cluster cluster.tsv --policy slurm --clock events --config slurm.conf ${FILES:-} 2>said |
		columns start | paste -sd ' '
}

@test "a job passes another only when backfill runs, and as far as it looks" {
	printf '%s\n' 'a|0|6|u|9000|||8000' 'wide|10|8|u|600|||100' 'short|20|1|u|600|||100' 'long|40|1|v|20000|||100' >rows
	on_slurm <rows | same '0 8000 30 8100'
	on_slurm SchedulerParameters=bf_interval=1 <rows | same '0 8000 20 8100'
	on_slurm schedulerparameters=BF_Interval=600 <rows | same '0 8000 600 8100'
	# The wide job is due after the window, so it reserves nothing.
	on_slurm SchedulerParameters=bf_window=60 <rows | same '0 8000 30 60'
	for line in SchedulerType=sched/builtin SchedulerParameters={bf_interval=-1,bf_max_job_{test,user,part}=1}; do
		on_slurm "$line" <rows | same '0 8000 8100 8100'
	done
}

@test "the main scheduler waits for batch_sched_delay, and sees a deep queue only every sched_interval" {
	printf '%s\n' 'a|0|1|u||||500' 'b|1|1|u||||500' 'c|1|1|u||||500' >rows
	on_slurm <rows | same '0 3 3'
	on_slurm SchedulerParameters=batch_sched_delay=0 <rows | same '0 1 1'
	on_slurm SchedulerParameters=default_queue_depth=1,sched_interval=20 <rows | same '0 3 20'
}

@test "the simulated Slurm keeps to node boundaries, and to the nodes and states of partitions" {
	printf '%s\n' 'a|0|3|u|||node=1|100' 'b|0|3|u|||node=1|200' 'c|0|2|u|||node=1|50' | on_slurm | same '0 0 100'
	printf '%s\n' 'a|0|3|u|||node=1|100' 'b|0|3|u|||node=1|200' 'c|0|2|u|||node=2|50' | on_slurm | same '0 0 0'
	printf '%s\n' 'a|0|4|u||q||100' 'b|0|4|u||q||100' 'c|0|4|u||||100' 'd|0|1|u||old||9' 'e|0|8|u||q||9' |
		on_slurm 'PartitionName=q Nodes=n2' 'PartitionName=old Nodes=ALL State=INACTIVE' | same '0 100 0  '
	has '2 of 5 jobs' said
}

@test "a job waits while a limit of its QOS, its partition's or its association stops it, and others pass" {
	printf '%s\n' 'a|0|2|u|||cpu=4|100' 'b|0|2|u|||cpu=4|100' 'c|0|2|v|||cpu=4|50' >rows
	limited() {
		printf '%s\n' 'Name|Priority|Flags|MaxTRESPU|MaxJobsPU|GrpTRES' "normal|0|$1" "part|0||gres/gpu=4||" >qos.txt
		FILES='--qos qos.txt' on_slurm "${@:2}" <rows
	}
	limited '|gres/gpu=2||' | same '0 100 0'
	limited '||1|' | same '0 100 0'
	limited '|||cpu=8' | same '0 0 100'
	limited 'Relative|gres/gpu=25||' | same '0 100 0'
	limited '|gres/gpu=2||' AccountingStorageEnforce=associations | same '0 0 0'
	limited '|gres/gpu=2||' 'PartitionName=p QOS=part' | same '0 0 0'
	limited 'OverPartQOS|gres/gpu=2||' 'PartitionName=p QOS=part' | same '0 100 0'
	tsv 'account|user|parent' 'top||' 'lab||top' 'lab|u|' 'lab|v|' >accounts.tsv
	printf '%s\n' 'Account|User|GrpTRES|MaxJobs' 'top||gres/gpu=4|' >assoc.txt
	FILES='--accounts accounts.tsv --assoc assoc.txt' on_slurm <rows | same '0 0 100'
	printf '%s\n' 'Cluster|Account|User|MaxJobs' 'here|lab|u|1' 'there|lab|u|9' >assoc.txt
	FILES='--accounts accounts.tsv --assoc assoc.txt' on_slurm ClusterName=here <rows | same '0 100 0'
}
