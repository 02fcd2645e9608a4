#!/usr/bin/env bats
# sw-job, and the options of sw-submit for sweeps, chains and terminals.
# shellcheck disable=SC2016,SC2154 # jobs expand their own scripts; submit and run set variables

load helper
load live

running() {
	[ "$(sw-status box | columns state | grep -c running)" = "$1" ]
}

@test "the working day of sw-operation(7) goes as it says, twice" {
	box 2
	working_day . bash
	tail -n 2 out | columns user | same "$(id -un)"
}

@test "show tells of a job in the spool, on its GPUs and after it has left the queue" {
	box 2
	mkdir 'a b'
	job=$(cd 'a b' && sw-submit --gpus 2 --limit 7200 -- sh -c 'until [ -e go ]; do sleep 0.05; done; exit 3' "it's" $'\e[2J')
	sw-job show "$job" | grep -v ^submitted | same "job:         $job" "user:        $(id -un)" \
		'state:       waiting' \
		"command:     sh -c 'until [ -e go ]; do sleep 0.05; done; exit 3' 'it'\\''s' \$'\\033[2J'" \
		"folder:      '$PWD/a b'" 'gpus:        2' 'limit:       2h00m' "log:         $SW_DIR/jobs/$job/log"
	round
	shown state "$job" | same running
	touch 'a b/go'
	rounds_until dropped "$job"
	shown state "$job" | same 'failed: exit status 3'
	shown 'run [0-9]' "$job" | has -x "$(date +%Y)-.* for [^:]*:0,1: exit status 3"
	shown ended "$job" | has "^$(date +%Y)-"
	cell "$job" starts <box/archive.tsv | same 1
	refuses 'nothing: no such job' sw-job show "$job" nothing
	for words in show 'frobnicate x' 'set x' 'wait --follow x' 'rerun --priority 1 x' 'log --any x'; do
		# shellcheck disable=SC2086 # split on purpose
		run -2 sw-job $words
	done
}

@test "a sweep's values stay text, in a table of ours or a spreadsheet's" {
	box 4
	tsv 'lr|Tag' '1e-05|007' '0.10|$(touch pwned); {lr} "x"' '1,5|' >ours.tsv
	printf 'LR,tag\r\n1e-05,007\r\n0.10,"$(touch pwned); {lr} ""x"""\r\n"1,5",\r\n' >sheet.csv
	for table in ours.tsv sheet.csv; do
		sw-submit --name s --each $table -- sh -c 'printf "[%s]" "$@" >$SW_JOB' sh 'lr={lr}' '{Tag}' '{x}' >names 2>warned
		sweep=$(sed -n 's/\.1$//p' names)
		same "$sweep".{1,2,3} <names
		shown parameters "$sweep" |
			same 'lr=1e-05 Tag=007' "lr=0.10 Tag='\$(touch pwned); {lr} \"x\"'" "lr=1,5 Tag=''"
		during_rounds sw-job wait "$sweep"
		awk 1 "$sweep".{1,2,3} |
			same '[lr=1e-05][007][{x}]' '[lr=0.10][$(touch pwned); {lr} "x"][{x}]' '[lr=1,5][][{x}]'
	done
	same 'lr=1e-05 Tag=007' <"box/jobs/$sweep.1/parameters"
	[ ! -e pwned ]
}

@test "a bad table submits nothing" {
	box 1
	tsv 'lr|seed' '1|2' '3|4|5' >ragged
	refuses 'ragged:3' sw-submit --each ragged -- echo '{lr}' '{seed}'
	tsv 'lr|seed' '1|2' | refuses 'stdin:1: {sed} is not a column, and the column seed is not used' \
		sw-submit --each - -- echo '{lr}' '{sed}'
	echo lr | refuses 'no row' sw-submit --each - -- echo '{lr}'
	tsv program true no-such | refuses 'no-such: no such program' sw-submit --each - -- '{program}'
	{ echo n; seq 10001; } >long
	refuses 'at most 10000 rows' sw-submit --each long -- echo '{n}'
	run -2 sw-submit --max-running 2 -- true
	find box/spool -mindepth 1 | same
	tsv 'lr|note' '1|a' | sw-submit --each - -- echo '{lr}' '{seed}' '${HOME}' '{a: 1}' 2>&1 >/dev/null |
		same 'sw-submit: {seed} is not a column of stdin, and is left as it is'
}

@test "equal jobs start in the order of submission, rows of a sweep too" {
	box 1
	for n in 1 2 3 4 5 6; do sw-submit --name equal -- sh -c 'echo $0 >>order' $n; done
	{ echo n; seq 7 18; } | sw-submit --name equal --each - -- sh -c 'echo $0 >>order' '{n}'
	during_rounds sw-job wait --mine
	seq 18 | diff - order
}

