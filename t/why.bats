#!/usr/bin/env bats
# sw-why and sw-status.
# shellcheck disable=SC2154 # submit and run set variables

load helper
load live

# expected JOB LABEL: seconds from the latest round to that moment of sw-why's.
expected() {
	local moment

	moment=$(sw-why box "$1" | sed -n "s/^$2: *expected \(.*\) (.*/\1/p")
	echo "$(date -d "$moment" +%s) - $(columns key value <box/latest/round.tsv | sed -n 's/^time|//p')"
}

@test "a waiting job is told who has the GPUs, and when it should start and finish" {
	box 2 --restart 0
	submit a "$IDLE" --gpus 2 --limit 1000
	round
	submit b true --limit 500
	round
	sw-why box "$b" >why
	grep -q '^state: *waiting' why
	grep -q '^reason: *not yet: jobs that may not be preempted hold the GPUs' why
	grep -q '^gpus: *it needs 1 GPU; of 2 GPUs, 0 free, 2 held by jobs that may not be preempted' why
	grep -q '^queue: *it is next in line' why
	grep -q '^work: *about 8 minutes left, going by its time limit' why
	# The first job has 1,000 s to go, which is ten rounds, and the second then takes 500.
	near "$(expected "$b" start)" 1000 0.02
	near "$(expected "$b" finish)" 1500 0.02
	sw-why box "$a" | has '^reason: .*:1, and will not be preempted'
}

@test "a job without GPUs runs from the round that starts it" {
	box 1
	submit a "$IDLE" --gpus 0
	round
	sw-why box "$a" | has '^state: *running'
}

@test "a job cannot finish before the maintenance that it waits for has ended" {
	box 2
	for _ in 1 2 3; do
		submit a true
		rounds_until archived "$a"
	done
	sw-exec-local reserve work --for 1h
	submit b true
	round
	sw-why box "$b" | sed -n 's/.* earliest \([-0-9]* [:0-9]*\).*/\1/p' >earliest
	[ "$(wc -l <earliest)" = 2 ]
	sort -c earliest
}

@test "a learned length is put in words" {
	box 1
	submit a true --limit 900
	rounds_until archived "$a"
	submit b "$IDLE" --limit 600
	round
	sw-why box "$b" | has "^work: *about 3 minutes left: a guess, .* rests partly on the cluster's last job of about 1 GPU and a similar time limit"
}

@test "the share deserved is the job's age over the jobs per GPU" {
	box 1
	submit a true --limit 100
	submit b true --limit 900
	sw-round --now "$(stat -c %.3Z "box/spool/$b.job" | awk '{ printf "%.3f", $1 + 600 }')" box
	sw-why box "$b" | has 'it has run for 0s in 10m00s; an equal share .* given it 5m00s'
}

@test "never fits is told apart from not yet" {
	box 2
	submit a true --gpus 3
	submit b true --gpus 2
	sed -i 's/up$/drain/' box/cluster.tsv
	round
	sw-why box "$a" | has '^reason: *never fits: needs 3 GPUs, and the cluster has 2'
	sw-why box "$a" | has '^start: *none is expected'
	sw-why box "$b" | has '^reason: *not yet'
}

@test "a job is known from its submission until long after its end" {
	box 1
	submit a 'exit 4' --retries 0
	sw-why box "$a" | has 'no round has seen it'
	rounds_until archived "$a"
	sw-why box "$a" | has '^note: *its last run: exit status 4'
	round
	sw-why box "$a" | has '^state: *failed, after running for'
	sw-why box "$a" | has '^note: *its last run: exit status 4'
	refuses "nobody: no such job" sw-why box nobody
}

@test "sw-status lists the queue, and is silent about a healthy planner" {
	box 1
	submit a "$IDLE"
	round
	submit b true
	submit c true --gpus 2
	round
	run -0 --separate-stderr sw-status box
	[ -z "$stderr" ]
	columns job gpus state place <<<"$output" |
		same "$a|1|running|$(columns node <box/cluster.tsv):0" "$b|1|waiting|" "$c|2|unfit|"
}

