#!/usr/bin/env bats
# sw-status for a person and for Prometheus, and the alert hook.
# shellcheck disable=SC2016,SC2154 # jobs expand their own scripts; submit and run set variables

load helper
load live

# scripted: a state folder whose executor copies the tables in told/, and does all that it is asked.
scripted() {
	box 4 --restart 10 --guard no
	mkdir bin told
	cat >bin/sw-exec-scripted <<-END
		#!/bin/sh
		[ "\$1" = act ] || exec cp '$PWD'/told/* "\$5"
		awk -F '\t' -v OFS='\t' '{ print \$1, \$2, NR == 1 ? "result" : "done" }' "\$3"
	END
	chmod +x bin/sw-exec-scripted
	PATH=$PWD/bin:$PATH
	configure config executor scripted
	tsv 'node|gpus' 'gpu1|4' >told/cluster.tsv
}

# has_run STARTS SECONDS: a round in which job a runs, and has had so many runs and so much time.
has_run() {
	now=$(date +%s)
	tsv 'job|submit|gpus' "a|$((now - 100000))|1" >told/jobs.tsv
	tsv 'job|state|place|since|served_s|starts' "a|running|gpu1:0|$now|$2|$1" >told/leases.tsv
	round --now "$now"
}

metric() {
	sed -n "s/^shockwave_$1 //p" metrics
}

@test "a job that keeps restarting without progress is a problem, until it makes some" {
	scripted
	has_run 3 15
	sw-status
	has_run 4 20
	run -1 --separate-stderr sw-status
	[ "$stderr" = "sw-status: a: it keeps restarting without progress: 4 starts, and no new epoch" ]
	sw-status --prometheus >metrics
	metric stuck_jobs | same 1

	# Long runs of a job that reports nothing prove nothing.
	has_run 4 5000
	sw-status

	# Nor do starts within one epoch of 3,000 s, until a second is overdue.
	tsv 'job|epoch|batch|seconds' 'a|1|8|3000' >told/epochs.tsv
	has_run 5 6000
	has_run 9 12000
	sw-status
	has_run 9 12100
	run -1 sw-status
	tsv 'a|2|8|3000' >>told/epochs.tsv
	has_run 9 12200
	sw-status
}

@test "with accounts, two jobs that are slow to load do not displace each other for ever" {
	box 1 --round 0.2 --restart 0.5
	tsv 'account|user' 'A|' 'B|' "A|$(id -un)" "B|$(id -un)" >box/accounts.tsv
	script='sleep 0.5; for epoch in 1 2 3 4 5; do sleep 0.1; sw-event --epoch $epoch --batch 1 --seconds 0.1; done'
	submit a "$script" --account A --preemptible
	submit b "$script" --account B --preemptible
	soon sh -c 'sw-round --act --watch 0.5; [ "$(grep -cs "	done	" box/archive.tsv)" = 2 ]'
	# A loaded machine may slow a run until it is fair to stop it.
	holds "$(columns starts <box/archive.tsv | paste -sd +) <= 4"
}

@test "--show is a queue for a person, and --all adds the jobs that have ended" {
	scripted
	export TZ=UTC
	sw-status --show 2>/dev/null | same 'No jobs.' || [ "${PIPESTATUS[*]}" = '1 0' ]
	now=1767225600 # 2026-01-01 00:00
	tsv 'job|submit|gpus|user|epochs|profile|preemptible|finish|outcome|run_s|start' \
		"old|$((now - 9000))|1|ann||||$((now - 7200))|failed|1500|$((now - 8700))" \
		"next|$((now - 60))|4|bob|1|8:1190|no||||" \
		"lr-1|$((now - 3600))|2|ann|4|8:1795|no||||" >told/jobs.tsv
	tsv 'job|state|place|since' "lr-1|running|gpu1:0,gpu1:1|$((now - 3600))" >told/leases.tsv
	tsv 'job|epoch|batch|seconds' 'lr-1|1|8|1795' 'lr-1|2|8|1795' >told/epochs.tsv
	mkdir box/jobs/lr-1 box/jobs/old
	printf 'lr=0.1 note=\033[2J\n' >box/jobs/lr-1/parameters
	echo 'lr=9' >box/jobs/old/parameters
	for _ in 1 2; do
		round --now $now
		run -1 --separate-stderr sw-status --all
		grep '^old ' <<<"$output" | tr -s ' ' |
			same 'old ann failed 1 25m00s 2025-12-31 21:35 2025-12-31 22:00 lr=9'
	done
	run -1 --separate-stderr sw-status --show
	[[ $stderr == *stale* ]]
	# Two epochs are left, which is 3,590 s. Then next restarts for 10 s, and works for 1,190.
	same 'job   user  state    gpus  progress           start              end                place     parameters' \
		'lr-1  ann   running  2     2/4 epochs, 1h00m  2025-12-31 23:00   ~2026-01-01 00:59  gpu1:0,1  lr=0.1 note=?[2J' \
		'next  bob   waiting  4     0/1 epochs, 0s     ~2026-01-01 01:00  ~2026-01-01 01:20' <<<"$output"
}

@test "a job that was resized counts at the GPUs that it held, and for the time that it ran" {
	scripted
	# 1,200 s on 1 GPU, and since then 600 s on 4, where it is three times as fast.
	tsv 'job|submit|gpus|user|scaling|gpu_seconds' "a|1000|1|ann|1:1,4:3|3600" >told/jobs.tsv
	tsv 'job|state|place|since|served_s|starts|served_speed' "a|running|gpu1:0,1,2,3|2300|1200|2|1" >told/leases.tsv
	round --now 2900
	run sw-status --show
	has '^a .* 30m00s ' <<<"$output"
	sw-report --usage box | columns user gpu_hours avg_wait_s | same 'ann|1|100'

	tsv 'job|submit|gpus|user|scaling|gpu_seconds|finish|run_s' "a|1000|1|ann|1:1,4:3|7200|3800|2700" >told/jobs.tsv
	tsv 'job|state|place|served_s|starts|served_speed' 'a|suspended|gpu1:0,1,2,3|2700|2|2.111111111' >told/leases.tsv
	cp -a box older
	round --now 3900
	run sw-status --all
	has '^a .* 45m00s ' <<<"$output"
	sw-report --usage box | columns user gpu_hours avg_wait_s | same 'ann|2|100'

	head -n 1 box/archive.tsv | sed 's/\tending.*//' >older/archive.tsv
	sw-round --act --now 3900 older
	sw-report --usage older | columns user gpu_hours | same 'ann|2'
}

