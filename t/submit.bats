#!/usr/bin/env bats
# sw-submit, the spool and sw-event.
# shellcheck disable=SC2016,SC2154 # jobs expand their own scripts; submit and run set variables

load helper
load live

@test "a job gets its words, folder, umask and environment exactly, and our variables" {
	box 2
	mkdir $'odd\tfolder'
	cat >show <<-'END'
		#!/bin/sh
		printf '[%s]\n' "$@" "$PWD" "$(umask)" "$ODD" "$CUDA_VISIBLE_DEVICES" "$SW_JOB" >"$OUT"
	END
	chmod +x show
	words=('' 'a b' $'\t\n\xff' '$(touch pwned);%41' '"' --epochs --)
	job=$(cd odd* && umask 027 && OUT=../out ODD=$'x\ny=%' CUDA_VISIBLE_DEVICES=9 \
		sw-submit --gpus 2 -- ../show "${words[@]}")
	[[ $job == show-?????? ]]
	rounds_until archived "$job"
	printf '[%s]\n' "${words[@]}" "$PWD/"$'odd\tfolder' 0027 $'x\ny=%' 0,1 "$job" | cmp - out
}

@test "what cannot be run is refused at once, and nothing is queued" {
	box 1
	refuses "no-such-thing: no such program" sw-submit -- no-such-thing
	refuses "name: '../x'" sw-submit --name ../x -- true
	refuses "nobody-1: no such job" sw-submit --cancel nobody-1
	for option in --gpus=-1 --limit=soon --signal=KILL --weight=9 --user=root --submit=0; do
		run -2 sw-submit "$option" -- true
	done
	run -2 env -u SW_DIR sw-submit -- true
	find box/spool -mindepth 1 | same
}

@test "the command's own options are never taken for ours" {
	box 1
	run -2 sw-submit echo --epochs 3
	[[ $output == *"put -- between the options and the command"* ]]
	run -2 sw-submit echo a -- b
	sw-submit --gpus 1 echo a b
}

@test "a job that can never fit is queued with a warning, and is in nobody's way" {
	box 2
	run -0 --separate-stderr sw-submit --gpus 3 -- true
	[[ $stderr == *"never fits: needs 3 GPUs, and the cluster has 2" ]]
	submit a true
	rounds_until archived "$a"
}

@test "a job is cancelled in the spool, in the queue or on its GPUs" {
	box 1
	submit running "$IDLE"
	round
	submit waiting 'touch ran'
	round
	submit spooled 'touch ran'
	run -1 sw-submit --cancel "$running" nobody-1 "$waiting" "$spooled"
	rounds_until archived "$running" "$waiting" "$spooled"
	columns outcome starts <box/archive.tsv | sort | same 'cancelled|0' 'cancelled|0' 'cancelled|1'
	[ ! -e ran ]
	sw-submit --cancel "$running"
	run -0 round
	[ -z "$output" ]
}

@test "a request that sets weight, user or submit time is refused, and the others go on" {
	box 1
	for key in weight user submit; do
		submit a 'touch ran'
		printf '%s\t5\n' $key >>"box/spool/$a.job"
		run -0 round
		[[ $output == *"$a.job is refused: "*"request.tsv:"*": key: '$key' is not known" ]]
	done
	submit b true
	touch -d '1 year ago' "box/spool/$b.job"
	rounds_until archived "$b"
	holds "$(date +%s) - $(cell "$b" submit <box/archive.tsv) < 1000"
	[ ! -e ran ]
}

@test "text that is not UTF-8, or that a terminal would obey, is refused" {
	box 1
	refuses 'model: it is not UTF-8 text' sw-submit --model $'caf\xe9' -- true
	refuses 'account: it has a control character' sw-submit --account $'\xc2\x9b31m' -- true
	submit a true --model $'caf\xc3\xa9'
	submit b true --model edited
	sed -i $'s/edited/caf\xe9/' "box/spool/$b.job"
	round 2>&1 | has "$b.job is refused: model: it is not UTF-8 text"
	rounds_until archived "$a"
	columns model <box/archive.tsv | same $'caf\xc3\xa9'
}

@test "links, pipes, folders, rubbish and copies in the spool are moved aside" {
	box 1
	for name in soft hard open moved; do submit $name 'touch ran'; done
	mv "box/spool/$soft.job" real
	ln -s "$PWD/real" "box/spool/$soft.job"
	ln "box/spool/$hard.job" second
	chmod 666 "box/spool/$open.job"
	mv "box/spool/$moved.job" box/spool/other.job
	mkfifo box/spool/pipe.job
	mkdir box/spool/folder.job
	(umask 077 && printf '\0\1' >box/spool/$'rub\nbish\xff.job' && : >box/spool/empty.cancel)
	submit a 'echo >>runs'
	cp -p "box/spool/$a.job" again
	rounds_until archived "$a"
	mv again "box/spool/$a.job"
	round 2>>rounds.log
	[ "$(grep -ac 'is refused' rounds.log)" = 9 ]
	grep -aq "$a.job is refused: the name is taken" rounds.log
	find box/spool -mindepth 1 | same
	[ ! -e ran ]
	same '' <runs
}

@test "sw-event appends a line, and does nothing where there is no planner" {
	SW_EVENTS=events sw-event --epoch 1 --batch 32 --seconds 1.5
	sw-event --epoch 2 --batch 64 events
	cut -f 1-3 events | same $'1\t32\t1.5' $'2\t64\t'
	holds "($(date +%s) - $(tail -n 1 events | cut -f 4))^2 < 1e4"
	run -0 env -u SW_EVENTS sw-event --epoch 1 --batch 1
	[ -z "$output" ]
	run -2 sw-event --epoch 1 events
	refuses "No space left" sw-event --epoch 1 --batch 1 /dev/full
}

@test "a grace or retries above the admin's most are cut with a warning" {
	box 1
	run -0 --separate-stderr sw-submit --grace 301 --retries 3 -- true
	[[ $stderr == *"grace: 301 s is cut to 300 s"*"retries: 3 is cut to 2"* ]]
	run -0 --separate-stderr sw-submit --grace 300 --retries 2 -- true
	[ -z "$stderr" ]
	configure executor max-grace 5
	run -0 --separate-stderr sw-submit -- true
	[ -z "$stderr" ]
	run -0 --separate-stderr sw-submit --preemptible -- true
	[[ $stderr == *"grace: 30 s is cut to 5 s"* ]]
}
