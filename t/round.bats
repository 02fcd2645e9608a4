#!/usr/bin/env bats
# sw-init and sw-round.
# shellcheck disable=SC2016,SC2154 # jobs expand their own scripts; submit and run set variables

load helper
load live

records() {
	find box/history -mindepth 1 -maxdepth 1 | wc -l
}

@test "the crontab line works as cron would run it, whatever the folder's name" {
	dir="it's 100% \$(mine)"
	sw-init --local --gpus 1 "$dir" >line
	grep -q '^\* \* \* \* \* /.*/sw-round --act --watch 60 ' line
	run -1 grep '[^\\]%' line
	sw-submit --dir "$dir" -- touch ran
	env -i sh -c "$(sed 's/^[* ]*//; s/\\%/%/g; s/--watch 60/--watch 0.1/' line)"
	soon test -e ran
	ln -s "$dir" box
}

@test "sw-init stores the settings, keeps out of a used folder, and leaves nothing after a failure" {
	sw-init --local --gpus 2 --round 30 --replan lazy box
	columns key value <box/settings.tsv | same 'round|30' 'min-lease|60' 'replan|lazy'
	refuses "box: the folder is not empty" sw-init --local --gpus 2 box
	run -1 env PATH=/nowhere "$SW_BUILD/bin/sw-init" --local other
	[[ $output == *"no GPUs found (--gpus N pretends): neither nvidia-smi nor amd-smi is on PATH"* ]]
	[ ! -e other ]
	run -2 sw-init other
	refuses "it is not a state folder" sw-round .
}

@test "without --act a round prints, starts nothing and records no lease; with it, it is silent" {
	box 2
	submit a "$IDLE" --gpus 2
	for _ in 1 2; do
		sw-round box | columns job action | same "$a|create"
		columns job <box/latest/leases.tsv | same
	done
	[ ! -s "box/jobs/$a/log" ]
	for _ in 1 2; do
		run -0 round
		[ -z "$output" ]
	done
	columns job state <box/latest/leases.tsv | same "$a|running"
	columns job action <box/latest/actions.tsv | same "$a|extend"
}

@test "overlapping rounds take turns, and start each job once" {
	box 4
	for i in 1 2 3 4; do submit "j$i" 'echo $CUDA_VISIBLE_DEVICES >>starts; exec sleep 300'; done
	pids=()
	for _ in 1 2 3 4 5 6; do round 3>&- & pids+=($!); done
	for pid in "${pids[@]}"; do wait "$pid"; done
	[ "$(records)" = 6 ]
	soon sh -c '[ "$(wc -l <starts)" -ge 4 ]'
	sort starts | same 0 1 2 3
}

@test "a clock that jumps a year either way stops no job and invents no service" {
	box 1
	cp "$ROOT/examples/accounts.tsv" box
	submit a "$IDLE" --limit 1000
	submit b true --limit 2000
	round
	for jump in 31536000 -31536000 0; do
		round --now $(($(date +%s) + jump))
		columns job action <box/latest/actions.tsv | same "$a|extend"
		holds "$(sw-status box | cell "$a" attained_s) < 100"
	done
	sw-submit --cancel "$a"
	rounds_until archived "$a" "$b"
	replays
}

@test "a watching round answers a submission and an exit at once, and otherwise rests" {
	box 1
	round --watch 0.5
	[ "$(records)" = 1 ]
	sw-round --act --watch 80 box 3>&- &
	watcher=$!
	submit a 'sleep 0.3'
	submit b true
	soon archived "$a" "$b"
	kill "$watcher"
	holds "$(records) <= 8"
}

@test "a watch outlives failed rounds, tells of each cause once, and fails at its end" {
	box 1
	submit a true
	executor 'echo >>tries; [ -e mended ] || { echo broken >&2; exit 1; }; exec sw-exec-local "$@"'
	sw-round --act --watch 80 box 2>said 3>&- &
	watcher=$!
	soon awk 'END { exit NR < 2 }' tries
	mv box/config.tsv good
	soon grep -q config.tsv said
	touch mended
	mv good box/config.tsv
	soon archived "$a"
	kill "$watcher"
	grep -c broken said | same 1

	rm mended tries
	refuses broken round
	refuses broken round --watch 2.5
	holds "$(wc -l <tries) <= 4" # by hand, at once, a second later, and at the end
	refuses "it is not a state folder" timeout 60 sw-round --act --watch 300 .
}

