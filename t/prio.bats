#!/usr/bin/env bats
# sw-prio and sw-audit. The captures in t/fair are from Slurm 22.05.8.

load helper

FAIR=$ROOT/t/fair

# captured CASE TIME: our priorities there, at the time in the controller's own state file.
captured() {
	local d=$FAIR/$1

	sw-prio --config "$d/config.txt" --now "$2" --sshare "$d/sshare.txt" --assoc "$d/assoc.txt" \
		--qos "$d/qos.txt" --squeue "$d/squeue.txt" --sprio "$d/sprio.txt"
}

CASES=(tree:1798177123 classic:1798177246 tree-small-decay1:1798177372)

# priorities LINE ...: of queue.tsv at 1000 s, under this configuration.
priorities() {
	printf '%s\n' "$@" >slurm.conf
	sw-prio --config slurm.conf --now 1000 queue.tsv | columns job priority
}

@test "every priority and term equals sprio's" {
	for case in "${CASES[@]}"; do
		captured "${case%:*}" "${case#*:}" |
			columns job partition user priority site prio_{age,assoc,fairshare,size,partition,qos} nice >ours
		tail -n +2 "$FAIR/${case%:*}/sprio.txt" | cut -d '|' -f 1-12 >theirs
		[ "$(grep -cFxf theirs ours)" = 13 ]
	done
}

@test "the priority of each held, dependent or future job equals squeue's" {
	for case in "${CASES[@]}"; do
		captured "${case%:*}" "${case#*:}" | columns job priority >ours
		grep '^2[567]|' "$FAIR/${case%:*}/squeue.txt" | cut -d '|' -f 1,9 >theirs
		[ "$(grep -cFxf theirs ours)" = 3 ]
	done
}

@test "sw-audit agrees with the captures, and finds when Slurm had worked them out" {
	for case in "${CASES[@]}"; do
		sw-audit "$FAIR/${case%:*}" >audit.tsv
		head -1 audit.tsv | same "# priorities as of ${case#*:}"
		[ "$(grep -c '^priority.*yes' audit.tsv)" = 13 ]
		[ "$(grep -c '^fairshare.*yes' audit.tsv)" -ge 16 ]
	done
}

@test "sw-audit names what differs, and fails" {
	cp -R "$FAIR/tree" 'a=b c'
	sed -i 's/^low|10|/low|20|/' 'a=b c/qos.txt'
	sed -i 's/|0.937500|/|0.937502|/' 'a=b c/sshare.txt'
	run -1 --separate-stderr sw-audit 'a=b c'
	# shellcheck disable=SC2154 # run sets stderr
	[ "$stderr" = 'sw-audit: 2 of 29 values differ' ]
	tail -n +2 <<<"$output" | columns agrees user slurm ours terms | grep ^no |
		same 'no|judy|0.937502|0.937500|' 'no|carol|4327|4827|qos'
	refuses 'nowhere/config.txt: cannot be read' sw-audit nowhere
}

@test "age is capped, and does not accrue while a job is held, dependent or not yet eligible" {
	tsv 'job|submit|eligible|held|held_s|blocked' 'old|0||||' 'young|700||||' 'later|0|940|||' \
		'was-held|400|||480|' 'blocked|0||||yes' 'held|0||yes||' >queue.tsv
	priorities PriorityWeightAge=1000 PriorityMaxAge=10 |
		same 'old|1000' 'young|500' 'was-held|200' 'later|100' 'blocked|1' 'held|0'
	priorities PriorityWeightAge=1000 PriorityMaxAge=10 PriorityFlags=ACCRUE_ALWAYS | grep blocked |
		same 'blocked|1000'
}

@test "size favours large jobs, small ones, or those that are large for their time" {
	tsv 'job|submit|nodes|cpus|limit_s' 'all|0|4|32|480' 'one|0|1|2|60' >queue.tsv
	size=(PriorityWeightJobSize=6400 'NodeName=n[1-4] Sockets=2 CoresPerSocket=4')
	priorities "${size[@]}" | same 'all|6400' 'one|1000'
	priorities "${size[@]}" PriorityFavorSmall=YES | same 'one|5400' 'all|1'
	priorities "${size[@]}" PriorityFlags=SMALL_RELATIVE_TO_TIME | same 'one|1600' 'all|800'
}

