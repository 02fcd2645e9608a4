#!/usr/bin/env bats
# Our fair shares, priorities and accounting against a live Slurm. SEEDS chooses other trees.

load ../helper
load lab

setup_file() {
	lab_up PriorityDecayHalfLife=0 PriorityUsageResetPeriod=NONE \
		PriorityMaxAge=5 SchedulerParameters=batch_sched_delay=0
	cp "$LAB/etc/slurm.conf" "$LAB/base.conf"
	lab sacctmgr -i add qos high priority=100
	lab sacctmgr -i add qos dear priority=7 usagefactor=2
	lab sacctmgr -i modify qos normal set priority=30
	lab sacctmgr -i modify account root set qos=normal,high,dear
}

teardown_file() {
	lab_down
}

# reconfigure LINE ...: a restart, which also works every factor out anew.
reconfigure() {
	lab_controller stop
	{ cat "$LAB/base.conf"; printf '%s\n' "$@"; } >"$LAB/etc/slurm.conf"
	lab_controller start
}

# none STATE: the queue has no such job.
none() {
	[ -z "$(lab squeue -h -t "${1/all/pending,running,completing}")" ]
}

# grow SEED: writes the scripts that add a random subtree, use it, and queue jobs in it.
grow() {
	awk -v seed="$1" '
		function draw(n) { state = state * 48271 % 2147483647; return state % n }
		function pick(words,  word) { return word[1 + draw(split(words, word, " "))] }
		function rank() { return draw(3) ? "" : " priority=" draw(60) }
		BEGIN {
			state = seed * 7919 + 1
			split("alice bob carol dave erin frank grace heidi ivan judy ken lena", name, " ")
			for (a = 1; a <= 7; a++) {
				account[a] = pick("x m b") seed "a" a
				up = draw(a)
				print "add account " account[a] " parent=" (up ? account[up] : "root") \
					" fairshare=" pick("1 1 1 2 5 30 0 parent") rank() >"tree"
				first = draw(12)
				for (u = draw(4); u > 0; u--) {
					user = name[1 + (first + u) % 12]
					print "add user " user " account=" account[a] \
						" fairshare=" pick("1 1 1 2 7 0 parent") rank() >"tree"
					job = "sbatch -Q -o /dev/null -D /tmp --uid " user " -A " account[a] \
						" -q " pick("normal normal high dear")
					if (draw(3))
						print job " -t 1 -c " 1 + draw(3) " --gpus " draw(2) \
							" --wrap \"sleep " 1 + draw(3) "\"" >"use"
					print job " -t " 1 + draw(30) " -p " pick("gpu debug long gpu,debug") \
						" -N " 1 + draw(2) " -c " 1 + draw(4) " --mem " 1 + draw(9) "G" \
						" --gres gpu:" 1 + draw(2) " --nice=" pick("0 0 50 99999") \
						(draw(6) ? "" : " -a 1-3") " --wrap true" >"queue"
				}
			}
		}'
}

audit() {
	lab sw-audit --keep said >audit.tsv 2>audit.err
}

# DEPTH_OBLIVIOUS may need Slurm's second pass, a minute after the restart.
agrees() {
	reconfigure "$@"
	eventually 80 audit ||
		{ echo "$*"; cut -d '|' -f 1-9 audit.err said/sshare.txt; grep -v yes audit.tsv; false; }
	[ "$(grep -c ^priority audit.tsv)" -ge "$(wc -l <queue)" ]
	[ "$(grep -c ^fairshare audit.tsv)" -gt "$(grep -c 'add user' tree)" ]
}

@test "random account trees agree with sshare and sprio under every algorithm and flag" {
	for seed in ${SEEDS:-1 2 3}; do
		echo "seed $seed"
		grow "$seed"
		lab sacctmgr -i <tree >/dev/null
		reconfigure
		lab sh -e use
		eventually 120 none all
		lab scontrol create reservation=all users=root start=now duration=60 nodes=ALL
		lab sh -e queue
		lab scontrol update job "$(lab squeue -h -o %A -S i | sed -n 1,1p)" SiteFactor=1234
		agrees
		agrees PriorityFlags=NO_FAIR_TREE FairShareDampeningFactor="$seed" PriorityFavorSmall=yes
		[ "$seed" != 1 ] || agrees PriorityFlags=DEPTH_OBLIVIOUS,SMALL_RELATIVE_TO_TIME
		agrees PriorityFlags=NO_NORMAL_ALL,ACCRUE_ALWAYS,SMALL_RELATIVE_TO_TIME PriorityFavorSmall=yes
		lab scancel -t pending
		lab scontrol delete reservation=all
	done
}