# storm: the next round would preempt a and b for c, which is one preemption too many.
storm() {
	box 2 --guard no --learn no --restart 0
	configure config storm-preemptions 1
	submit a "$IDLE" --preemptible --limit 1e6
	submit b "$IDLE" --preemptible --limit 1e6
	round
	submit c true --gpus 2 --limit 10 --preemptible
}

@test "a watch outlives a storm, cancels jobs in the pause, and goes on after it" {
	storm
	sw-round --act --watch 80 box 2>said 3>&- &
	watcher=$!
	soon grep -q 'paused by a storm' said
	sw-submit --cancel "$a" "$b"
	soon archived "$a" "$b"
	is "$c" waiting
	rm box/paused
	soon archived "$c"
	kill "$watcher"
}

@test "--watch names the one option that is wrong" {
	run -2 sw-round --watch 2 box
	[ "${lines[0]}" = "sw-round: --watch needs --act" ]
	run -2 sw-round --act --watch 2 --now 5 box
	[ "${lines[0]}" = "sw-round: --watch does not go with --now" ]
}

@test "a watching round runs when the round is over" {
	box 1 --round 0.2
	began=$SECONDS
	sw-round --act --watch 80 box 3>&- &
	soon test -e box/history/0000000004
	kill $!
	wait $! || true
	holds "$(records) <= ($SECONDS + 1 - $began) / 0.2 + 1"
}

@test "a new batch size triggers a round in reactive mode alone, and an epoch in neither" {
	for mode in reactive:3 lazy:2; do
		mkdir "$BATS_TEST_TMPDIR/$mode"
		cd "$BATS_TEST_TMPDIR/$mode"
		box 1 --replan "${mode%:*}"
		submit a "$IDLE" --epochs 10 --mode gns
		round
		sw-event --epoch 1 --batch 32 "box/jobs/$a/events"
		round
		sw-event --epoch 1 --batch 32 --seconds 0.01 "box/jobs/$a/events"
		round --watch 0.2
		[ "$(records)" = 2 ]
		sw-event --epoch 2 --batch 64 "box/jobs/$a/events"
		round --watch 0.2
		[ "$(records)" = "${mode#*:}" ]
		replays
		stop_jobs
	done
}

@test "the first report of a job that the last round started triggers a round" {
	box 1
	submit a "sw-event --epoch 1 --batch 32; $IDLE" --epochs 10
	round
	soon test -e "$a.pids"
	round --watch 0.2
	[ "$(records)" = 2 ]
}

@test "lazy mode keeps its plan until the window ends" {
	box 1 --replan lazy --window 3
	submit a "$IDLE" --limit 9000 --preemptible
	now=$(($(date +%s) + 1))
	round --now $now
	sw-round --now $((now + 100)) box
	round --now $((now + 200))
	columns now <box/latest/next-plan.tsv | same $now
	round --now $((now + 300))
	columns now <box/latest/next-plan.tsv | same $((now + 300))
	replays
}

@test "the staging hook hears once of the job that is to start in the next round" {
	box 1 --restart 0
	configure config stage-hook 'cat >>"$SW_DIR/../staged"'
	submit a "$IDLE" --limit 90
	round
	submit b true --limit 90 --model 'big $(net)'
	round
	round
	soon test -s staged
	columns job gpus model <staged | same "$b|1|big \$(net)"
}

@test "a record replays, and shows what other GPUs, a node down or a weight would change" {
	box 1 --guard no --learn no
	submit a "$IDLE" --limit 100
	submit b "$IDLE" --limit 200
	round
	round
	replays
	first=box/history/0000000001
	columns job <$first/actions.tsv | same "$a"
	sed '2s/\t1\t/\t2\t/' $first/cluster.tsv | sw-plan --cluster - $first | columns job | same "$a" "$b"
	sed 's/up$/down/' box/cluster.tsv | sw-plan --cluster - box/latest | columns job action |
		same "$a|lapse"
	awk -F '\t' -v OFS='\t' 'NR == 1 { while ($(++w) != "weight"); } NR == 3 { $w = 100 } 1' \
		$first/jobs.tsv | sw-plan --jobs - $first | columns job | same "$b"
}

@test "the history keeps its newest records and the marked ones, and shares unchanged tables" {
	box 1
	configure config records 3
	round
	touch box/latest/keep
	for _ in 1 2 3 4 5; do round; done
	(cd box/history && printf '%s\n' *) | same 0000000001 0000000004 0000000005 0000000006
	[ box/latest/cluster.tsv -ef box/history/0000000001/cluster.tsv ]
}