@test "--prometheus counts the queue and the problems, and keeps a user's name as text" {
	scripted
	sw-status --prometheus >metrics
	metric stale | same 1
	now=$(date +%s)
	tsv 'job|submit|gpus|user|preemptible' "a|$((now - 900))|3|a\"n\\n|no" "b|$((now - 500))|2|bob|no" \
		"c|$((now - 400))|4|bob|no" "d|$((now - 100))|2|"$'\xfe|no' >told/jobs.tsv
	tsv 'job|state|place|since' "a|running|gpu1:0,1,2|$((now - 900))" >told/leases.tsv
	round --now "$now"
	grep -v '^#\|worst_rho' <(sw-status --prometheus) | sed 's/^shockwave_//' |
		same 'problems 0' 'warnings 0' \
			"last_round_timestamp_seconds $now" 'stale 0' 'paused 0' 'round_failed 0' \
			'failed_actions 0' 'stuck_jobs 0' 'gpus 4' 'gpus_up 4' 'gpus_used 3' 'gpus_reserved 0' \
			'jobs{state="running"} 1' 'jobs{state="starting"} 0' 'jobs{state="stopping"} 0' \
			'jobs{state="waiting"} 3' 'jobs{state="held"} 0' 'jobs{state="unfit"} 0' \
			'longest_wait_seconds 500' 'user_running_gpus{user="a\"n\\n"} 3' \
			'user_running_gpus{user="bob"} 0' 'user_running_gpus{user="%FE"} 0' \
			'user_waiting_gpus{user="a\"n\\n"} 0' 'user_waiting_gpus{user="bob"} 6' \
			'user_waiting_gpus{user="%FE"} 2'

	# Jobs that wait for the end of maintenance are waiting, and only one that never fits is not.
	tsv 'reservation|place|start|end' "repair|gpu1|$((now + 60))|$((now + 9000))" >told/reservations.tsv
	tsv "e|$now|5|bob|no" >>told/jobs.tsv
	round --now $((now + 1))
	sw-status --prometheus >metrics
	metric '\(jobs{state="\(waiting\|unfit\)"}\|user_waiting_gpus{user="bob"}\)' | same 3 1 6
	touch box/paused
	sw-status --prometheus >metrics
	metric '\(problems\|paused\)' | same 1 1
	run -2 sw-status --prometheus --show
	: >box/latest/decisions.tsv.gz
	sw-status --prometheus 2>said | grep -v '^#' | same 'shockwave_problems 1'
	has 'decisions.tsv.gz: it is damaged' said
	refuses 'not a state folder' sw-status --prometheus .
}

# heard COUNT TEXT: the alert hook has read so many lines, and the last holds the text.
heard() {
	[ "$(wc -l <alerts)" = "$1" ] && [[ $(tail -n 1 alerts) == *"$2"* ]]
}

@test "the alert hook hears once of a failed action, a failed round, and each gap in the rounds" {
	box 1
	touch alerts
	configure config alert-hook 'cat >>../alerts'
	job=$(sw-submit -- true)
	fail_starts "$job"
	run -1 round
	soon heard 1 "$job: create failed: no memory"
	configure config executor local
	rounds_until archived "$job"

	configure settings rond 5
	run -1 round
	run -1 round
	soon heard 2 'the round failed: '
	sed -i /^rond/d box/settings.tsv

	round --now 1767225600
	run -1 sw-status
	TZ=UTC run -1 sw-status --alert
	soon heard 3 'stale: rounds stopped after the one at 2026-01-01 00:00:00'
	TZ=UTC run -1 sw-status --alert
	TZ=UTC round --now 1767229200
	TZ=UTC round
	soon heard 4 'stale: rounds stopped after the one at 2026-01-01 01:00:00'
}

@test "the state folder is by default SW_DIR" {
	export SW_DIR=$PWD/box
	sw-init --local --gpus 1
	sw-round --act
	sw-status
	refuses "it is not a state folder" sw-status .
	SW_DIR='' run -2 sw-status
}
