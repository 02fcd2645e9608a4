#!/usr/bin/env bats
# sw-whatif and sw-diff.
# shellcheck disable=SC2154 # submit and run set variables

load helper
load live

# At 0 s, `a` holds the only node for 1,200 s more. Then `b` runs for 600 s, and `c` for 2,400 s.
queue() {
	mkdir s
	tsv 'node|gpus' 'n|2' >s/cluster.tsv
	tsv 'key|value' 'now|0' 'restart|0' 'guard|no' >s/settings.tsv
	tsv 'job|submit|gpus|preemptible|epochs|profile|user|account' 'a|0|2|no|12|1:100|u|z' \
		'b|0|2|no|6|1:100|v|x' 'c|0|2|no|24|1:100|w|y' >s/jobs.tsv
	tsv 'job|state|place|since' 'a|running|n:0,n:1|0' >s/leases.tsv
}

changes() {
	sw-whatif "$@" | columns job start_change_s finish_change_s
}

@test "added GPUs and a cancelled job let the others start sooner, and nothing is written" {
	queue
	cp -R s before
	changes s | same
	changes --add-gpus 2 s | same 'b|-1200|-1200' 'c|-1200|-1200'
	changes --add-gpus 2 --add-gpus 2 s | same 'c|-1800|-1800' 'b|-1200|-1200'
	sw-whatif --cancel b s | columns job start_change_s only_in | same 'c|-600|' 'b||a'
	changes --cancel a,b s | same 'c|-1800|-1800' 'a||' 'b||'
	changes --cancel '[ab]' s | same 'c|-1800|-1800' 'a||' 'b||'
	diff -r before s
}

@test "a drained node's jobs finish, and no other starts there" {
	queue
	sw-whatif --drain n s | columns job start_a start_b | same 'b|1200|' 'c|1800|'
	sw-whatif --drain n --show s | has '^b  *now never'
	tsv 'm|2' >>s/cluster.tsv
	changes --drain m s | same 'b|1200|1200' 'c|1200|1200'
}

@test "a job that fits only after the change is told when it starts and ends" {
	queue
	sed -i 's/^c\t\([^\t]*\)\t2\t/c\t\1\t4\t/' s/jobs.tsv
	sw-whatif --add-gpus 6 --show s | has '^c  *new: at once  *new: after 40m00s$'
}

@test "a submitted job whose length is guessed is named, with the way to state it" {
	queue
	tsv 'job|gpus|limit_s' 'mine|1|4:00:00' 'more|1|60' >mine.tsv
	sw-whatif --submit mine.tsv s 2>&1 >/dev/null |
		same 'sw-whatif: mine.tsv:2: mine: its length is guessed; for an hour, give it epochs 1 and profile 1:3600'
	tsv 'job|gpus|epochs|profile' 'mine|1|1|1:3600' >mine.tsv
	sw-whatif --submit mine.tsv --add-gpus 6 --show s 2>said | has '^mine  *new: at once  *new: after 1h00m$'
	same <said
}

@test "added nodes leave leases and reservations on their own GPUs" {
	queue
	sed -i 's/^n\t/~z\t/' s/cluster.tsv
	sed -i 's/n:/~z:/g' s/leases.tsv
	tsv 'reservation|place|start|end' 'repair|~z|1200|6000' >s/reservations.tsv
	sw-whatif --add-gpus 2 s | columns job start_a start_b | same 'b|6000|0' 'c|6600|600'
}

@test "a submitted job comes now, and does what its regimes say or else what is forecast" {
	queue
	tsv 'job|gpus|epochs|profile' 'mine|2|1|1:120' >mine.tsv
	sw-whatif --submit mine.tsv s | columns job start_b finish_change_s only_in |
		same 'mine|1200||b' 'b|1320|120|' 'c|1920|120|'
	sw-whatif --submit mine.tsv --show s | has '^mine  *new: after 20m00s  *new: after 22m00s$'
	tsv 'job|submit|gpus|profile|regimes' 'mine|6000|1|1:77|1:1' | sw-whatif --submit - s |
		columns job start_b finish_b | same 'mine|6000|6077'
}

@test "shares and settings are changes too" {
	queue
	tsv 'account|shares' 'x|1' 'y|1' 'z|1' >s/accounts.tsv
	changes --share y=1000 s | same 'c|-600|-600' 'b|2400|2400'
	sw-whatif --share y=1000 --show s | has -x 'Starts: 1 sooner, 1 later. Finishes: 1 sooner, 1 later.'
	changes --round 500 s | same 'b|300|300' 'c|700|700'
	changes --now 60 s | same
}

