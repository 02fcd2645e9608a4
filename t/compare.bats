#!/usr/bin/env bats
# sw-compare: its advisory run, verdict and capacity planning. t/sacct.bats tests its first columns.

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

dump() {
	printf '%s\n' 'JobID|User|QOS|State|Submit|Start|End|Timelimit|ReqTRES|AllocTRES' "$@" >dump.txt
}

# queue SUBMIT QOS [USER]: 4 GPUs are busy until 1,000 s. A long job of that QOS comes at 200 s, and a
# short one at SUBMIT. They really ran in that order.
queue() {
	dump '1|ana|normal|COMPLETED|0|0|1000|20||gres/gpu=4' \
		"2|ana|$2|COMPLETED|200|1000|31000|600||gres/gpu=4" \
		"3|${3:-ana}|normal|COMPLETED|$1|31000|31500|10||gres/gpu=4"
}

# finishes RUN [OPTION ...]: of the jobs, in their order.
finishes() {
	sw-compare --plot no --repeats 1 "${@:2}" dump.txt out >/dev/null
	columns run finish <out/runs.tsv | sed -n "s/^$1|//p" | paste -sd ' '
}

@test "at level advisory Slurm starts jobs at once, in the order of the last round" {
	queue 220 normal
	finishes slurm | same '1000 31000 31500'
	finishes advisory | same '1000 31500 1500'
	finishes shockwave-0% | same '1000 31500 1500'
	# The last round before the GPUs come free is at 960 s.
	queue 960 normal
	finishes advisory | same '1000 31500 1500'
	queue 961 normal
	finishes advisory | same '1000 31000 31500'
}

@test "at level advisory Slurm still backfills, and no round or first start costs anything" {
	dump '1|ana|normal|COMPLETED|0|0|1000|20||gres/gpu=3' \
		'2|ana|normal|COMPLETED|10|1000|1100|2||gres/gpu=4' \
		'3|ana|normal|COMPLETED|131|131|181|1||gres/gpu=1' \
		'4|ana|normal|COMPLETED|200|1100|1150|600||gres/gpu=1'
	finishes advisory --restart 300 | same '1000 1100 181 1150'
}

@test "no job passes or preempts one of a higher QOS" {
	printf '%s\n' 'Name|Priority' 'normal|0' 'paid|100' >qos.txt
	printf '%s\n' PriorityType=priority/multifactor PriorityWeightQOS=1000 >slurm.conf
	queue 220 paid
	finishes advisory --qos qos.txt --config slurm.conf | same '1000 31000 31500'
	finishes shockwave-100% --qos qos.txt --config slurm.conf >all
	read -r _ paid short <all
	holds "$short > $paid"
}

@test "the order across classes is Slurm's, also where age outweighs the QOS" {
	printf '%s\n' 'Name|Priority' 'normal|100' 'scav|0' >qos.txt
	printf '%s\n' PriorityType=priority/multifactor PriorityWeightQOS=1 PriorityWeightAge=100000 >slurm.conf
	queue 500 scav
	finishes advisory --qos qos.txt --config slurm.conf | same '1000 31000 31500'
	# Nor does the short job get past by preempting, until the older one has started.
	dump '1|ana|normal|COMPLETED|0|0|9000|2-0||gres/gpu=4' '2|ana|scav|COMPLETED|200|9000|39000|600||gres/gpu=4' \
		'3|ben|normal|COMPLETED|500|39000|39500|10||gres/gpu=4'
	finishes shockwave-100% --qos qos.txt --config slurm.conf | cut -d ' ' -f 1 | same 9000
}

@test "a job is not preempted in its first two rounds, as on a live cluster" {
	dump '1|ana|normal|COMPLETED|0|0|90000|2-0||gres/gpu=4' '2|ben|normal|COMPLETED|10|90000|90100|2||gres/gpu=4'
	finishes shockwave-100% --restart 0 | cut -d ' ' -f 2 | same 340
}