@test "sw-status fails before the first round, and when the last is stale" {
	box 1
	run -1 sw-status box
	[[ $output == *"stale: no round has run yet" ]]
	round --now $(($(date +%s) - 200))
	sw-status box
	round --now $(($(date +%s) - 400))
	run -1 sw-status box
	[[ $output == *"stale: the last round was at "*" ago" ]]
}

@test "sw-status fails for GPUs that are idle although a job could run, and for a failed action" {
	box 2
	echo 'exit 0' >script
	chmod +x script
	job=$(sw-submit --gpus 2 -- ./script)
	sw-round box
	run -1 sw-status box
	[[ $output == *"2 GPUs are idle although jobs could run, such as $job"* ]]
	fail_starts "$job"
	run -1 round
	run -1 sw-status box
	[[ $output == *"$job: create failed: no memory"* ]]
	sw-why box "$job" | has 'but no memory'
}

@test "when the executor fails, sw-status gives its words and sw-why says so at once" {
	box 1
	submit a "$IDLE"
	round
	tsv 'account|shares' 'lab|many' >box/accounts.tsv
	run -1 round
	[ "${#lines[@]}" = 1 ]
	run -1 sw-status box
	[[ $output == *"the last round failed: "*"accounts.tsv:2: shares: "*"exit status 1)" ]]
	sw-why box "$a" | has '^planner: *the last round failed'
	rm box/accounts.tsv
	round
	run -0 sw-why box "$a"
	[[ $output != *planner:* ]]
}

@test "one user's typo is for sw-why, and does not make the health check speak" {
	box 1
	submit a "$IDLE"
	round
	echo rubbish >>"box/jobs/$a/events"
	round
	run -0 --separate-stderr sw-status box
	[ -z "$stderr" ]
	sw-why box "$a" | has '^note: .*rubbish'
}

@test "a time limit is still named from the archive, and from one without endings" {
	box 1
	submit a "$IDLE" --limit 0.1
	rounds_until archived "$a"
	round
	sw-why box "$a" | has '^note: *its last run: stopped at its time limit'
	sed -i '1s/\tending\t/\tx_other\t/' box/archive.tsv
	submit b true
	rounds_until archived "$b"
	round
	columns job ending <box/archive.tsv | same "$a|" "$b|exit status 0"
	sw-why box "$a" | has '^note: *it had used up its time limit'
}

@test "an array's id gets a hint at one of its tasks" {
	box 1
	submit a true --name 7_2
	sw-round box
	refuses "7: no such job; for an array, name one task, such as $a" sw-why box 7
}

@test "sw-status gives the width of a job beside the GPUs that it asked for" {
	box 2 --restart 0
	submit a "$IDLE" --gpus 1 --scaling 1:1,2:2 --preemptible --limit 9000
	round
	sw-status box | columns gpus width | same '1|2'
}

# plain: a snapshot of one GPU at 0 s, with the jobs of standard input.
plain() {
	cat >jobs.tsv
	tsv 'node|gpus' 'n|1' >cluster.tsv
	tsv 'key|value' 'now|0' 'restart|0' 'guard|no' >settings.tsv
}

@test "the queue is put in plain words, and bids are left to --prices" {
	tsv 'job|submit|gpus|epochs|profile|priority_class|weight' 'a|0|1|6|1:120||' 'b|0|1|7|1:120||' \
		'urgent|0|1|99|1:120|1|' 'heavy|0|1|20|1:120||9' 'last|0|1|15|1:120||' | plain
	sw-why . last >said
	has -x 'queue: *it waits behind 1 job of a higher priority class, and 1 with a greater weight, and 2 with less time left to run' said
	matching -iE 'bid|price|rho|rank' said | same
	tsv 'job|submit|gpus|epochs|profile' 'a|0|1|6|1:120' 'b|0|1|15|1:120' | plain
	# A job of one GPU bids an hour over its time left.
	sw-why --prices . b | has '^bid: *it bids 2.*a GPU costs 5.* until round 6, because of the bids of a (5'
	sw-why . a | has 'the plan starts it now, on n:0'
	tsv 'job|state|place' 'a|dispatched|n:0' >leases.tsv
	sw-why . a | has 'an earlier plan gave it n:0, and this one keeps it there'
	refuses 'c: no such job' sw-why . c
	refuses 'needs a state folder' sw-why --history . a
}