@test "at most so many rows run at once, and so many jobs without a GPU" {
	box 4
	configure executor cpu-jobs 1
	tsv n 1 2 3 | sw-submit --name rows --each - --max-running 2 -- sh -c "$IDLE"
	submit a 'echo "[$CUDA_VISIBLE_DEVICES]" >got; '"$IDLE" --gpus 0
	submit b true --gpus 0
	round
	round
	sw-status box | columns state | same running running held running held
	soon test -s got
	same '[]' <got
	sw-job cancel 'rows-*.1' "$a"
	rounds_until archived "$b"
	rounds_until running 2
	replays
}

@test "a job waits for those that it needs, and is cancelled down the chain if one fails" {
	box 4
	refuses 'after: nobody-1: no such job' sw-submit --after nobody-1 -- true
	submit train 'until [ -e go ]; do sleep 0.05; done; echo train >>story'
	submit good 'echo good >>story' --after "$train"
	submit bad 'exit 1' --after "$train"
	submit second 'touch ran' --after "$good,$bad"
	submit third 'touch ran' --after "$second"
	round
	round
	is "$good" held
	sw-why box "$good" | has "waits for $train"
	touch go
	during_rounds sw-job wait --mine
	same 1 <status
	same "sw-job: $bad: failed: exit status 1" \
		"sw-job: $second: cancelled: it needed $bad, which failed" \
		"sw-job: $third: cancelled: it needed $second, which was cancelled" <out
	same train good <story

	# The same holds once they have left the queue, and by the archive once their folders have gone.
	rounds_until dropped "$third"
	refuses "after: $bad was not done, so this job could never start (failed: exit status 1)" \
		sw-submit --after "$good,$bad" -- true
	submit late 'touch ran' --after "$train"
	sed -i "s/$train/$bad/" "box/spool/$late.job"
	submit fine true --after "$good"
	rm -r "box/jobs/$bad" "box/jobs/$good"
	submit forged 'touch ran' --after "$train"
	sed -i "s/$train/nobody-1/" "box/spool/$forged.job"
	during_rounds sw-job wait "$late" "$fine"
	same "sw-job: $late: cancelled: it needed $bad, which failed" <out
	sw-job show "$forged" | has 'cancelled: it needed nobody-1, which was lost or refused'
	[ ! -e ran ]
}

@test "rerun --failed runs each failed row once more, and then what needed them" {
	box 4
	tsv n 1 2 3 | MARK=kept sw-submit --name s --each - -- \
		sh -c 'echo $0 $MARK >>story; [ $0 = 1 ] || [ -e fixed ]' '{n}'
	submit judge 'echo judge >>story' --after s
	refuses 'it has not ended' sw-job rerun "$judge"
	during_rounds sw-job wait --mine
	shown parameters --failed s | same n=2 n=3
	refuses 'which was not done; rerun that too' sw-job rerun "$judge"
	touch fixed
	(cd / && sw-job rerun --failed --mine --limit 60) | sed 's/-[a-z0-9]\{6\}/-X/g' |
		same s-X.2-X s-X.3-X judge-X
	sw-job rerun --failed --mine | same
	during_rounds sw-job wait --mine
	same 0 <status
	shown limit s | same 1m00s 1m00s
	sort story | same '1 kept' '2 kept' '2 kept' '3 kept' '3 kept' judge
	tail -n 1 story | same judge
}

@test "a word that leaves a verb no job is named, and the other words' jobs are still done" {
	box 1
	sw-job show --mine 2>&1 | same 'sw-job: --mine: no job to show'
	submit over true
	rounds_until archived "$over"
	submit wide true --gpus 2
	sw-job hold 'ov*' wide 2>&1 | same 'sw-job: ov*: no queued job to hold'
	round 2>/dev/null
	shown state wide | same held
	sw-job release over 2>&1 | same 'sw-job: over: no queued job to release'
	sw-job set --limit 9 over 2>&1 | same 'sw-job: over: no queued job to change'
	sw-job cancel over 2>&1 | same 'sw-job: over: no queued or running job to cancel'
	sw-job rerun wide 2>&1 | same 'sw-job: wide: no ended job to rerun'
	sw-job rerun --failed over 2>&1 | same 'sw-job: over: no ended job to rerun among those that failed'
	sw-job wait --failed '*' 2>&1 | same 'sw-job: *: no job to wait for among those that failed'
	sw-job cancel '*' 2>&1 | same
}