@test "the verdict gives no figures for a change that is none, or not clear" {
	dump '1|ana|normal|COMPLETED|0|0|1000|20||gres/gpu=4' '2|ana|normal|COMPLETED|500|1000|1100|2||gres/gpu=4'
	sw-compare --plot no dump.txt out >/dev/null
	has -F 'only reorders the queue, the average wait would hardly change. No user' out/verdict.txt
	# Job 3 passes job 2 only in the replays in which a round comes between it and the free GPUs.
	queue 961 normal
	sw-compare --plot no --repeats 9 dump.txt out >/dev/null
	has 'queue, the effect .* is not clear: the replays range from 2.[78] hours less to no change\.' out/verdict.txt
}

@test "a user who loses with a shorter average is not simply called a loser" {
	# Job 5 goes first, so waits of 0, 900, 990, 1,000 and 30,700 s become 0, 1,400, 1,490, 1,500 and 500 s.
	dump '1|ana|normal|COMPLETED|0|0|1000|20||gres/gpu=4' '2|ana|normal|COMPLETED|100|1000|1100|600||gres/gpu=4' \
		'3|ana|normal|COMPLETED|110|1100|1200|600||gres/gpu=4' '4|ana|normal|COMPLETED|200|1200|31200|900||gres/gpu=4' \
		'5|ana|normal|COMPLETED|500|31200|31700|10||gres/gpu=4'
	finishes advisory | same '1000 1600 1700 31700 1500'
	has -F 'to 16 minutes (-85%). 1 user would wait longer for some jobs, though not on average: ana.' out/verdict.txt
}

@test "the verdict says what would change, for whom, and how sure that is" {
	queue 500 normal ben
	printf '%s\n' PriorityType=priority/multifactor PriorityWeightAge=100000 >slurm.conf
	sw-compare --plot no --config slurm.conf dump.txt out >summary.tsv
	# Waits of 0, 800 and 30,500 s become 0, 1,300 and 500 s. The jitter is at most 120 s.
	has -F 'Reordering the queue would shorten waits, with or without preemption.' out/verdict.txt
	has -F 'from 2.9 hours to 10 minutes (-94%). It fell in every replay' out/verdict.txt
	has -F '1 user would wait less. 1 user would wait longer: ana.' out/verdict.txt
	columns run user repeats_gain <out/users.tsv | has -x 'advisory|ben|5'
	IFS='|' read -r low wait_s high < <(columns avg_wait_low_s avg_wait_s avg_wait_high_s <summary.tsv | tail -1)
	holds "$wait_s == 600 && $low <= 600 && 600 <= $high && $low < $high && $high - $low < 240"
	sw-compare --plot no --config slurm.conf dump.txt out | cmp - summary.tsv
	sw-compare --plot no --config slurm.conf --repeats 1 dump.txt out >/dev/null
	has -F 'might shorten waits' out/verdict.txt
}

@test "a gain of less than twice the simulator's error is not promised" {
	# Simulated waits of 0, 900 and 30,500 s become 0, 1,400 and 500 s: 2.7 hours less on average.
	# Really job 3 waited 18,000 s more, which is an error of 1.7 hours.
	dump '1|ana|normal|COMPLETED|0|0|1000|20||gres/gpu=4' '2|ana|normal|COMPLETED|100|1000|31000|600||gres/gpu=4' \
		'3|ana|normal|COMPLETED|500|49000|49500|10||gres/gpu=4'
	sw-compare --plot no dump.txt out >/dev/null
	sed -n 1p out/verdict.txt | has '^Reordering the queue might shorten waits'
	has 'simulator is off by up to 1.7 hours, so a change of less than twice' out/verdict.txt
	has 'queue, the average wait might fall' out/verdict.txt
}

@test "a history whose waits the simulated Slurm misses cannot tell" {
	dump '1|ana|normal|COMPLETED|0|5000|6000|20||gres/gpu=4'
	sw-compare --plot no dump.txt out | columns run avg_error_s | has -x 'slurm|-5000'
	sed -n 1p out/verdict.txt | has '^This history cannot tell'
	matching -c would out/verdict.txt | same 0
}