@test "one user of an account can be given shares" {
	queue
	sed -i 's/\t[xy]$/\tlab/' s/jobs.tsv
	tsv 'account|user|shares' 'lab||1' 'lab|v|1' 'lab|w|1' 'lab|boss|parent' 'z||1' >s/accounts.tsv
	changes --share lab/w=1000 s | same 'c|-600|-600' 'b|2400|2400'
	changes --share lab/v=1000 s | same
	refuses "--share: account 'lab' has no user 'u'" sw-whatif --share lab/u=2 s
	refuses "--share: s has no account 'x'" sw-whatif --share x/v=2 s
	refuses "'lab/boss' has no shares of its own" sw-whatif --share lab/boss=2 s
}

@test "so can a user whom no table lists, by name alone" {
	queue
	sed -i 's/\t[xyz]$/\t/; s/\tw\t/\troot\t/' s/jobs.tsv
	tsv 'account|shares' 'root|1' >s/accounts.tsv
	changes --share root=1000 s | same 'c|-600|-600' 'b|2400|2400'
	changes --share v=1000 s | same
	refuses "--share: s has no account 'nobody'" sw-whatif --share nobody=2 s
}

@test "a guess runs as long here as sw-why expects: the median of its like" {
	queue
	# Beside three runs of 600 s, the guess is (3 x 600 + 2 x 1,800) / 5 s, or less.
	tsv 'job|submit|gpus|preemptible|finish|run_s|outcome' old{1,2,3}'|0|2|no|600|600|done' \
		'a|2000|2|no|||' 'b|2001|2|no|||' >s/jobs.tsv
	tsv 'key|value' 'now|2040' 'restart|0' >s/settings.tsv
	rm s/leases.tsv
	changes --add-gpus 2 s | same 'b|-600|-600'
	sw-why s b | has '^start: *expected .*(in 10m00s)'
}

@test "an unknown node, account or job is an error that names it" {
	queue
	refuses "--drain: s has no node 'nowhere'" sw-whatif --drain n,nowhere s
	refuses "--cancel: s has no job 'nobody'" sw-whatif --cancel nobody s
	refuses "--cancel: s has no job 'no*'" sw-whatif --cancel 'no*' s
	refuses "--share: s has no account 'lab'" sw-whatif --share lab=2 s
	tsv 'account|shares' 'x|1' >s/accounts.tsv
	refuses "s has no account 'lab'" sw-whatif --share lab=2 s
	refuses "'x' is not like vision=3" sw-whatif --share x s
	tsv 'job|gpus|account' 'mine|1|lab' >mine.tsv
	refuses "mine.tsv:2: account: s has no account 'lab'" sw-whatif --submit mine.tsv s
	tsv 'job|gpus|after' 'mine|1|nobody' >mine.tsv
	refuses "mine.tsv:2: after: s has no job 'nobody'" sw-whatif --submit mine.tsv s
	tsv 'job|gpus' 'b|1' >mine.tsv
	refuses "mine.tsv:2: job: s already has a job 'b'" sw-whatif --submit mine.tsv s
}

@test "with several types, it says what it has added, and why a submitted job never starts" {
	queue
	tsv 'node|gpus|type' 'n|2|old' 'm|1|new' >s/cluster.tsv
	tsv 'job|gpus|types' 'mine|1|h100' >mine.tsv
	sw-whatif --add-gpus 2 --submit mine.tsv s >/dev/null 2>said
	has -F 'the new nodes are like n' said
	has 'mine.tsv:2: mine: never fits: .*h100' said
}

@test "an answer that is cut short says how far it looked" {
	queue
	sed -i 's/\tno\t/\tyes\t/; s/1:100/1:1e8/' s/jobs.tsv
	run -0 --separate-stderr sw-whatif --seconds 0.001 --round 1 s
	[[ $stderr == *"looked "*" ahead, when 3 of 3 jobs had not finished"* ]]
}

@test "a live folder, its latest record and a copy of that give one answer, by the record's clock" {
	box 1 --round 3600
	refuses 'no round has run yet' sw-whatif box
	submit a "$IDLE" --limit 600
	round
	submit b true --limit 9000
	round --watch 0.001
	cp -RL box/latest copy
	sw-whatif --add-gpus 1 >live
	holds "$(cell "$b" start_change_s <live) > -601 && $(cell "$b" start_change_s <live) < 0"
	sw-whatif --add-gpus 1 box/latest | diff live -
	sw-whatif --add-gpus 1 copy | diff live -
	sw-sim --snapshot copy | sw-diff - box | columns job | same
	sw-whatif --cancel a | cell "$a" only_in | same a
}

