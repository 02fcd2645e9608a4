# shellcheck shell=bash
# A cluster with the policies of a university's, for the tests that load cluster.bash.
#
#   node1  4 a100, the feature nvlink      node3  4 v100, which are also 16 shards
#   node2  4 a100                          node4  MIG slices: 3 of 1g.10gb and a 3g.40gb
#   node5  in state FUTURE
#
# The partition gpu has node1 to node4, gpu-short (a higher tier) node1, and cpu node2 and node3.
# The QOS are paid (a high priority), high (it preempts scav), normal, capped (2 GPUs a user) and
# scav (the lowest). They are 900,000 and 100,000 points apart, and the other weights add up to
# 21,300. Dave may use only normal and paid, and Erin only paid.
# Slurm accounts for 70 licences.

site_up() {
	local here licences

	here=$(dirname "${BASH_SOURCE[0]}")
	licences=$(seq -s , -f 'tool%g' 70)
	SITE=$BATS_FILE_TMPDIR
	sed '/^NodeName=DEFAULT/q' "$here/slurm.conf" >"$SITE/slurm.conf"
	cat >>"$SITE/slurm.conf" <<-END
		NodeName=node1 Port=17001 Gres=gpu:a100:4 Features=nvlink
		NodeName=node2 Port=17002 Gres=gpu:a100:4
		NodeName=node3 Port=17003 Gres=gpu:v100:4,shard:16
		NodeName=node4 Port=17004 Gres=gpu:1g.10gb:3,gpu:3g.40gb:1 CPUs=8 RealMemory=32000
		NodeName=node5 Port=17005 NodeAddr=127.0.0.1 State=FUTURE
		PartitionName=gpu Nodes=node[1-4] MaxTime=7-0 Default=YES
		PartitionName=gpu-short Nodes=node1 MaxTime=60 PriorityTier=2
		PartitionName=cpu Nodes=node[2-3]
		GresTypes=gpu,shard
		PriorityWeightQOS=1000000
		PreemptType=preempt/qos
		PreemptMode=REQUEUE
		Licenses=$licences
		AccountingStorageTRES=gres/gpu,gres/gpu:a100,gres/gpu:v100,license/${licences//,/,license/}
	END
	cat >"$SITE/gres.conf" <<-END
		NodeName=node[1-2] Name=gpu Type=a100 File=/run/gpu[0-3]
		NodeName=node3 Name=gpu Type=v100 File=/run/gpu[0-3]
		NodeName=node3 Name=shard Count=16
		NodeName=node4 Name=gpu Type=1g.10gb File=/run/gpu[0-2]
		NodeName=node4 Name=gpu Type=3g.40gb File=/run/gpu3
	END
	cluster_up
	lab sacctmgr -i >/dev/null <<-END
		modify qos normal set Priority=10
		add qos scav Priority=0
		add qos capped Priority=10 MaxTRESPerUser=gres/gpu=2
		add qos high Priority=10 Preempt=scav
		add qos paid Priority=100
		modify user alice,bob,carol set qos=normal,scav,capped,high,paid DefaultQOS=normal
		add user dave account=ml qos=normal,paid DefaultQOS=normal
		add user erin account=ml qos=paid DefaultQOS=paid
	END
	eventually 60 lab_as erin sbatch --test-only -q paid --wrap true 2>/dev/null
}