@test "on a candidate cluster a job may use any type that it did not ask for by name" {
	dump '1|ana|normal|COMPLETED|0|0|1000|20|gres/gpu=4|gres/gpu:old=4' \
		'2|ana|normal|COMPLETED|0|1000|2000|20|gres/gpu=4|gres/gpu:old=4' \
		'3|ana|normal|COMPLETED|0|2000|3000|20|gres/gpu:old=4|gres/gpu:old=4'
	tsv 'node|gpus|type' 'a|4|old' 'b|8|new' >more.tsv
	tsv 'node|gpus|type|speed' 'b|4|new|2' >fast.tsv
	sw-compare --plot no --repeats 2 dump.txt out more.tsv fast.tsv 8 >/dev/null
	# In more.tsv job 1 takes the fullest node that fits, which job 3 needs.
	columns run cluster gpus unfit avg_wait_s avg_jct_s <out/capacity.tsv | sed -n 's/^slurm|//p' |
		same 'present|4|0|1000|2000' 'more.tsv|12|0|333|1333' 'fast.tsv|4|1|250|750' '8 GPUs|8|0|333|1333'
	has -F 'on fast.tsv, which cannot hold 1 job;' out/verdict.txt
	refuses absent.tsv sw-compare --plot no dump.txt out absent.tsv
	run -2 sw-compare dump.txt out 0
}

@test "GPUs that no job can use change nothing" {
	sed -E 's,gres/gpu=([0-9]+),gres/gpu:a=\1,' "$ROOT/examples/slurm/sacct.txt" >dump.txt
	tsv 'node|gpus|type|state' 'a1|8|a|up' 'a2|8|a|up' >cluster.tsv
	sw-compare --plot no --repeats 1 --cluster cluster.tsv dump.txt before >/dev/null
	tsv 'b|64|other|up' 'c|64|a|down' >>cluster.tsv
	sw-compare --plot no --repeats 1 --cluster cluster.tsv dump.txt after >/dev/null
	diff -r before after
}

@test "nor do they shrink the size factor of the simulated Slurm" {
	# Of 4 GPUs, the fourth is worth 125 points, and 10,000 s of age 17. Of 64 it would be worth 8.
	tsv 'job|submit|gpus|types|profile|regimes' 'first|0|4|a|1:20000|1:1' 'older|1|3|a|1:100|1:1' \
		'wider|10001|4|a|1:100|1:1' >trace.tsv
	tsv 'node|gpus|type' 'n|4|a' 'm|60|other' >cluster.tsv
	sw-sim --policy slurm --clock events --cluster cluster.tsv trace.tsv | columns job start |
		same 'first|0' 'older|20100' 'wider|20000'
}

@test "the page has the sentences, durations for people, and users' text as text" {
	# shellcheck disable=SC2016 # it is meant not to expand
	queue 500 normal '_$\x{$'
	sw-compare --plot no --repeats 2 dump.txt out 8 >/dev/null
	sw-plot verdict --image svg out >page.svg
	matching -c '(hours)\|\.0 min' page.svg | same 0
	# shellcheck disable=SC2016 # the same
	for text in 'The history has 3 jobs' '>2.9 h<' '>8 GPUs<' '>_$\x{$<'; do has -F "$text" page.svg; done
}

@test "the chart of users leaves out those who never wait" {
	tsv 'user|run|gpu_hours|avg_wait_s' 'ana|slurm|9|0' 'ana|advisory|9|0' 'ben|slurm|1|0' 'ben|advisory|1|60' >users.tsv
	sw-plot users --image svg users.tsv | grep -o '>\(ana\|ben\)<' | same '>ben<'
}

@test "a user loses if one job in thirty is preempted for hours" {
	dump "$(for j in {1..29}; do echo "$j|ana|normal|COMPLETED|$j|$j|$((j + 1))|1||gres/gpu=4"; done)" \
		'30|ana|normal|COMPLETED|100|100|900100|20-0||gres/gpu=4' \
		'31|ben|normal|COMPLETED|36001|900100|907300|120||gres/gpu=4'
	sw-compare --plot no --repeats 1 dump.txt out >/dev/null
	columns user run p95_wait_s verdict <out/users.tsv | has -x 'ana|shockwave-100%|0|loses'
}

WAITS=$ROOT/t/fair/waits

