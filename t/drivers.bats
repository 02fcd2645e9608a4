#!/usr/bin/env bats
# What a script that drives many jobs relies on: short names, waiting, and the order of starts.
# shellcheck disable=SC2016,SC2154 # jobs expand their own scripts; submit and run set variables

load helper
load live

@test "for --after and wait, a short name means its latest submission and the jobs that have not ended" {
	box 4
	tsv rc 0 1 | sw-submit --name grid --each - -- sh -c 'exit $0' '{rc}'
	during_rounds sw-job wait grid
	same 1 <status
	submit grid 'until [ -e go ]; do sleep 0.05; done; echo slow >>story'
	tsv rc 0 0 | sw-submit --name grid --each - -- sh -c 'exit $0' '{rc}' >rows
	submit judge 'echo judge >>story' --after grid
	shown after judge | same "$grid,$(paste -sd , rows)"
	touch go
	during_rounds sw-job wait grid judge
	same 0 <status
	same slow judge <story
	[ "$(shown job grid | wc -l)" = 5 ]
}

@test "rerun and --failed leave an earlier day's failures alone" {
	box 4
	for day in monday:1 tuesday:2; do
		tsv row 1 2 | sw-submit --name grid --each - -- sh -c \
			'[ -e mended ] || [ $0 != $2 ] && echo $1 >result$0' '{row}' ${day%:*} ${day#*:}
		during_rounds sw-job wait grid
	done
	touch mended
	sw-job show --failed grid | grep -c '^parameters' | same 1
	sw-job rerun --failed grid | wc -l | same 1
	during_rounds sw-job wait grid
	cat result1 result2 | same tuesday tuesday
}

@test "a short name tells of a job that it leaves out, if that failed after the latest was submitted" {
	box 4
	submit seed 'exit 1' --retries 0
	failed=$seed
	submit seed true
	rounds_until archived "$failed" "$seed"
	sw-submit --after seed -- true 2>&1 | has -F "$failed failed, but 'seed' means only the latest"
	submit seed true
	sw-submit --after seed -- true 2>&1 >/dev/null | same
}

@test "a rerun can ask for more memory, but not for more than there is" {
	box 1
	tsv 'node|gpus|mem_gib|gpu_mem_gib' 'box|1|4|24' >box/cluster.tsv
	configure executor max-limit 1h
	submit hog 'exit 1' --mem 100M --gpu-mem 1G --retries 0
	rounds_until archived "$hog"
	refuses "$hog: the job never fits" sw-job rerun --mem 5G hog
	again=$(sw-job rerun --mem 2G --gpu-mem 6G --limit 2h hog 2>said)
	has 'limit: it is cut to 1h' said
	rounds_until archived "$again"
	cell "$again" mem_gib gpu_mem_gib <box/archive.tsv | same '2|6'
}

@test "sw-why says which job a cancelled one had needed" {
	box 1
	submit first 'exit 1' --retries 0
	submit second true --after first
	rounds_until archived "$second"
	sw-why box "$second" | has "^note: *it needed $first, which failed"
	round
	sw-why box "$second" | has "^note: *it needed $first, which failed"
}

@test "--after-any waits for an end of any kind" {
	box 4
	submit first 'until [ -e go ]; do sleep 0.05; done; touch ended; exit 1'
	submit second 'test -e ended' --after-any first
	round
	round
	is "$second" held
	touch go
	during_rounds sw-job wait second
	same 0 <status
	during_rounds sw-submit --wait --after-any first -- true
	same 0 <status
	refuses 'after-any: nobody: no such job' sw-submit --after-any nobody -- true
}

@test "--begin holds a job until its time, which a watching round does not miss" {
	box 1
	submit far true --begin '2099-01-02 03:04'
	at=$(($(date +%s) + 2))
	submit a 'date +%s >ran' --begin $at
	sw-round --act --watch 80 3>&- &
	sw-job wait --timeout 60 a
	kill $!
	holds "$(<ran) >= $at"
	sw-why far | has 'held until 2099-01-02 03:04:00'
	sw-job hold far
	submit next true --after far
	round
	sw-why far | has '^start: *not estimated while it is held'
	sw-why next | has '^start: *not estimated while it waits for other jobs'
	for time in soon 60 1h; do
		run -2 sw-submit --begin $time -- true
		has "'$time' is neither a date" <<<"$output"
	done
}

@test "--max-fails cancels the rest of a sweep, however many rounds lie between the failures" {
	box 4
	tsv rc 1 0 0 0 1 0 0 | sw-submit --name s --each - --max-running 1 --max-fails 2 -- sh -c 'exit $0' '{rc}'
	during_rounds sw-job wait s
	shown state s | cut -d : -f 1 | same failed 'done' 'done' 'done' failed cancelled cancelled
	grep -q 'cancelled: its sweep has reached --max-fails' out
	[ "$(sw-job rerun --failed s | wc -l)" = 4 ]
	run -2 sw-submit --max-fails 1 -- true
}

@test "--hold and --priority apply from the submission on" {
	box 1
	submit held 'echo held >>order' --hold --priority 9
	submit low 'echo low >>order'
	submit high 'echo high >>order' --priority 1
	during_rounds sw-job wait low high
	shown state held | same held
	sw-job release held
	during_rounds sw-job wait held
	during_rounds sw-job wait "$(sw-job rerun held)"
	same high low held held <order
}

@test "a job's output can be had without our lines" {
	box 2
	submit a 'echo out; printf err >&2' --output a.txt
	submit b 'echo one; echo sw-exec; seq 30000'
	submit c true --output no-folder/c.txt
	during_rounds sw-job log --follow --bare b
	{ printf '%s\n' one sw-exec; seq 30000; } | diff - out
	during_rounds sw-job wait a c
	printf 'out\nerr' | cmp - a.txt
	sw-job log --bare a | same
	logged "$c" 'cannot start: no-folder/c.txt: No such file'
}

@test "a job whose output can never be opened still ends at its limit" {
	box 1
	mkfifo pipe
	submit a true --output pipe --limit 0.3
	rounds_until archived "$a"
	shown state a | same 'failed: stopped at its time limit'
}

@test "wait --any prints the jobs that have ended, and --timeout gives up" {
	box 2
	submit slow "$IDLE"
	submit quick 'exit 42'
	refuses "$slow: it has not ended within 0.2 s" sw-job wait --any --timeout 0.2 slow quick
	during_rounds sw-job wait --any slow quick
	same "$quick" "sw-job: $quick: failed: exit status 42" <out
	refuses "$slow: it has not ended within 0 s" sw-job wait --timeout 0 slow quick
}

@test "the exit status is a number in the archive and in sw-status" {
	box 3
	submit a 'exit 42'
	submit b 'kill -KILL $$'
	submit c true --hold
	sw-job cancel c
	rounds_until archived "$a" "$b" "$c"
	columns job exit_status <box/archive.tsv | sort | same "$a|42" "$b|137" "$c|"
	for _ in 1 2; do
		sw-status --all >listed
		at=$(sed -n '1s/exit_status.*//p' listed | wc -c)
		grep "^$a" listed | cut -c "$at"- | has '^42\b'
		round
	done
}

@test "under a watching round, the archive has a job by the time that wait returns" {
	box 1
	sw-round --act --watch 80 3>&- &
	for n in 1 2 3; do
		run -1 --separate-stderr sw-submit --wait -- sh -c "exit $n"
		columns job exit_status <box/archive.tsv | has -x "$output|$n"
	done
	kill $!
}

@test "a command that waits says once that the planner is paused, or that no rounds run" {
	box 1
	echo 'new drivers' >box/paused
	submit a true
	run -1 sw-job wait --timeout 0.3 a
	[ "${lines[0]}" = 'sw-job: the planner is paused: new drivers; no job starts until the admin resumes it' ]
	[ "${#lines[@]}" = 2 ]
	sw-submit --wait -- true >/dev/null 2>said 3>&- &
	soon grep -q 'sw-submit: the planner is paused' said
	kill $!
	rm box/paused
	sw-round --now $(($(date +%s) - 1000)) >/dev/null
	run -1 sw-job wait --timeout 0.3 a
	[[ ${lines[0]} == *'no rounds are running'* ]]
	# A round builds its record here.
	mkdir box/work
	run -1 sw-job wait --timeout 0.3 a
	[ "$output" = "sw-job: $a: it has not ended within 0.3 s" ]
}

@test "a sweep that waits for another keeps one copy of its request, and names few jobs in a record" {
	box 1
	{ echo n; seq 200; } >grid
	sw-submit --name train --each grid -- true '{n}' >/dev/null
	row=$(sw-submit --name judge --after train --each grid -- true '{n}' | tail -n 1)
	sw-round >/dev/null
	[ "$(stat -c %h "box/jobs/$row/request.tsv")" = 200 ]
	[ "$(find box/exec/requests -type f | wc -l)" = 2 ]
	cell "$row" after <box/latest/jobs.tsv | sed 's/train-[a-z0-9]*\.//g' | same 200,199,198,197,196,195,194,193,192,191
	sw-job cancel train
	sw-round >/dev/null
	sw-round >/dev/null
	columns outcome <box/archive.tsv | uniq -c | has -x ' *400 cancelled'
	find box/exec/{jobs,requests} -type f | same
}
