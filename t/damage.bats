#!/usr/bin/env bats
# Damage to a state folder, and what may grow in one. t/crash/damage.sh damages each file in turn.
# shellcheck disable=SC2016,SC2154 # jobs expand their own scripts; submit and run set variables

load helper
load live
load harm

@test "a damaged record is named once, kept aside, and costs neither usage nor what was learned" {
	box 1
	configure config alert-hook 'cat >>../alerts'
	submit a 'sw-event --epoch 1 --batch 8 --seconds 0.01' --model m
	submit b "$IDLE" --after "$a"
	rounds_until is "$b" running
	round
	round
	used=$(columns usage <box/latest/usage.tsv | sort -g | tail -n 1)
	holds "$used > 0"
	cp box/latest/priors.tsv learned
	has -w m <learned
	record=$(readlink -f box/latest)
	rm box/latest/priors.tsv
	harm shortened box/latest/next-usage.tsv
	cp box/latest/next-usage.tsv cut
	refuses "next-usage.tsv: it is damaged or missing" sw-status box

	run -0 round
	[ "${#lines[@]}" = 2 ]
	[[ $output == *"$record/next-usage.tsv was damaged; rounds go on"* ]]
	cmp cut box/damaged/*next-usage.tsv.[0-9]*
	cmp learned box/latest/priors.tsv
	holds "$(columns usage <box/latest/usage.tsv | sort -g | tail -n 1) >= $used"
	run -0 round
	[ -z "$output" ]
	sw-status box 2>&1 | has "$record/priors.tsv was missing"
	soon grep -qs "$record" alerts
	[ "$(wc -l <alerts)" = 1 ]
}

@test "without its latest record, its history or its queue, a folder keeps each job once" {
	for lost in '$(readlink -f box/latest)' box/history box/exec; do
		cd "$(mktemp -d -p "$BATS_TEST_TMPDIR")"
		box 1
		submit a 'echo a >>ran'
		rounds_until archived "$a"
		submit b 'echo b >>ran' --gpus 2 2>/dev/null
		[ "$lost" != box/exec ] || round
		eval "rm -r $lost"
		round 2>&1 | has 'missing'
		sed -i 's/\t1\t/\t2\t/' box/cluster.tsv
		rounds_until archived "$b"
		columns job outcome <box/archive.tsv | same "$a|done" "$b|done"
		same a b <ran
	done
}

@test "no row is glued to a torn line of the archive or of a log" {
	box 1
	submit a 'printf half'
	rounds_until archived "$a"
	grep -qx half "box/jobs/$a/log"
	printf 'torn\t17' >>box/archive.tsv
	submit b true
	rounds_until archived "$b"
	columns job <box/archive.tsv | same "$a" "$b"
	printf 'torn\t17' | cmp - box/damaged/archive.tsv.[0-9]*

	# A new and empty archive is no damage.
	mv box/archive.tsv old
	: >box/archive.tsv
	run -0 round
	[ -z "$output" ]
	[ ! -s box/archive.tsv ]
}

@test "a job that may have run is not run again, and its owner is told" {
	for how in emptied shortened; do
		cd "$(mktemp -d -p "$BATS_TEST_TMPDIR")"
		box 1
		submit a 'echo a >>ran' --retries 2 --preemptible --on-end 'echo $SW_OUTCOME >told'
		submit b 'echo b >>ran' --after "$a"
		round
		soon ended "$a"
		harm $how box/{exec/queue,jobs}/"$a"/runs.tsv
		round 2>&1 | has 'runs.tsv was .* so the job will not be started again'
		why='it may have run, so it is not run again'
		sw-job show "$a" | has "^state: *failed: .*$why"
		sw-why box "$a" | has "$why"
		cell "$a" outcome ending <box/archive.tsv | has "^failed|.*$why"
		logged "$a" 'will not be started again'
		soon grep -qs failed told
		same a <ran
	done
}

@test "without both copies of a file, a running job goes on, and a waiting one fails or is held" {
	box 1
	submit a "until [ -e go ]; do sleep 0.05; done"
	round
	for name in b c d e; do submit $name "echo $name >>ran"; done
	sw-job set --limit 50 "$d"
	round
	harm emptied box/{exec/queue,jobs}/{"$a"/{request,owner},"$b"/request,"$d"/changes,"$e"/runs}.tsv
	harm removed box/{exec/queue,jobs}/"$c"/owner.tsv
	round
	is "$a" running
	is "$d" held
	touch go
	rounds_until archived "$a" "$b" "$c" "$e"
	columns job outcome <box/archive.tsv | sort | same "$a|done" "$b|failed" "$c|failed" "$e|done"
	same e <ran
}

@test "a supervisor restores the runs of its job" {
	box 1
	submit a 'echo a >>ran; until [ -e go ]; do sleep 0.05; done'
	round
	harm shortened box/{exec/queue,jobs}/"$a"/runs.tsv
	touch go
	soon ended "$a"
	round 2>&1 | has "restored by the job's supervisor"
	cell "$a" outcome starts <box/archive.tsv | same 'done|1'
}

@test "a cut table of the admin's is never used, and a deleted last row is only named" {
	box 1
	configure config alert-hook 'cat >>../alerts'
	round
	truncate -s -7 box/config.tsv
	refuses "config.tsv: it is cut short; restore it by copying $(pwd -P)/box/backup/config.tsv" round
	soon grep -qs 'cut short' alerts
	cp box/backup/config.tsv box

	harm shortened box/executor.tsv
	refuses "executor.tsv: it is cut short" round
	cp box/backup/executor.tsv box
	sed -i '$d' box/executor.tsv
	round 2>&1 | has 'executor.tsv has lost its last rows'
}

@test "the admin's tables are named where they stand, with the columns that are ignored" {
	box 1
	sed -i '1s/$/\tcolour/; 2s/$/\tred/' box/{accounts,cluster}.tsv
	round 2>&1 | sed 's,.*/box/,,; s/;.*//' | same {accounts,cluster}'.tsv:1: colour: the column is ignored'
	run -0 round
	[ -z "$output" ]
	tsv 'reservation|place|start' 'fan|n:0|soon' >box/reservations.tsv
	refuses "box/reservations.tsv:2: start" round
}

@test "a log is cut at max-log, keeps its beginning and its end, and goes after keep-jobs" {
	box 1
	configure executor max-log 0.01
	submit a 'seq 100000'
	rounds_until archived "$a"
	holds "$(wc -c <"box/jobs/$a/log") <= 10000"
	grep -x -e 1 -e 50000 -e 100000 "box/jobs/$a/log" | same 1 100000
	logged "$a" 'output is left out here'
	cell "$a" outcome <box/archive.tsv | same 'done'

	configure executor keep-jobs 90d
	submit b "$IDLE"
	submit c true --gpus 0
	rounds_until archived "$c"
	round
	rm box/exec/expired
	touch -d '91 days ago' box/jobs/{"$a","$b"}
	round
	(cd box/jobs && printf '%s\n' *) | same "$b" "$c"
}

@test "refused requests and the hooks' log do not pile up" {
	box 1
	echo rubbish | tee box/spool/{1..120}.job >/dev/null
	truncate -s 2M box/hooks.log
	round 2>/dev/null
	round
	[ "$(find box/exec/refused -type f | wc -l)" = 100 ]
	[ ! -e box/hooks.log ]
	[ -e box/hooks.log.1 ]
}
