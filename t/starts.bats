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

@test "a job with --begin is expected then, or when the GPUs are free, and release tells of it" {
	box 1 --restart 0
	submit a "$IDLE" --limit 1000
	round
	now=$(date +%s)
	submit early true --limit 500 --begin $((now + 300))
	submit late true --limit 500 --begin $((now + 7000)) --hold
	submit next true --limit 500 --after late
	sw-job release late 2>&1 |
		same "sw-job: $late: it is still held until $(date -d @$((now + 7000)) '+%F %T'), its --begin"
	round
	is "$late" held
	near "$(ahead "$early")" 1000 0.01
	near "$(ahead "$late")" 7000 0.01
	near "$(ahead "$next")" 7500 0.01
	sw-status --show | has "^$late .*~"
	sw-status --show | matching '\b\([0-9dhms]\+\) to \1\b' | same
	sw-why "$late" | has "not yet: it becomes eligible at .*$(date -d @$((now + 7000)) +%H:%M)"
	sw-whatif --cancel "$a" | cell "$early" start_change_s | same -700
}

@test "far down a long queue the start is the simulator's" {
	{
		tsv 'job|submit|gpus|preemptible|limit_s'
		for i in $(seq 200); do echo "j$i|0|$((1 << i % 4))|no|$((600 + i * 997 % 60000))"; done | tr '|' '\t'
	} | snapshot 8
	IFS='|' read -r start job < <(sw-sim --snapshot snap | columns start job | sort -n | sed -n 160p)
	near "$(moments "$job" start)" "$start" 0.1
}

# b waits for a, which declares 1,200 s. It runs for 600 s.
two_declared() {
	tsv 'job|submit|gpus|preemptible|epochs|profile' 'a|0|1|no|12|1:100' 'b|0|1|no|6|1:100' | snapshot 1
	tsv 'job|state|place|since' 'a|running|n:0|0' >snap/leases.tsv
}