@test "sw-why takes short names, and sw-report the folder in SW_DIR" {
	box 1
	submit one true
	sw-why one 2>&1 | sed -n 's/^job: *//p; /^sw-why/p' | same "$one"
	rounds_until archived "$one"
	sw-why box 'o*' | has "^job: *$one"
	refuses 'two: no such job' sw-why two
	tsv n 1 2 3 | sw-submit --name s --each - -- sleep 300 >rows
	round
	sw-why s >said 2>note
	has "^job: *$(sed -n 2p rows)" <said
	same 'sw-why: s means 3 jobs, of which this is one' <note

	sw-report --history | columns jobs unfinished | same '4|3'
	sw-report --usage --by user | columns user | same "$(id -un)"
	refuses 'elsewhere: No such file' sw-report --usage elsewhere
	run -2 env -u SW_DIR sw-report --history
}

@test "a pattern that fits a job means its latest rerun" {
	box 2
	tsv n 1 2 | sw-submit --name s --each - -- sh -c 'echo $0 >>story; [ -e fixed ]' '{n}'
	during_rounds sw-job wait s
	sw-job rerun --failed 's-*.2'
	during_rounds sw-job wait s
	touch fixed
	sw-job rerun --failed 's-*.2'
	during_rounds sw-job wait 's-*.2'
	same 0 <status
	sw-job rerun --failed 's-*.2' | same
	shown state 's-*.2' | same 'done: exit status 0'
	sort story | same 1 2 2 2
}

@test "a second --after or --each is refused, since it would replace the first" {
	box 1
	submit a true
	submit b true
	run -2 sw-submit --after a --after=b -- true
	[[ $output = *'give --after once'* ]]
	run -2 sw-submit --each one.csv --each two.csv -- true
	[[ $output = *'give --each once'* ]]
	sw-submit --after a,b -- echo --after --after
	[ "$(shown job --mine | wc -l)" = 3 ]
}

@test "a job that a reservation keeps out does not hold its owner's others by its priority" {
	box 2
	sw-exec-local reserve box fan --place 1
	submit wide true --gpus 2
	submit narrow true
	sw-job set --priority 1 wide
	during_rounds sw-job wait narrow
	same 0 <status
	sw-exec-local unreserve box fan
	during_rounds sw-job wait wide
	same 0 <status
}

@test "a held job does not start, and the time that it is held is not waiting" {
	box 1
	submit a true
	sw-job hold "$a"
	sw-job release "$a"
	sw-job hold "$a"
	now=$(($(date +%s) + 10))
	round --now $now
	shown state "$a" | same held
	round --now $((now + 600))
	is "$a" held
	sw-job release --mine
	round --now $((now + 1000))
	is "$a" running
	gzip -dc box/latest/decisions.tsv.gz >decisions
	cell "$a" held_s <decisions | same 1000
	holds "$(cell "$a" age_s <decisions) < 100"
}

@test "set changes a queued job's limit, preemption, weight, class and place among its owner's" {
	box 1
	submit busy "$IDLE"
	round
	for name in a b c; do submit $name "echo $name >>order" --limit 10; done
	sw-job set --limit 7200 --preemptible yes --priority 2 "$c"
	sw-job set --priority 1 "$b"
	sw-job set --weight 3 --class 1 "$a"
	refuses 'only its limit can be changed' sw-job set --preemptible yes "$busy"
	round
	columns job limit_s preemptible weight priority_class <box/latest/jobs.tsv | grep -v "$busy" |
		same "$a|10|no|3|1" "$b|10|no|1|0" "$c|7200|yes|1|0"
	sw-job cancel "$busy"
	rounds_until archived "$a" "$b" "$c"
	same c b a <order
	refuses 'it has ended' sw-job hold "$a"
}

@test "log follows from before the start to the end, and --wait gives the outcome" {
	box 1
	submit a 'echo one; sleep 0.2; echo two'
	sw-job log "$a" | same
	during_rounds sw-job log --follow "$a"
	grep -v ^sw-exec-local out | same one two
	during_rounds sw-submit --wait -- true
	same 0 <status
	during_rounds sw-submit --wait -- false
	same 1 <status
	grep -q 'false-.*: failed: exit status 1' out
}

@test "the command for the end runs once, even if the round that archived the job did not act" {
	box 1
	tell='echo "$SW_JOB $SW_OUTCOME $MARK" >>told'
	MARK=x submit a 'exit 1' --on-end "$tell"
	MARK=y submit b true --on-end "$tell" --after "$a"
	round
	soon ended "$a"
	for _ in 1 2 3; do sw-round box >/dev/null; done
	[ ! -e told ]
	rounds_until dropped "$a"
	rounds_until dropped "$b"
	soon sh -c '[ "$(wc -l <told)" -ge 2 ]'
	sort told | same "$a failed x" "$b cancelled y"
	[ "$(wc -l <box/archive.tsv)" = 3 ]
}

