#!/usr/bin/env bats
# A capture carries what decides whether a job can start. site.bash describes the cluster.

load ../helper
load lab
load cluster
load site

setup_file() {
	site_up
}

teardown_file() {
	lab_down
}

capture() {
	as bob sw-capture snap
}

estimated() {
	! job_is "$1" StartTime N/A
}

# starts_in_plan JOB: the nodes that the plan gives it now.
starts_in_plan() {
	sw-plan snap | rows "$1" place | sed 's/:[0-9]*//g' | tr , '\n' | sort -u
}

# simulated JOB COLUMN: its start or finish in a simulation from the capture.
simulated() {
	sw-sim --snapshot snap >simulated
	rows "$1" "$2" <simulated
}

@test "a job waits for the node that has its feature, and keeps to its partition" {
	init --level advisory
	first=$(submit alice --gres gpu:4 -C nvlink -t 600 --comment 'sw: epochs=1 profile=1:300')
	running "$first"
	job=$(submit bob --gres gpu:1 -C nvlink -t 10)
	eventually 60 estimated "$job"
	round
	as bob sw-why state "$job" >why
	# The other job says that it needs five minutes, and Slurm goes by its limit of ten hours.
	grep -q 'idle do not suit it' why
	grep -q 'start: *expected .*(in [45]m' why
	run -1 grep 'is given\|the plan starts it' why
	capture
	rows "$job" features <snap/jobs.tsv | same nvlink,partition=gpu
	starts_in_plan "$job" | same
	sw-plan snap 2>&1 >/dev/null | same

	sed -n 's/^node1/other/p' snap/cluster.tsv | sed 's/gpu-short/b/g; s/\bgpu\b/a/g' >row
	cat row >>snap/cluster.tsv
	starts_in_plan "$job" | same
	sed -i '/^other/s/partition=a\b/partition=gpu/' snap/cluster.tsv
	starts_in_plan "$job" | same other
}

@test "a job is not given a node whose cores or GPUs are held by jobs without GPUs" {
	init --level advisory
	cores=$(submit alice -p cpu -w node2 -c 16 -t 30)
	running "$cores" "$(submit alice --gres gpu:4 -C nvlink -t 60)" "$(submit alice --gres shard:2 -t 20)"
	a100=$(submit bob --gres gpu:a100:1 -t 10)
	v100=$(submit bob --gres gpu:v100:4 -t 10)
	capture
	rows "$cores" gpus cpus <snap/jobs.tsv | same '0|16'
	columns reservation place <snap/reservations.tsv | same 'shards@node3|node3:3'
	starts_in_plan "$a100" | same
	starts_in_plan "$v100" | same
	round
	for job in "$a100" "$v100"; do
		job_is "$job" State PENDING
		as bob sw-why state "$job" >"why.$job"
		run -1 grep 'is given' "why.$job"
	done
	grep -q 'CPU' "why.$a100"
	grep -q 'shards' "why.$v100"

	end_job "$cores"
	running "$a100"
	round
	columns job <state/latest/jobs.tsv | matching -x "$cores" | same
	eventually 90 healthy
}

@test "a job that cannot end before maintenance is expected after it" {
	init --level advisory
	lab scontrol create reservation ReservationName=repair Users=root Flags=MAINT \
		StartTime=now+1800 Duration=120 Nodes=ALL
	job=$(submit bob --gres gpu:1 -t 60)
	eventually 60 says ReqNodeNotAvail job_field "$job" Reason
	capture
	round
	lab scontrol delete ReservationName=repair
	IFS='|' read -r start end < <(columns start end <snap/reservations.tsv)
	holds "$end - $start == 7200"
	rows "$job" held <snap/jobs.tsv | same no
	starts_in_plan "$job" | same
	holds "$(simulated "$job" start) >= $end"
	as bob sw-why state "$job" >why
	grep -q 'start: *expected .*(in 2h' why
	as bob sw-status --prometheus state | grep '"unfit"\|"waiting"\|waiting.*"bob"' |
		same 'shockwave_jobs{state="waiting"} 1' 'shockwave_jobs{state="unfit"} 0' \
			'shockwave_user_waiting_gpus{user="bob"} 1'
}