# past COUNT 'WATCHED|SIMULATED|SOONEST|REAL' ...: earlier estimates of starts, so many of each.
past() {
	{
		tsv 'time|watched_s|simulated_start_s|soonest_start_s|start_s'
		while [ $# -gt 0 ]; do
			for _ in $(seq "$1"); do tsv "0|$2"; done
			shift 2
		done
	} | gzip >snap/estimates.tsv.gz
}

@test "with no history, every start and finish has a range, which is wider if lengths are guesses" {
	two_declared
	# 900 + 60 ((1 + 300 / 60)^0.75 - 1) and 1260 exp(0.375) - 60, to whole rounds.
	moments b start | same 1200
	moments b range | same '1080 1800'
	sw-why snap a | grep -A 1 '^finish:' | grep -o 'at [0-9]* s' | xargs | same 'at 1200 s at 1070 s at 1773 s'
	tsv 'job|submit|gpus|preemptible|limit_s' 'a|0|1|no|1200' 'b|0|1|no|600' >snap/jobs.tsv
	read -r earliest latest < <(moments b range)
	holds "$earliest < 600 && $latest > 1800"
	# A job ends by its time limit.
	sw-why snap a | has 'latest at 1200 s'
}

@test "errors do not move a date, nor a start past the time limits of the jobs that it waits for" {
	tsv 'job|submit|gpus|preemptible|limit_s|after|held|begin' 'a|0|1|no|3600|||' 'b|0|1|no|1200|a||' \
		'c|0|1|no|600|b||' 'd|0|1|no|600||yes|36000' | snapshot 4
	moments b range | cut -d ' ' -f 2 | same 3600
	holds "$(moments c range | cut -d ' ' -f 2) <= 4800 + 120"
	past 30 '2400|1200|1200|2400'
	moments d start | same 36000
}

@test "past errors correct a start, once there are ten" {
	two_declared
	past 9 '2400|1200|1200|2400'
	moments b start | same 1200
	past 30 '2400|1200|1200|2400' 6 '3600|1200|1200|3600'
	moments b start | same 2400
	moments b range | same '2400 3600'
}

@test "jobs that still wait count as late, and early ones move no start that rests on no guess" {
	two_declared
	past 10 '1200|1200|1200|1200' 15 '4800|1200|1200|'
	moments b start | same 4800
	past 10 '1200|1200|1200|1200' 15 '120|1200|1200|'
	moments b start | same 1200
	past 30 '120|1200|120|120'
	moments b start | same 1200
}

@test "if short waits ended at their soonest, a long one is expected to as well" {
	two_declared
	tsv 'job|submit|gpus|preemptible|limit_s' 'a|0|1|no|12000' 'b|0|1|no|600' >snap/jobs.tsv
	past 30 '120|360|120|120'
	moments b start | same 120
}

@test "the errors of guesses do not widen the range of a declared time" {
	two_declared
	past 20 '1200|1200|120|1200' 10 '90000|1200|120|90000'
	moments b range | same '1080 1800'
}

@test "running jobs that end on time do not narrow the range of a job that waits" {
	two_declared
	{
		tsv 'time|watched_s|simulated_start_s|simulated_finish_s|soonest_finish_s|finish_s'
		for _ in $(seq 30); do tsv '0|1200|0|1200|1200|1200'; done
	} | gzip >snap/estimates.tsv.gz
	moments b range | same '1080 1800'
	sw-why snap a | awk '/8 in 10/' | same
}

@test "a wait behind one long guess may end at its soonest, however much else is ahead" {
	tsv 'job|submit|gpus|preemptible|epochs|profile|limit_s|after' 'a|0|1|no|||96000|' \
		'b|0|1|no|120|1:100||' 'c|0|1|no|6|1:100||b' | snapshot 1
	tsv 'job|state|place|since' 'a|running|n:0|0' >snap/leases.tsv
	# The 96,000 s that rested on a guess were 2,340: 1 + 2340 / 60 is the root of 1 + 95940 / 60.
	past 30 '2460|96060|120|2460'
	near "$(moments b start)" 2460 0.03
	near "$(moments c start) - 12000" 2460 0.03
}

@test "a guessed length is the median of the similar jobs that ran longer, and not their mean" {
	tsv 'job|submit|gpus|preemptible|user' 'a|0|1|no|u' 'b|0|1|no|v' | snapshot 1
	tsv 'job|state|place|since|served_s' 'a|running|n:0|0|600' >snap/leases.tsv
	{
		tsv 'job|finish|gpus|user|submit|run_s'
		for run_s in 60 60 60 60 1200 1800 3000 900000; do tsv "p$((++n))|0|1|u|6000|$run_s"; done
	} >snap/priors.tsv
	# 600, 1200, 2400 and 899,400 s are left of those, and a day is forecast.
	sw-why snap a | has '^work: .* hours left'
	moments b start | same 2400
	tsv 'learn|no' >>snap/settings.tsv
	moments b start | same 1800
}

@test "no job is expected to start before the one whose GPU it takes is expected to finish" {
	local errors length

	for length in 'epochs|profile;12|1:100' 'limit_s;7777'; do
		rm -rf snap
		tsv "job|submit|gpus|preemptible|${length%;*}" {a,b,c}"|0|1|no|${length#*;}" | snapshot 1
		tsv 'job|state|place|since' 'a|running|n:0|0' >snap/leases.tsv
		for errors in '1250|1200|1200|1250' '4000|1200|120|4000' '700|1200|120|700'; do
			past 30 "$errors"
			holds "$(moments a finish) <= $(moments b start) && $(moments b start) <= $(moments b finish)"
			holds "$(moments b finish) <= $(moments c start)"
		done
	done
}

@test "the executor's own start stands, and has a range from the errors of its earlier ones" {
	tsv 'job|submit|gpus|limit_s|expected_start' 'a|0|1|600|6000' | snapshot 1
	past 30 '2400|1200|1200|2400'
	# 60 ((1 + 6000 / 60)^0.5 - 1) and 6060 exp(0.75) - 60, to whole rounds.
	moments a start | same 6000
	moments a range | same '600 12720'
	past 30 '2480|1200|0|2480'
	gzip -dc snap/estimates.tsv.gz | sed '1s/$/\treported/; 2,$s/$/\tyes/' | gzip >reported.gz
	mv reported.gz snap/estimates.tsv.gz
	moments a start | same 6000
	moments a range | same '6000 12120'
	moments a finish | same 6600
}

@test "rounds remember what became of their estimates" {
	box 1
	submit a "$IDLE" --limit 600
	round
	submit b true --limit 300
	submit c true --limit 9000
	round
	sw-job cancel "$c"
	round
	sw-job cancel "$a"
	rounds_until is_archived "$b"
	gzip -dc box/latest/estimates.tsv.gz >estimates.tsv
	# a ran at once, b waited, and c never ran. None is watched any longer.
	columns job simulated_start_s start_s finish_s <estimates.tsv | sed -E '1d; s/[0-9.]+/N/g' |
		same '|N|N|N' '|N||'
	columns simulated_start_s <estimates.tsv | sed -n 1,2p | same 0 600
}

@test "a round remembers the executor's first estimate of a job, and no later one" {
	box 1
	cat >sw-exec-quote <<-'END'
		#!/bin/sh
		cp box/cluster.tsv "$5"
		printf 'job\tsubmit\tgpus\texpected_start\na\t0\t1\t5000\n' >"$5/jobs.tsv"
		printf 'job\tstate\tplace\n' >"$5/leases.tsv"
	END
	chmod +x sw-exec-quote
	sed -i 's/^executor\t.*/executor\tquote/' box/config.tsv
	for now in 1000 2000; do PATH=$PWD:$PATH sw-round --now $now box >/dev/null; done
	gzip -dc box/latest/estimates.tsv.gz | columns job reported simulated_start_s watched_s | same 'a|yes|4000|1000'
}

is_archived() {
	[ -s box/archive.tsv ] && columns job <box/archive.tsv | has -x "$1"
}

@test "a job that waits for another, a quota or a reservation has a start" {
	tsv 'job|submit|gpus|epochs|profile|after|quotas' 'a|0|1|12|1:100||q:jobs=1' 'b|0|1|6|1:100||q:jobs=1' \
		'c|0|1|1|1:100|b|' | snapshot 4
	moments b start | same 1200
	moments c start | same 1800
	tsv 'reservation|place|start|end' 'repair|n|0|2400' >snap/reservations.tsv
	moments a start | same 2400
}
