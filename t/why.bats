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
	grep -q 'not yet: it needs 1 GPU and ranks . of 2; of 2 GPUs, 0 free, 2 held by non-preemptible' why
	grep -q '^work: *8m20s left, going by its time limit' why
	# The first job has 1,000 s to go, which is ten rounds, and the second then takes 500.
	near "$(expected "$b" start)" 1000 0.02
	near "$(expected "$b" finish)" 1500 0.02
	sw-why box "$a" | has '^reason: .*:1, and will not be preempted'
}

@test "a learned length is put in words" {
	box 1
	submit a true --limit 900
	rounds_until archived "$a"
	submit b "$IDLE" --limit 600
	round
	sw-why box "$b" | has "^work: *about 3m2.s left, like the cluster's last job of about 1 GPU and a similar time limit"
}

@test "the share deserved is the job's age over the jobs per GPU" {
	box 1
	submit a true --limit 100
	submit b true --limit 900
	sw-round --now "$(stat -c %.3Z "box/spool/$b.job" | awk '{ printf "%.3f", $1 + 600 }')" box
	sw-why box "$b" | has 'deserved 5m00s and received 0s in 10m00s, at 2 jobs per GPU'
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
	chmod -x script
	run -1 round
	run -1 sw-status box
	[[ $output == *"$job: create failed: ./script: Permission denied"* ]]
	sw-why box "$job" | has 'but ./script: Permission denied'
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
	cut -f 1-20 box/archive.tsv >older
	cat older >box/archive.tsv
	submit b true
	rounds_until archived "$b"
	round
	awk -F '\t' '{ print NF }' box/archive.tsv | same 20 20 20
	sw-why box "$a" | has '^note: *it had used up its time limit'
}

@test "an array's id gets a hint at one of its tasks" {
	box 1
	submit a true --name 7_2
	sw-round box
	refuses "7: no such job; for an array, name one task, such as $a" sw-why box 7
}

@test "while paused, a job that is cancelled or past its limit is shown to run on" {
	box 1
	submit a "$IDLE" --limit 2
	round
	touch box/paused
	sw-submit --cancel "$a"
	sleep 2.1
	round
	sw-why box "$a" >why
	grep -q '^state: *running' why
	grep -q '^note: *it is cancelled, but runs on until the pause ends' why
	grep -q '^work: .*since it is past its time limit' why
	rm box/paused
	rounds_until archived "$a"
}

@test "sw-status gives the width of a job beside the GPUs that it asked for" {
	box 2 --restart 0
	submit a "$IDLE" --gpus 1 --scaling 1:1,2:2 --preemptible --limit 9000
	round
	sw-status box | columns gpus width | same '1|2'
}