@test "finished jobs are archived once, and their summaries change no plan" {
	box 1
	submit wide true --gpus 2 2>/dev/null
	for i in 1 2 3; do
		submit "j$i" 'sleep 0.2; sw-event --epoch 1 --batch 8 --seconds 0.2' --epochs 1 --model m
	done
	rounds_until archived "$j1" "$j2" "$j3"
	submit a "$IDLE" --epochs 50 --batch 8 --model m
	submit b "$IDLE"
	round
	columns job <box/latest/jobs.tsv | sort | same "$a" "$b" "$wide"
	columns job outcome observed <box/archive.tsv | sort |
		same "$j1|done|8:1" "$j2|done|8:1" "$j3|done|8:1"

	# The same moment, with the finished jobs' own rows and no summaries.
	mkdir whole
	cp box/latest/{jobs,cluster,settings}.tsv whole
	cat box/history/*/jobs.tsv | grep '	done	' >>whole/jobs.tsv
	gzip -dc box/history/*/epochs.tsv.gz | awk '!seen[$0]++' >whole/epochs.tsv
	sw-plan --keep stages whole >/dev/null
	shown='job remaining_s basis contention rho rank place'
	columns "$shown" <stages/place.tsv | grep -v '^j[123]-' >expected
	gzip -dc box/latest/decisions.tsv.gz | columns "$shown" | diff expected -
	grep -q "^$a|10|model|" expected
}

@test "the archive may be moved away" {
	box 1
	submit a true
	rounds_until archived "$a"
	mv box/archive.tsv old.tsv
	submit b true
	rounds_until archived "$b"
	columns job <box/archive.tsv | same "$b"
}

@test "garbled and half-written events are ignored and reported once, and the rest count" {
	box 1
	submit a "$IDLE" --epochs 10
	round
	printf '1\t32\t0.01\nrubbish\n\0\0\n2\t32\tnan\n2\t32\t0.01\r\n3\t3' >>"box/jobs/$a/events"
	run -0 round
	[[ $output == *"$a/events:2: epoch: 'rubbish'"*"it and later bad lines are ignored" ]]
	gzip -dc box/latest/epochs.tsv.gz | columns epoch batch | same '1|32' '2|32'
	sw-event --epoch 3 --batch 64 --seconds 0.01 "box/jobs/$a/events"
	run -0 round
	[ -z "$output" ]
	gzip -dc box/latest/epochs.tsv.gz | columns epoch batch | same '1|32' '2|32' '3|64'
	sw-why box "$a" | has 'note: .*ignored'
}

@test "extreme declarations and events stop neither the round nor the tools that look" {
	box 2
	submit a "$IDLE" --epochs 2e9 --mode gns --profile 1:1e11,2:1e-3 --max-regimes 10000
	submit b "$IDLE" --declared 2000000000:1e-6 --limit 1e11 --model '"é#' --account é
	round
	submit c true --epochs 2e9 --mode accordion --profile 1:1e11,2:1e11 --max-regimes 10000
	submit d true --epochs 1e-6 --profile 1:1e-3 --limit 1e-3 --gpus 2
	printf '2000000000\t2000000000\t1e11\t1e11\n1\t1\t0\n1999999999\t7\t\n' |
		tee -a "box/jobs/$a/events" >>"box/jobs/$b/events"
	round
	sw-status box
	sw-why box "$c" | has '^start:'
	sw-submit --cancel "$a" "$b"
	rounds_until archived "$a" "$b" "$c" "$d"
	round
	replays
}

@test "a job whose future takes for ever to simulate does not hold a round up" {
	box 1
	submit a true --epochs 2e9 --mode accordion --profile 1:1e11,2:1e-3
	submit b true --epochs 2e9 --profile 1:1e-3
	submit c true
	timeout 60 sw-round box
}

@test "while paused nothing starts or is preempted, but limits and cancellations hold" {
	box 3
	submit a "$IDLE"
	submit limited "$IDLE" --limit 1000
	round
	echo 'new drivers' >box/paused
	sw-submit --cancel "$a"
	sw-job set --limit 0.1 "$limited"
	submit b true
	rounds_until archived "$a" "$limited"
	columns outcome <box/archive.tsv | sort | same cancelled failed
	[ ! -s "box/jobs/$b/log" ]
	run -1 sw-status box
	[[ $output == *"paused: new drivers"* ]]
	refuses "actions are paused" sw-exec-local act box box/latest/actions.tsv
	rm box/paused
	rounds_until archived "$b"
}

