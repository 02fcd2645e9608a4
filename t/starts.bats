#!/usr/bin/env bats
# When sw-why expects a job to start.
# shellcheck disable=SC2154 # submit sets variables

load helper
load live

# snapshot GPUS: makes the folder snap at time 0, with the jobs of standard input.
snapshot() {
	mkdir snap
	cat >snap/jobs.tsv
	tsv 'node|gpus' "n|$1" >snap/cluster.tsv
	tsv 'key|value' 'now|0' 'restart|0' >snap/settings.tsv
}

# moments JOB LABEL: the times on that line of sw-why.
moments() {
	sw-why snap "$1" | grep "^$2:" | grep -o 'at [0-9]* s' | tr -dc '0-9\n' | xargs
}

# ahead JOB: the seconds from the latest round of the box to the job's expected start.
ahead() {
	local moment

	moment=$(sw-why box "$1" | sed -n 's/^start: *expected \(.*\) (.*/\1/p')
	echo "$(date -d "$moment" +%s) - $(columns key value <box/latest/round.tsv | sed -n 's/^time|//p')"
}

@test "under --watch a job is expected when the one before it ends, and otherwise at the next round" {
	box 1 --round 3600
	submit a "$IDLE" --limit 600
	round
	submit b true --limit 9000
	round --watch 0.001
	columns key value <box/latest/round.tsv | has -x 'clock|events'
	left=$(sw-status box | cell "$a" remaining_s)
	holds "(($(ahead "$b")) - $left)^2 <= 4"
	round
	near "$(ahead "$b")" 3600 0.001
}

@test "far down a long queue the start is the simulator's" {
	{
		tsv 'job|submit|gpus|preemptible|limit_s'
		for i in $(seq 200); do echo "j$i|0|$((1 << i % 4))|no|$((600 + i * 997 % 60000))"; done | tr '|' '\t'
	} | snapshot 8
	IFS='|' read -r start job < <(sw-sim --snapshot snap | columns start job | sort -n | sed -n 160p)
	near "$(moments "$job" start)" "$start" 0.1
}

@test "a start has a range only if lengths are guesses, and the range ends at the time limits" {
	tsv 'job|submit|gpus|preemptible|limit_s|epochs|profile' 'a|0|1|no|4800||' 'b|0|1|no||100|1:1000' | snapshot 1
	tsv 'job|state|place|since' 'a|running|n:0|0' >snap/leases.tsv
	read -r earliest latest < <(moments b range)
	holds "$earliest <= 600 && $latest == 4800"
	tsv 'job|submit|gpus|preemptible|epochs|profile' 'a|0|1|no|12|1:100' 'b|0|1|no|100|1:1000' >snap/jobs.tsv
	moments b start | same 1200
	sw-why snap b | matching '^range:' | same
}

@test "a job that waits for another, a quota or a reservation has a start" {
	tsv 'job|submit|gpus|epochs|profile|after|quotas' 'a|0|1|12|1:100||q:jobs=1' 'b|0|1|6|1:100||q:jobs=1' \
		'c|0|1|1|1:100|b|' | snapshot 4
	moments b start | same 1200
	moments c start | same 1800
	tsv 'reservation|place|start|end' 'repair|n|0|2400' >snap/reservations.tsv
	moments a start | same 2400
}