# The plan expects node1 to be free within minutes, so that the paid job runs for two hours. Slurm
# goes by the limit of ten hours, and so has a gap on node2 from the twentieth minute.
@test "a short job that Slurm will backfill is expected then, and one with a Nice is left to Slurm" {
	init --level advisory
	running "$(submit alice --gres gpu:a100:4 -C nvlink -t 600 --comment 'sw: epochs=1 profile=1:300')"
	running "$(submit alice --gres gpu:a100:4 -t 20 --comment 'sw: epochs=1 profile=1:1200')"
	paid=$(submit bob -N 2 --gres gpu:a100:4 -q paid -t 120 --comment 'sw: epochs=1 profile=1:7200')
	short=$(submit carol --gres gpu:a100:1 -q scav -t 30)
	niced=$(submit carol --gres gpu:a100:4 -q scav -t 900 --nice=100)
	long=$(submit carol --gres gpu:a100:4 -q scav -t 6000)
	for job in "$paid" "$short" "$niced" "$long"; do
		eventually 60 estimated "$job"
	done
	at=$(job_field "$short" StartTime | tr T ' ' | cut -c 1-16)
	round
	as bob sw-why state "$short" >why
	grep -q "start: *expected $at.* by Slurm's estimate from before the last round changed priorities" why
	run -1 grep 'the plan starts it' why
	{ as bob sw-status --show state || true; } | has "^$short .* ~$at" # it may be stale by now
	as bob sw-why state "$niced" >why
	grep -q 'reason: *not yet: Slurm decides, since a Nice changes its place' why
	grep -q "start: *expected .* by Slurm's estimate" why
	grep -q '^range:' why
	run -1 grep '^bid:' why
}

@test "dependent jobs, and an array under a throttle and a limit of its QOS, run in their turn" {
	first=$(submit alice --gpus 1 -t 10)
	second=$(submit alice --gpus 1 -t 10 -d "afterok:$first")
	capped=$(submit bob --gpus 1 -t 10 -q capped --array 1-5)
	throttled=$(submit carol --gpus 1 -t 10 --array 1-2%1)
	last=$(submit alice --gpus 1 -t 10 -d "afterany:$throttled")
	running "$first" "${capped}_1" "${capped}_2" "${throttled}_1"
	eventually 60 job_is "${capped}_3" Reason QOSMaxGRESPerUser
	eventually 60 job_is "${throttled}_2" Reason JobArrayTaskLimit
	capture
	rows "$second" held after <snap/jobs.tsv | same "no|$first"
	rows "$last" after may_fail <snap/jobs.tsv |
		same "${throttled}_1,${throttled}_2|${throttled}_1,${throttled}_2"
	rows "${capped}_5" held quotas <snap/jobs.tsv | same 'no|qos/capped/bob:gpus=2'
	rows "${throttled}_2" held quotas <snap/jobs.tsv | same "no|array/$throttled:jobs=1"
	sw-plan snap | columns action | sort -u | same extend
	holds "$(simulated "$second" start) >= $(simulated "$first" finish)"
	holds "$(simulated "${capped}_5" start) >= $(simulated "${capped}_3" finish)"
	holds "$(simulated "$last" start) >= $(simulated "${throttled}_2" finish)"
}

@test "limits of a partition's QOS and of associations are quotas too" {
	lab sacctmgr -i modify account bio set GrpTRES=gres/gpu=9
	lab sacctmgr -i modify user carol set GrpTRES=gres/gpu=7
	lab scontrol update PartitionName=gpu-short QoS=capped
	job=$(submit carol --gpus 1 -p gpu-short -t 5)
	capture
	lab scontrol update PartitionName=gpu-short QoS=
	lab sacctmgr -i modify account bio set GrpTRES=gres/gpu=-1
	lab sacctmgr -i modify user carol set GrpTRES=gres/gpu=-1
	rows "$job" quotas <snap/jobs.tsv |
		same 'qos/capped/carol:gpus=2,account/bio:gpus=9,account/bio/carol:gpus=7'
}

@test "the flags OverPartQOS and Relative change which limit holds" {
	lab scontrol update PartitionName=gpu-short QoS=capped
	lab sacctmgr -i add qos over Flags=OverPartQOS MaxTRESPerUser=gres/gpu=4 Priority=10
	lab sacctmgr -i modify user carol set qos+=over
	eventually 60 as carol sbatch --test-only -q over --wrap true
	job=$(submit carol --gpus 3 -p gpu-short -q over -t 5)
	running "$job"
	capture
	lab scontrol update PartitionName=gpu-short QoS=
	rows "$job" quotas <snap/jobs.tsv | same 'qos/over/carol:gpus=4'

	# 23.11 brought the flag. Half of the cluster is 8 GPUs.
	lab sacctmgr -i modify qos over set Flags=Relative MaxTRESPerUser=gres/gpu=50 || return 0
	capture
	rows "$job" quotas <snap/jobs.tsv | same 'qos/over/carol:gpus=8'
}