# lab DUMP CONFIG [OPTION ...]: of a workload that ran on Slurm 22.05.8. Prints RUN|WAIT.
lab() {
	sw-compare --plot no --repeats 2 --round 5 --restart 1 --config "$WAITS/$2" --qos "$WAITS/qos.txt" \
		--sshare "$WAITS/sshare.txt" "${@:3}" "$WAITS/$1" out | columns run avg_wait_s
}

@test "the simulated Slurm waits within 15% of a real one, and a quicker backfill helps it as much" {
	lab sacct-plainbf1.txt slurm-bf1.conf | sed -n 's/^real|//p; s/^slurm|//p' | paste -sd ' ' >waits
	read -r real slurm <waits
	holds "$real == 23 && $slurm >= 0.85 * 23 && $slurm <= 1.15 * 23"
	matching -c bf_interval out/verdict.txt | same 0
	slurm=$(lab sacct-plain1.txt slurm.conf | sed -n 's/^slurm|//p')
	quick=$(columns by run avg_wait_s <out/groups.tsv | sed -n 's/^all|slurm-quick|//p')
	holds "$slurm >= 0.85 * 44 && $slurm <= 1.15 * 44 && $quick >= 0.8 * 23 && $quick <= 1.2 * 23"
	has 'bf_interval=1,batch_sched_delay=0 under sched/backfill, its average wait goes from 4' out/verdict.txt
}

@test "no raise is replayed that a higher QOS leaves no room for, and the verdict says so" {
	lab sacct-plain1.txt slurm.conf >/dev/null
	sed -n 1p out/verdict.txt | has -F 'That takes --same-class ALL, an option of sw-exec-slurm.'
	lab sacct-plain1.txt slurm.conf --same-class scav,normal | sed -n 's/^slurm|//p; s/^advisory|//p' | uniq | wc -l | same 1
	has 'no room to raise 59 jobs' out/verdict.txt
}

@test "the verdict names who really paid in the lab, and says when rounds are too long to act" {
	lab sacct-plain1.txt slurm.conf >/dev/null
	has '1 user would wait longer: dave' out/verdict.txt
	sed -n 1p out/verdict.txt | has -F 'Reordering delays jobs of 5-8 GPUs.'
	lab sacct-plain1.txt slurm.conf --round 120 --repeats 5 --restart 60 >/dev/null
	sed -n 1p out/verdict.txt | has 'no clear effect.* try a shorter --round.* does better than reordering'
}

@test "users who are capped do not compete, and errors that cancel in the mean void the verdict" {
	# Each may hold 4 of the 8 GPUs. Without the cap ana's two jobs go first, and ben waits in her place.
	dump '1|ana|normal|COMPLETED|0|0|9000|200||gres/gpu=4' '2|ana|normal|COMPLETED|0|9000|18000|200||gres/gpu=4' \
		{3,4}'|ben|normal|COMPLETED|4500|4500|4600|9||gres/gpu=2'
	sw-compare --plot no --gpus 8 dump.txt out | columns run avg_error_s | has -x 'slurm|0'
	sed -n 1p out/verdict.txt | has '^This history cannot tell'
	has -F 'user ana (really 75 minutes, simulated under a second); user ben (really under' out/verdict.txt
	printf '%s\n' 'Name|Priority|MaxTRESPU' 'normal|0|gres/gpu=4' >qos.txt
	finishes advisory --gpus 8 --qos qos.txt | same '9000 18000 4600 4600'
	sed -n 1p out/verdict.txt | same 'Reordering the queue would hardly change waits, with or without preemption.'
}

@test "a job that a limit stops is not raised, as on a live cluster" {
	# Slurm prefers the wider job 3, and the plan job 2. A round falls on the end of job 1, but it
	# still sees the limit as their reason.
	dump '1|ana|normal|COMPLETED|0|0|1000|20||gres/gpu=4' '2|ana|normal|COMPLETED|200|1500|1600|2||gres/gpu=1' \
		'3|ana|normal|COMPLETED|220|1000|1500|10||gres/gpu=4'
	printf '%s\n' 'Name|Priority|MaxTRESPU' 'normal|0|gres/gpu=4' >qos.txt
	finishes advisory --round 100 --gpus 8 --qos qos.txt | same '1000 1600 1500'
}