@test "a priority stays within 1 and 4294967295" {
	tsv 'job|submit|nice|site' 'top|0|-5|' 'less|0|2147483645|' 'least|1000|7|3' >queue.tsv
	priorities PriorityWeightAge=4294967295 PriorityMaxAge=1 |
		same 'top|4294967295' 'less|2147483650' 'least|1'
}

@test "slurm.conf is read with its includes, defaults, continued lines and comments" {
	mkdir etc
	printf '%s\n' 'NodeName=DEFAULT CPUs=4 Gres=gpu:2 # CPUs=9' "NodeName=n[1-2] \\" '  Gres=gpu:a100:4' \
		'NodeName=n3' 'PartitionName=p Nodes=ALL Default=YES' >etc/nodes.conf
	printf '%s\n' 'priorityweighttres="CPU=120,GRES/gpu=1000"' 'Include nodes.conf' >etc/slurm.conf
	tsv 'job|submit|cpus|gpus|x_note' 'j|0|3|2|kept' | sw-prio --config etc/slurm.conf --now 0 |
		columns prio_tres x_note | same '230|kept'
}

@test "a node's fields after OS are read, and the text of its Reason is not taken for fields" {
	tsv 'job|submit|tres' 'j|0|mem=500M' >queue.tsv
	priorities PriorityWeightTRES=Mem=100 'PartitionName=p Nodes=n1 Default=YES' \
		'NodeName=n1 CPUTot=4 OS=Linux 6.1 #1 SMP RealMemory=2000 Reason=bad RealMemory=low' | same 'j|25'
}

@test "Agave's factor can stand in for Slurm's" {
	tsv 'account|user|usage' 'root|r|36000000' | sw-share --accounts - --algorithm agave >shares.tsv
	echo PriorityWeightFairshare=1000 >slurm.conf
	tsv 'job|submit|user' 'j|0|r' | sw-prio --config slurm.conf --accounts shares.tsv --now 0 |
		columns priority | same 500
}

@test "a weight without its input, or a job with an unknown name, is refused" {
	cd "$ROOT/examples/slurm"
	prio=(sw-prio --config slurm.conf --now 0)
	refuses 'PriorityWeightFairshare needs the account tree' "${prio[@]}" queue.tsv
	refuses 'PriorityWeightQOS needs' "${prio[@]}" --sshare sshare.txt queue.tsv
	prio+=(--sshare sshare.txt --qos qos.txt)
	refuses "stdin:2: qos: 'x' is not in qos.txt" "${prio[@]}" < <(tsv 'job|submit|user|qos' 'j|0|ana|x')
	refuses "stdin:2: user: sshare.txt has no fair share for 'zed'" "${prio[@]}" < <(tsv 'job|submit|user' 'j|0|zed')
	refuses 'stdin:1: PriorityWeightAge' sw-prio --config - --now 0 queue.tsv <<<PriorityWeightAge=-1
	refuses 'stdin:1: PriorityWeightAg: no such key; should this be PriorityWeightAge?' \
		sw-prio --config - --now 0 queue.tsv <<<PriorityWeightAg=5000
}

@test "a TRES may have a negative weight" {
	printf '%s\n' PriorityWeightPartition=1000 PriorityWeightTRES=GRES/gpu=-1000 \
		'NodeName=g1 CPUs=8 Gres=gpu:4' 'PartitionName=p Nodes=g1 Default=YES' >slurm.conf
	tsv 'job|submit|gpus' '1|0|1' | sw-prio --config slurm.conf --now 60 | columns priority prio_tres |
		same '750|-250'
}

# The capture is from Slurm 24.11.5.
@test "a job with several QOS has the highest, and one that cannot be audited costs only its rows" {
	sw-audit "$FAIR/several-qos" | sed 1d | columns job ours | grep '^3' | same '32|9644' '32|9644' '33|4644'
	cp -R "$FAIR/several-qos" odd
	sed -i 's/|normal,high|/|gone|/' odd/squeue.txt
	run -1 --separate-stderr sw-audit odd
	sed 1d <<<"$output" | columns job agrees terms | grep '^3' | uniq |
		same "32|no|qos: 'gone' is not in odd/qos.txt" '33|yes|'
}