@test "live associations for one partition, split arrays, holds and jobs over a limit agree too" {
	reconfigure
	lab sacctmgr -i add account p1,p2,p3 fairshare=0
	lab sacctmgr -i add user alice account=p1 partition=gpu,debug
	lab sacctmgr -i add user bob account=p2,p3
	lab scontrol create reservation=all users=root start=now duration=60 nodes=ALL
	submit() { lab_as "$1" sbatch --parsable -o /dev/null --gpus 1 --wrap true "${@:2}"; }
	array=$(submit alice -A p1 -p gpu -t 5 -a 1-4)
	lab scontrol update job "${array}_2" Nice=77
	lab scontrol update job "$(submit alice -A p1 -p debug -t 5)" Priority=4242
	submit bob -A p2 -p debug -t 60
	submit bob -A p2 -H
	submit bob -A p3 -d "afterok:$array"
	submit bob -A p3 -p long
	# Without a restart, the accounts stay in the order in which they came.
	eventually 80 audit || { cat audit.err; grep -v yes audit.tsv; false; }
	grep -c ^priority audit.tsv | same 5
	lab scancel -t pending
	lab scontrol delete reservation=all
}

@test "sw-backfill predicts which jobs Slurm starts, and when it plans the others" {
	reconfigure SchedulerParameters=bf_interval=1,batch_sched_delay=0
	submit() { lab sbatch --parsable -o /dev/null -D /tmp --wrap 'sleep 600' "$@"; }
	submit -w node1 --gres gpu:4 -t 30
	submit -w node2 --gres gpu:1 -t 60
	submit -N 2 -w 'node[3-4]' --gres gpu:2 -t 120
	eventually 60 none pending
	lab scontrol update partition=gpu state=down
	rank=9000
	for request in '-N 2 --gres gpu:a100:4 -t 60' '--gres gpu:a100:2 -t 180' '--gres gpu:a100:1 -t 20' \
		'--gres gpu:a100:1 -t 90' '--gres gpu:v100:2 -t 200' '--gres gpu:a100:1 -t 50'; do
		# shellcheck disable=SC2086 # several words
		lab scontrol update job "$(submit $request)" Priority=$((rank--))
	done
	eventually 30 audit
	# The partition is down only so that nothing starts before we have looked.
	sed -i 's/|PartitionDown|/|None|/' said/squeue.txt
	sed -i '/^PartitionName=gpu /s/State=DOWN/State=UP/' said/config.txt
	sw-backfill --config said/config.txt --squeue said/squeue.txt --now "$(<said/now.txt)" |
		columns job decision expected_start >ours
	grep -c backfill ours | same 3
	lab scontrol update partition=gpu state=up
	eventually 90 as_foretold || { cat ours theirs; false; }
	lab scancel -u root
	eventually 120 none all
}

as_foretold() {
	lab env SLURM_TIME_FORMAT=%s squeue -h -o '%i|%T|%S' >theirs
	awk -F '|' 'NR == FNR { state[$1] = $2; start[$1] = $3; next }
		$2 == "wait" ? state[$1] != "PENDING" || (start[$1] - $3)^2 > 60^2 : state[$1] != "RUNNING" { exit 1 }' \
		theirs ours
}

@test "the dump of the manual's command is replayed close to what happened" {
	reconfigure SchedulerParameters=bf_interval=1,batch_sched_delay=0
	lab sacctmgr -i add account replay
	lab sacctmgr -i add user carol,dave account=replay
	for job in 1 2 3 4 5 6 7 8; do
		lab_as "$( ((job % 2)) && echo carol || echo dave)" sbatch -Q -o /dev/null -A replay -J 'a|b' -t 1 \
			--gres gpu:a100:4 --wrap 'srun sleep 8'
	done
	eventually 200 none all
	sed -n '/^SLURM_TIME.* sacct /,/sacct.txt/ { s/\\e$/\\/; s/-E now/-E now+60 -A replay/; p; }' "$ROOT/formats/sw-batch.5" >dump.sh
	eventually 30 dumped 8
	sw-compare --plot no sacct.txt out >summary.tsv
	columns gpus type <out/sim-cluster.tsv | same '4|a100' '4|a100'
	IFS='|' read -r jobs wait_s error_s < <(columns run jobs p95_wait_s p95_error_s <summary.tsv | sed -n 's/^slurm|//p')
	# Four turns of 8 s. The real one also loses a moment between jobs, more on a busy machine.
	holds "$jobs == 8 && $wait_s >= 15 && $error_s <= 1 && $error_s >= -40"
}

dumped() {
	lab sh dump.sh && [ "$(grep -c COMPLETED sacct.txt)" = "$1" ]
}