@test "the command for the end has a time limit, and can be cancelled" {
	box 2
	configure executor on-end-limit 0.3
	submit slow true --on-end 'exec sleep 300'
	rounds_until logged "$slow" 'its command for the end: stopped at its time limit'
	configure executor on-end-limit 1000
	submit a true --on-end "$IDLE"
	rounds_until test -e "$a.pids"
	read -r pid _ <"$a.pids"
	sw-job cancel "$a"
	rounds_until dropped "$a"
	gone "$pid"
	logged "$a" 'its command for the end: cancelled'
	sw-job wait slow a
}

@test "cancelling the rest of a sweep leaves every row its command for the end" {
	box 1
	tsv s 0 300 | sw-submit --name s --each - --on-end 'echo $SW_OUTCOME >>told' -- sleep '{s}' >rows
	round
	soon ended "$(sed -n 1p rows)"
	sw-job cancel s
	rounds_until sh -c '[ "$(cat told 2>/dev/null | wc -l)" = 2 ]'
	sort told | same cancelled 'done'
}

@test "the command for the end is run again only if the machine crashed under it, and only once" {
	box 1
	submit a true --on-end "echo >>starts; $IDLE"
	for _ in 1 2; do
		rounds_until test -e "$a.pids"
		read -r pid supervisor <"$a.pids"
		rm "$a.pids"
		kill -KILL "$supervisor" "$pid"
		soon ended "$a"
		sed -i "s/$(</proc/sys/kernel/random/boot_id)/an-earlier-boot/" \
			box/exec/{jobs,running}/"$a" "box/jobs/$a/journal"
	done
	rounds_until dropped "$a"
	same '' '' <starts
	# This one shuts the machine down.
	submit b true --on-end 'echo >>shutdowns; kill $PPID; exec sleep 300'
	rounds_until archived "$b"
	rounds_until dropped "$b"
	same '' <shutdowns
}

# on_terminal LINE: runs a line of sh on a terminal whose keyboard is descriptor 8, and sets terminal.
on_terminal() {
	mkfifo keys
	exec 8<>keys
	env --default-signal SHELL=/bin/sh script -qec "$1" /dev/null <keys >screen 3>&- &
	terminal=$!
}

@test "an interactive shell gets the terminal and its GPUs, and gives them back at its exit" {
	box 2
	submit busy "$IDLE" --gpus 2
	round
	on_terminal 'sw-submit --interactive --gpus 2 -- bash --norc'
	echo 'test -t 0 && echo "$CUDA_VISIBLE_DEVICES $SW_JOB" >got' >&8
	soon grep -q 'waiting for its turn' screen
	round
	[ ! -e got ]
	sw-job cancel "$busy"
	rounds_until test -s got
	read -r gpus job <got
	[ "$gpus" = 0,1 ]
	echo 'sh -c "touch asleep; exec sleep 300"' >&8
	soon test -e asleep
	printf '\003' >&8
	soon sh -c 'echo "exit 7" >&8; ! grep -qs "^State:.[^ZX]" /proc/$0/status' "$terminal"
	wait "$terminal" || [ $? = 7 ]
	rounds_until archived "$job"
	cell "$job" ending starts <box/archive.tsv | same 'exit status 7|1'
	refuses 'it was interactive' sw-job rerun "$job"
}

@test "when its terminal goes away an interactive job is stopped, and only then are its GPUs free" {
	box 1
	on_terminal "sw-submit --interactive --grace 0.5 -- sh -c 'trap \"\" HUP; echo \$\$ >pid; exec sleep 300'"
	rounds_until test -s pid
	submit next 'kill -0 $(cat pid) && ! grep -q zombie /proc/$(cat pid)/status && touch early; true'
	kill -KILL "$terminal"
	rounds_until archived "$next"
	[ ! -e early ]
	gone "$(<pid)"
}

@test "an interactive job is cancelled by a signal while it waits, and stopped at its limit" {
	box 1
	sw-submit --interactive -- touch ran 2>said 3>&- &
	soon sh -c 'ls box/spool | grep -q job$'
	kill $!
	wait $! || [ $? = 1 ]
	rounds_until grep -qs cancelled box/archive.tsv
	[ ! -e ran ]
	during_rounds sw-submit --interactive --limit 0.3 -- sleep 300
	same 1 <status
	grep -q 'reached its limit' out
	find box/spool -mindepth 1 | same
}

@test "a folder without the new keys retries a failure, and a new one only if asked" {
	box 2
	submit a 'exit 1'
	submit b 'exit 1' --retries 1
	rounds_until archived "$a" "$b"
	sed -i '/^retry-failed/d' box/executor.tsv
	submit c 'exit 1'
	rounds_until archived "$c"
	columns job starts <box/archive.tsv | sort | same "$a|1" "$b|2" "$c|3"
}