@test "a storm of failed starts pauses, alerts, and keeps its records" {
	box 1
	configure config storm-failures 2
	configure config records 2
	configure config alert-hook 'cat >>../alert'
	submit a true
	fail_starts "$a"
	for _ in 1 2 3; do
		[ ! -e box/paused ]
		refuses "create failed: no memory" round
	done
	soon grep -qs '3 failed starts within 500 s, and the limit is 2' alert
	[ "$(grep -c 'a storm' alert)" = 1 ]
	for _ in 1 2 3; do round; done
	[ -e box/history/0000000002/results.tsv ]
	[ -e box/history/0000000003/results.tsv ]
	[ ! -e box/history/0000000004 ]
}

@test "a sweep whose folder has moved fails alone, and only its logs name the folder" {
	box 4
	configure config storm-failures 2
	mkdir secret-project
	(cd secret-project && tsv n {1..6} | sw-submit --name grid --each - -- true '{n}' >../rows)
	mv secret-project other
	submit colleague true
	mapfile -t rows <rows
	rounds_until archived "${rows[@]}" "$colleague"
	same <rounds.log
	columns outcome exit_status <box/archive.tsv | sort | uniq -c | sed 's/^ *//' |
		same '1 done|0' '6 failed|127'
	logged "${rows[0]}" "cannot start: $PWD/secret-project: No such file"
	find box -type f -perm -o=r ! -path 'box/exec/*' -exec gzip -dcf {} + | matching -a secret-project | same
	sw-status
}

@test "a script without its interpreter is refused, or fails as often as it may be retried" {
	box 2
	printf '#!/bin/sh\r\necho hi\r\n' >x.sh
	chmod +x x.sh
	refuses "./x.sh: its #! line ends in a carriage return" sw-submit -- ./x.sh
	echo '#! /bin/sh -e' >x.sh
	bad=$(sw-submit --retries 2 -- ./x.sh)
	echo '#! /no/shell -e' >x.sh
	rounds_until archived "$bad"
	logged "$bad" './x.sh: its interpreter, /no/shell, does not exist'
	cell "$bad" outcome starts <box/archive.tsv | same 'failed|3'
}

@test "a storm of preemptions is stopped before it happens" {
	storm
	run -1 round
	[[ $output == *"paused by a storm"*"2 preemptions"* ]]
	is "$a" running
	is "$b" running
	journal "$a" stop cause | same
}

@test "a mistake in a table is named with its line, and the round after its repair carries on" {
	box 1
	submit a true
	cp box/settings.tsv good
	configure settings rond 5
	refuses "settings.tsv:4: " round
	run -1 sw-status box
	[[ $output == *"the last round failed: "*"rond"* ]]
	cp good box/settings.tsv
	rounds_until archived "$a"
	sw-status box
	configure config ' records ' ' 7 '
	refuses "key: 'records' is repeated" round
	sed -i '/^records/d' box/config.tsv
	round
	configure config format 3
	refuses "format" round
}

@test "a folder that others could change is refused" {
	box 1
	chmod g+w box/config.tsv
	refuses "config.tsv: others could change what is run" round
}

@test "an executor that hangs or gives no answer fails the round" {
	box 1
	submit a true
	executor "printf 'job\\taction\\tresult\\n'"
	refuses "$a: create failed: the executor did not answer" round
	configure config timeout 0.2
	touch hang
	refuses "nothing was planned: sw-exec-own: no answer in 0.2 s" round
}

@test "with accounts, use is booked to the job's account, and only to one that its owner is in" {
	box 2
	tsv 'account|user' 'open|' 'closed|' 'closed|somebody' >box/accounts.tsv
	submit a "$IDLE" --account open
	submit b "$IDLE" --account closed
	run -0 round
	[[ $output == *"$b: "*" has no share in the account 'closed', which is ignored" ]]
	round
	round
	columns job account <box/latest/jobs.tsv | sort | same "$a|open" "$b|"
	holds "$(columns account user usage <box/latest/usage.tsv | sed -n 's/^open||//p') > 0"
	sw-why box "$a" | has 'account open has had'
	replays
}