@test "parts of a GPU count as parts" {
	tsv 'job|submit|gpus|gpu_mem_gib|preemptible' 'a|0|1|4|no' 'b|0|1|8|no' 'c|0|1|8|no' | plain
	tsv 'node|gpus|gpu_mem_gib' 'n|1|16' >cluster.tsv
	tsv 'job|state|place|since' 'a|running|n:0|0' 'b|running|n:0|0' >leases.tsv
	sw-why . c | has '^gpus: *it needs 0.5 GPUs; of 1 GPU, 0.25 free, 0.75 held by jobs that may not'
}

@test "a job is told its present width, and when it becomes eligible" {
	tsv 'job|submit|gpus|scaling|preemptible' 'wide|0|1|1,2|no' 'new|3601|1||' | plain
	tsv 'node|gpus' 'n|2' >cluster.tsv
	tsv 'job|state|place|since' 'wide|running|n:0,n:1|0' >leases.tsv
	sw-why . wide | has '^job: *wide, 2 GPUs (submitted with 1)$'
	sw-why . new | has '^reason: *not yet: it becomes eligible at 3601 s$'
}

@test "a live folder, its latest record and a copy of that give the same answer" {
	box 1 --round 3600
	submit a "$IDLE" --limit 600
	round
	submit b true --limit 9000
	round --watch 0.001
	cp -RL box/latest copy
	for dir in box box/latest copy; do
		sw-why $dir "$b" | sed 's/ (\(now\|in [^ ]*\|[^ ]* ago\))//g' >"${dir##*/}.said"
	done
	has '^start: *expected 2...-' box.said
	diff box.said latest.said
	grep -v '^log:' box.said | diff - copy.said
	# An edited copy is planned again.
	sed -i "/^$a/d" copy/{jobs,leases}.tsv
	sw-why copy "$b" | has '^reason: *the plan starts it now'
}

@test "--history says where a wait went, also after the job has ended and its records have gone" {
	box 1
	submit a "$IDLE"
	round
	submit b 'until [ -e go ]; do sleep 0.05; done'
	round
	t=$(sw-status box >/dev/null; cell "$b" submit <box/latest/jobs.tsv)
	at() { round --now "$(awk "BEGIN { printf \"%.3f\", $t + $1 }")"; }
	at 100
	at 200
	touch box/paused
	sw-submit --cancel "$a"
	at 300
	soon ended "$a"
	at 400
	at 500
	rm box/paused
	at 1500
	sw-why --history box "$b" >said
	has -E ' (5m00s|6m40s) .* jobs that may not be preempted hold the GPUs$' said
	has -E ' (5m00s|3m20s)  waited: it is given .*, but the planner is paused$' said
	has ' 15m00s  waited: no round ran, or all failed$' said
	has '^It waited 25m00s of 25m00s:$' said
	has -x ' 15m00s  60%  no round ran, or all failed' said
	touch go
	soon ended "$b"
	at 1600
	at 1700
	archived "$b"
	sw-why --history box "$b" >said
	has '^state: *done' said
	sw-why --history box "$a" | has ' ran on '
	configure config records 2
	at 1800
	sw-why --history box "$a" | has 'waited: the records of that time are gone$'
	refuses 'nobody: no such job' sw-why --history box nobody
}

@test "GPUs that pass from a stopping job to the next count once, and that one starts now" {
	mkdir s
	tsv 'node|gpus' 'n|2' >s/cluster.tsv
	tsv 'key|value' 'now|100' >s/settings.tsv
	tsv 'job|submit|gpus|preemptible|limit_s' 'old|0|1|yes|9000' 'next|0|2|no|600' 'last|0|1|no|900' >s/jobs.tsv
	tsv 'job|state|place|since' 'old|stopping|n:0|0' 'next|dispatched|n:0,n:1|' >s/leases.tsv
	sw-why s next | has '^start: *expected .*(now)$'
	sw-why s last | has '^gpus: .*of 2 GPUs, 0 free, 2 held by jobs that may not be preempted$'
}