@test "on a live folder a submitted job must opt in to preemption, and a name must be of one job" {
	box 1 --restart 0
	submit twin true --limit 600 --hold
	submit twin true --limit 600 --hold
	round
	tsv 'job|gpus|limit_s|submit' 'mine|1|9000|' "short|1|100|$(($(date +%s) + 1000))" >mine.tsv
	sw-whatif --submit mine.tsv >answer
	holds "$(cell short start_b <answer) >= $(cell mine finish_b <answer)"
	refuses "2 jobs are called 'twin'" sw-whatif --cancel twin
	sw-whatif --cancel 'twin-*' | columns only_in | same a a
}

@test "cancelling a sweep frees a job that needs only its end, and changes no other job's length" {
	box 2 --restart 0
	tsv n 1 2 | sw-submit --name grid --each - --limit 1h -- sh -c "$IDLE" '{n}' >rows
	submit any true --after-any grid --limit 600
	submit ok true --after grid --limit 600
	submit tidy true --after-any ok --limit 600
	round
	sleep 1
	round
	sw-whatif --cancel grid >answer
	holds "$(cell "$any" start_b <answer) < $(cell "$any" start_a <answer)"
	holds "$(cell "$tidy" start_b <answer) < $(cell "$tidy" start_a <answer)"
	cell "$ok" start_b <answer | same ''
	sweep=$(sed 's/\.1$//; q' rows)
	sw-whatif --cancel "$sweep" | diff answer -
	sw-whatif --cancel "$sweep.1" | columns job | matching -xF "$sweep.2" | same
}

@test "a job never starts if the first of many jobs that it needs is cancelled" {
	box 2 --restart 0
	tsv n {1..30} | sw-submit --name grid --each - --limit 600 -- true >rows
	submit ok true --after grid --limit 600
	submit any true --after-any grid --limit 600
	sw-round box >/dev/null
	sw-whatif --cancel "$(sed q rows)" >answer
	cell "$ok" start_b <answer | same ''
	cell "$any" start_b <answer | matching -x '' | same
}

@test "sw-diff gives b less a for runs and snapshots" {
	tsv 'job|start|finish' 'same|0|5' 'sooner|10|20' 'never|1|2' 'gone|0|1' >a.run
	tsv 'finish|job|start' '5|same|0' '21.5|sooner|4' '|never|1' '9|=new|8' >b.run
	sw-diff a.run b.run | columns job start_change_s finish_change_s only_in |
		same 'sooner|-6|1.5|' "'=new|||b" 'gone|||a' 'never|0||'
	sw-diff --show a.run b.run | has '^sooner  *6s sooner  *2s later$'
	queue
	cp -R s more
	tsv 'm|2' >>more/cluster.tsv
	sw-diff s more | diff <(sw-whatif --add-gpus 2 s) -
}

@test "sw-diff knows a job by its name in a report, where an apostrophe guards it" {
	tsv 'job|start|finish' '=a|0|5' "'b|0|5" >a.run
	tsv 'job|start|finish' "'=a|0|7" "'b|0|6" >b.run
	sw-diff a.run b.run | columns job finish_change_s | same "'b|1" "'=a|2"
}

@test "sw-diff compares plans, and refuses what it cannot compare" {
	tsv 'job|action|place' 'a|extend|n:0' 'b|extend|n:1' 'c|create|n:2' >a.tsv
	tsv 'job|action|place' 'b|lapse|n:1' 'a|extend|n:0' 'b|create|n:2' >b.tsv
	sw-diff a.tsv b.tsv | sed 1d | tr '\t' '|' | same 'b|extend|lapse,create|n:1|n:2' 'c|create||n:2|'
	tsv 'job|finish' 'a|1' >a.run
	refuses "a run or snapshot cannot be compared with a plan's actions" sw-diff a.run b.tsv
	tsv 'a|2' >>a.run
	refuses "a.run:3: job: 'a' is repeated" sw-diff a.run a.run
	refuses "no run and no plan" sw-diff "$ROOT/examples/trace.tsv" a.tsv
}

@test "a trace's job that comes at the snapshot's time is simulated, and an earlier one is named" {
	queue
	tsv 'job|submit|gpus|profile|regimes' 'mine|0|1|1:600|1:1' >trace.tsv
	sw-sim --snapshot s trace.tsv | columns job | same a b c mine
	run -0 --separate-stderr sw-sim --snapshot s --now 10 trace.tsv
	[[ $stderr == *"trace.tsv:2: 'mine' counts as ended"* ]]
}
