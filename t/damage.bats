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
		[ $how = emptied ] || sed -i '2,$d' "box/jobs/$a/journal" "box/exec/jobs/$a"
		[ $how = shortened ] || harm $how "box/jobs/$a/journal" "box/exec/jobs/$a"
		round 2>&1 | has 'journal was .* so the job will not be started again'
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
	for name in b c d; do submit $name "echo $name >>ran"; done
	sw-job hold "$d"
	round
	harm emptied box/exec/requests/*-{"$a","$b"} box/jobs/{"$a","$b"}/request.tsv
	harm emptied box/exec/jobs/{"$a","$c"} box/jobs/{"$a","$c"}/journal
	harm removed "box/exec/jobs/$d" "box/jobs/$d/journal"
	round
	is "$a" running
	is "$c" held
	is "$d" held
	touch go
	sw-job release c
	rounds_until archived "$a" "$b" "$c"
	columns job outcome <box/archive.tsv | sort | same "$a|done" "$b|failed" "$c|done"
	same c <ran
	sw-job show "$b" | grep -e ^command -e ^folder | same 'command:     (not kept)'
	refuses "$b: its command was not kept" sw-job rerun "$b"
}

@test "a job that loses its folder and its copy fails and cancels what needs it, unless it runs" {
	box 3
	submit ended 'until [ -e end ]; do sleep 0.05; done'
	submit runs 'until [ -e go ] || [ ! -e box ]; do sleep 0.05; done; exit 1' --preemptible --gpus 1 --scaling 1,2
	round
	printf 'x\n1\n' >grid.csv
	row=$(sw-submit --name row --gpus 3 --each grid.csv -- echo '{x}')
	submit needs 'echo needs >>ran' --after "$runs,$row"
	submit other 'echo other >>ran' --gpus 3
	round
	submitted=$(cell "$row" submit <box/latest/jobs.tsv)
	touch end
	soon ended "$ended"
	rm -r box/{exec/jobs,jobs}/{"$ended","$runs","$row"}
	round 2>said
	for job in "$ended" "$row"; do has "$job/journal was missing, and has no good copy" <said; done
	has "$runs/journal was missing, and is restored" <said
	cell "$row" submit gpus <box/archive.tsv | same "$submitted|3"
	rounds_until is "$runs" running
	[ ! -e ran ]
	touch go
	rounds_until archived "$runs" "$other"
	columns job outcome <box/archive.tsv | sort |
		same "$ended|failed" "$needs|cancelled" "$other|done" "$row|failed" "$runs|failed"
	same other <ran
	sw-job show "${row%.1}" | has '^state: *failed'
	shown state runs | same 'failed: exit status 1'
}

@test "a submission that is cut or removed in the spool cancels what needs it" {
	box 1
	printf 'x\n1\n2\n' >grid.csv
	row=$(sw-submit --name grid --each grid.csv -- echo '{x}' | tail -n 1)
	for name in cut removed touched; do submit $name true; done
	for name in grid cut removed touched; do submit "after_$name" true --after $name; done
	truncate -s 100 box/spool/{grid,cut}-*.job
	rm "box/spool/$removed.job"
	chmod 600 "box/spool/$touched.job"
	rounds_until archived "$after_touched"
	cell "$after_touched" outcome <box/archive.tsv | same 'done'
	sw-job show "$after_cut" | has "cancelled: it needed $cut, which failed"
	sw-job show "$after_removed" | has "cancelled: it needed $removed, which was lost"
	sw-job show "$after_grid" | has "cancelled: it needed ${row%.2}.[12], which was lost"
	for word in grid "$row" "${row%.2}" cut; do
		sw-job show "$word" | has 'failed: its request was damaged'
	done
	refuses 'its command was not kept' sw-job rerun "$cut"
}

@test "without its history and its queue, a folder takes its jobs back from their copies" {
	box 1
	submit old 'echo old >>ran'
	rounds_until archived "$old"
	submit a 'echo a >>ran; until [ -e go ]; do sleep 0.05; done'
	submit b 'echo b >>ran'
	round
	rm -r box/history box/exec
	round
	is "$a" running
	touch go
	rounds_until archived "$a" "$b"
	columns job <box/archive.tsv | same "$old" "$a" "$b"
	same old a b <ran
}

@test "a cut archive is noticed though the latest record has lost its summary" {
	box 2
	for later in 0 1; do
		submit a true
		rounds_until archived "$a"
		[ $later = 0 ] || round
		cp box/archive.tsv whole
		head -n -1 whole >box/archive.tsv
		harm emptied box/latest/round.tsv
		rm -rf box/damaged
		round
		has 'rows put back from the history: 1' <box/damaged/archive.tsv.why
		cmp whole box/archive.tsv
	done
	harm emptied box/latest/round.tsv
	round
	cmp whole box/archive.tsv
}

@test "a round goes on when a running job has lost its journal and the copy" {
	box 2
	submit a "$IDLE"
	round
	soon test -e "$a.pids"
	for how in removed emptied; do
		submit b true
		harm $how "box/jobs/$a/journal" "box/exec/jobs/$a"
		round
		cell "$b" action <box/latest/actions.tsv | same create
		cell "$a" state starts <box/latest/leases.tsv | same 'running|1'
		rounds_until archived "$b"
	done
}

@test "a supervisor restores the journal of its job" {
	box 1
	submit a 'echo a >>ran; until [ -e go ]; do sleep 0.05; done'
	round
	soon test -s ran
	round
	harm shortened "box/jobs/$a/journal" box/exec/{jobs,running}/"$a"
	touch go
	soon logged "$a" 'exit status 0'
	soon test ! -e "box/exec/running/$a"
	round 2>&1 | has "journal was damaged, and is restored"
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

@test "a cut table may be kept only in a way that rounds then accept" {
	box 1
	round
	for harm in 'removed cluster' 'shortened cluster' 'emptied executor'; do
		harm "${harm% *}" "box/${harm#* }.tsv"
		run -1 round
		[[ $output == *"restore it by copying $(pwd -P)/box/backup/${harm#* }.tsv" ]]
		cp "box/backup/${harm#* }.tsv" box
	done
	harm emptied box/accounts.tsv
	refuses 'or remove the table if you meant this' round
	rm box/accounts.tsv
	round
	head -n -2 box/backup/executor.tsv >box/executor.tsv
	refuses 'or remove that copy if you meant this' round
	rm box/backup/executor.tsv
	round
}

@test "one remedy closes a folder that was opened to all, and an open backup is refused" {
	box 1
	submit a true
	round
	submit b true
	submit c true --after b
	chmod -R a+rwX box
	run -1 round
	(cd box && eval "${output#*run this in "$(pwd -P)": }")
	rounds_until archived "$a" "$b" "$c"
	columns outcome <box/archive.tsv | uniq | same 'done'
	find box ! -type l ! -name spool -perm /022 | same
	for file in backup/config.tsv backup/cluster.tsv latest/roster.tsv; do
		chmod o+w box/$file
		refuses "$file: others could change what is run" round
		chmod o-w box/$file
	done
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
	touch -d '91 days ago' box/jobs/{"$a","$b"}{,/journal}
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

@test "a notice of ours in the log of a waiting job is no sign that it ran, and output is" {
	box 1
	submit noted true --hold
	submit wrote true --hold
	round
	echo 'sw-exec-local: 2026-01-01 00:00:00: a file was damaged, and is restored' |
		tee -a "box/jobs/$noted/log" >>"box/jobs/$wrote/log"
	echo 'epoch 1' >>"box/jobs/$wrote/log"
	round 2>said
	is "$noted" held
	shown state "$wrote" | has '^failed: .*damaged'
}