@test "the verdict names the widths and the candidates that lose, and a simple change that does as well" {
	# Three short jobs pass one of 4 GPUs, which then waits 1,400 s in place of 800.
	dump '1|ana|normal|COMPLETED|0|0|1000|20||gres/gpu=4' '2|ana|normal|COMPLETED|200|1000|31000|600||gres/gpu=4' \
		{3,4,5}'|ben|normal|COMPLETED|500|31000|31600|10||gres/gpu=1'
	printf '%s\n' PriorityWeightAge=100000 SchedulerParameters=bf_interval=1,batch_sched_delay=0 >slurm.conf
	sw-compare --plot no --config slurm.conf dump.txt out 8 >/dev/null
	sed -n 1p out/verdict.txt | has -F 'Reordering delays jobs of 3-4 GPUs.'
	columns by group run avg_wait_s gpu_wait_s <out/groups.tsv >groups
	for row in 'all|all|slurm|18460|8609' 'all|all|advisory|580|645' 'width|3-4|advisory|700|700'; do has -x "$row" groups; done
	has "ignore the nodes' boundaries.*At level advisory it would be .* on the present cluster; .* on 8 GPUs" out/verdict.txt
	# Slurm's size factor is the same for the widths here, so it can favour the short jobs as we do.
	sed -i 's/gpu=1$/gpu=4/; /^[45]|/d' dump.txt
	sw-compare --plot no --config slurm.conf dump.txt out >/dev/null
	sed -n 1p out/verdict.txt | has 'A simple change to slurm.conf does as well'
	has 'SMALL_RELATIVE_TO_TIME.*so try favouring short jobs first' out/verdict.txt
}

@test "the headline names a candidate on which reordering loses" {
	# Job 3 has the shorter limit but runs far longer. On 4 GPUs it passes job 2, so waits of 0, 800 and
	# 600 s become 0, 30,800 and 500 s. On the present 12 GPUs nobody waits.
	dump '1|ana|normal|COMPLETED|0|0|1000|20||gres/gpu=4' '2|ben|normal|COMPLETED|200|200|300|9000||gres/gpu=4' \
		'3|cy|normal|COMPLETED|500|500|30500|510||gres/gpu=4'
	sw-compare --plot no --repeats 2 --gpus 12 dump.txt out 4 8 >/dev/null
	columns cluster run avg_wait_s <out/capacity.tsv | grep '^4 GPUs' | same '4 GPUs|slurm|467' '4 GPUs|advisory|10433'
	sed -n 1p out/verdict.txt | has -F 'On 4 GPUs, reordering loses to Slurm.'
}

@test "at level advisory a stream of narrow jobs holds a wide one off only until it is overdue" {
	# From 0 s on, a job of 2 GPUs and 600 s comes every 300 s, so the 4 GPUs are never free at once.
	dump "$(for j in {0..99}; do echo "$((j + 1))|ana|normal|COMPLETED|$((300 * j))|$((300 * j))|$((300 * j + 600))|10||gres/gpu=2"; done)" \
		'101|ben|normal|COMPLETED|400|30300|33900|600||gres/gpu=4'
	sw-compare --plot no --repeats 1 --gpus 4 --wait-target 1800 dump.txt out >/dev/null
	# The bound is four targets. Then come a round, and the 600 s in which the GPUs drain.
	wait_s=$(columns user run avg_wait_s <out/users.tsv | sed -n 's/^ben|advisory|//p')
	holds "$wait_s <= 4 * 1800 + 120 + 600"
	# With the default target of a day it waits for the end of the stream, at 30,300 s.
	finishes advisory --gpus 4 | tr ' ' '\n' | sort -n | tail -1 | same 33900
}