@test "a job keeps to those of its partitions whose state and size let it start" {
	running "$(submit alice --gpus 16 -t 30)"
	both=$(submit bob --gres gpu:1 -p gpu,gpu-short -t 10)
	long=$(submit bob --gres gpu:1 -p gpu,gpu-short -t 100)
	short=$(submit bob --gres gpu:1 -p gpu-short -t 10)
	range=$(submit bob --gpus a100:4 -N 1-2 -t 10)
	capture
	rows "$both" features <snap/jobs.tsv | has gpu-short
	rows "$long" features <snap/jobs.tsv | same partition=gpu
	lab scontrol update PartitionName=gpu-short State=INACTIVE PriorityTier=2048
	lab scontrol update PartitionName=gpu MaxNodes=1
	capture
	lab scontrol update PartitionName=gpu-short State=UP PriorityTier=2
	lab scontrol update PartitionName=gpu MaxNodes=UNLIMITED
	rows "$both" features <snap/jobs.tsv | same partition=gpu
	rows "$short" held <snap/jobs.tsv | same yes
	rows "$range" max_nodes <snap/jobs.tsv | same 1
}

@test "a node that does not respond gets no job" {
	running "$(submit alice --gres gpu:4 -C nvlink -t 30)"
	silent() {
		lab scontrol update NodeName=node2 State=NoResp
		sleep 3 # an answer that is still on its way would clear the state again
		capture
		columns node state <snap/cluster.tsv | has -x 'node2|drain'
	}
	slurmd=$(lab cat /run/node2.pid)
	lab kill -STOP "$slurmd"
	eventually 60 silent
	job=$(submit bob --gres gpu:a100:1 -t 10)
	capture
	lab kill -CONT "$slurmd"
	starts_in_plan "$job" | same
}

@test "node counts, CPUs, memory and exclusive use are those asked for, not Slurm's guess" {
	running "$(submit alice --gpus 16 -t 30)"
	range=$(submit bob -N 1-4 --gres gpu:2 -t 10)
	pods=$(submit bob -N 2 --gres gpu:a100:3 -c 4 --mem 8G -t 10 -J 'run 7')
	whole=$(submit bob --gres gpu:1 --exclusive -t 10)
	eventually 60 estimated "$range"
	capture
	rows "$range" gpus max_nodes exclusive <snap/jobs.tsv | same '2|1|no'
	rows "$pods" gpus pod_gpus min_nodes max_nodes cpus mem_gib name <snap/jobs.tsv |
		same '6|3|2|2|8|16|run 7'
	rows "$whole" exclusive <snap/jobs.tsv | same yes
}

@test "what is not modelled is said, with Slurm's estimate and no other" {
	init --level advisory
	running "$(submit alice --gpus 16 -t 30)"
	wide=$(submit bob --gpus 12 -t 10)
	licensed=$(submit bob --gpus 1 -L tool70 -t 10)
	avoiding=$(submit bob --gpus 1 -x node1 -t 10)
	eventually 60 estimated "$wide"
	round
	rows "$licensed" unmodelled <state/latest/jobs.tsv | same 'it needs a licence'
	rows "$avoiding" unmodelled <state/latest/jobs.tsv | same 'it names nodes to use or to avoid'
	as bob sw-why state "$wide" >why
	grep -q 'reason: *not yet: Slurm decides, since it needs GPUs of several types' why
	grep -q "the start is Slurm's own estimate" why
	run -1 grep 'never fits\|unfit' why
}

# A priority is exact only once Slurm has calculated it again, which it does each minute.
@test "sw-audit is exact with a FUTURE node, 70 licences, SLURM_CLUSTERS and a job over two types" {
	running "$(submit alice --gpus 16 -t 30)"
	wide=$(submit bob --gpus 12 -t 10)
	plain=$(submit bob --gpus 1 -t 10)
	exact() {
		sleep 3
		[ "$(lab sprio -h -j "$wide" -o %J)" != "$(lab sprio -h -j "$plain" -o %J)" ] &&
			as bob env SLURM_CLUSTERS=lab sw-audit >audit
	}
	eventually 200 exact || { cat audit; false; }
	sed 1d audit | columns job agrees | grep '^[0-9]' | same "$wide|yes" "$plain|yes"
}