@test "the headline agrees with each of the paragraphs below it" {
	awk 'BEGIN { for (i = 1; i <= 60; i++) { s = i * 500; d = i % 5 ? 400 : 9000
		printf "%d|u%d|normal|COMPLETED|%d|%d|%d|200||gres/gpu=%d\n", i, i % 3, s, s, s + d, 1 + i % 4 } }' >rows
	dump "$(cat rows)"
	for gpus in 4 6 8; do
		sw-compare --plot no --gpus $gpus --round 100000 --repeats 2 dump.txt out >/dev/null
		sed -n 's/^[AI][^.]*average wait \(would\|might\|is not\) \([a-z]*\).*/\1 \2/p' out/verdict.txt |
			sed 's/fall/shorten/; s/rise/lengthen/; s/is not clear/no clear/' >effects
		wc -l <effects | same 3
		while read -r effect; do sed -n 1p out/verdict.txt | has "$effect"; done <effects
	done
}

@test "the verdict says what it was not given, and which settings it does not follow" {
	queue 500 normal
	sw-compare --plot no --repeats 1 dump.txt out >/dev/null
	has 'judges invented weights.*leaves out node boundaries' out/verdict.txt
	printf '%s\n' 'Name|Priority|GrpTRESRunMins|GrpWall' 'normal|0|cpu=9|' >qos.txt
	printf '%s\n' 'NodeName=n Gres=gpu:4' PreemptType=preempt/qos TopologyPlugin=topology/none \
		SchedulerParameters=bf_continue,bf_min_age_reserve=9 >slurm.conf
	sw-compare --plot no --repeats 1 --config slurm.conf --qos qos.txt dump.txt out >/dev/null
	has -F 'not modelled: GrpTRESRunMins, bf_min_age_reserve, PreemptType.' out/verdict.txt
	matching -c 'invented weights\|node boundaries' out/verdict.txt | same 0
}

@test "nodes that are not up are left out and named, and their partition's jobs use no others" {
	printf '%s\n' 'JobID|User|Partition|Submit|Start|End|AllocTRES' '1|ana|p|0|0|9|gres/gpu=1' '2|ana|q|0|0|9|gres/gpu=1' >dump.txt
	printf '%s\n' 'NodeName=a Gres=gpu:4' 'NodeName=b Gres=gpu:2 State=IDLE*' 'PartitionName=p Nodes=a' \
		'PartitionName=q Nodes=b' >slurm.conf
	sw-compare --plot no --repeats 1 --config slurm.conf dump.txt out 2>said | columns jobs | uniq | same 1
	has 'on 4 GPUs.*leaves out 1 job' out/verdict.txt
	has 'lacks 2 GPUs whose nodes were not up' out/verdict.txt
}

@test "the realised gain is that of the steered period's own jobs, and names who lost" {
	sw-init --local --gpus 4 --round 100 --restart 0 state >/dev/null 2>&1
	tsv 'time|level' '1000|report' '51000|advisory' >state/levels.tsv
	tsv 'time|job|event' '51200|2|ordered' '51500|3|ordered' '52000|3|start' '52100|2|start' '60000|9|ordered' >state/steering.tsv
	# Slurm alone would have run 2 before 3: waits of 0, 800 and 30,500 s, where they were 0, 1,300 and 500.
	dump '9|cy|normal|COMPLETED|1000|1000|2000|20||gres/gpu=4' '1|ana|normal|COMPLETED|51000|51000|52000|20||gres/gpu=4' \
		'2|ana|normal|COMPLETED|51200|52500|82500|600||gres/gpu=4' '3|ben|normal|COMPLETED|51500|52000|52500|10||gres/gpu=4'
	echo PriorityWeightAge=100000 >slurm.conf
	sw-compare --plot no --state state --config slurm.conf dump.txt out >/dev/null
	sed -n 1p out/verdict.txt | has -x 'Steering shortened .*: from 2.9 hours to 10 minutes (-94%), give or take .* seconds. These waited longer: user ana.'
	has 'period had 3 jobs.*steered 2 of them.*Of 2 jobs that the plan started, Slurm started 1 (50%)' out/verdict.txt
	has 'For 1 job outside that period' out/verdict.txt
	columns run jobs avg_wait_s <out/summary.tsv | has -x 'real|3|600'
	columns by group run jobs avg_wait_s <out/groups.tsv | grep '^steering.*|real|' |
		same 'steering|left-alone|real|1|0' 'steering|outside|real|1|0' 'steering|steered|real|2|900'
	rm state/steering.tsv
	refuses 'no job of the dump was steered' sw-compare --plot no --state state dump.txt out
}
