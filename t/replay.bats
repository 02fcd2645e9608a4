#!/usr/bin/env bats
# A cluster replays its own history: sw-import --from state.
# shellcheck disable=SC2016,SC2154 # a stage's shell expands its variables; submit and run set some

load helper
load live

replay() {
	sw-sim --clock events --cluster box/cluster.tsv --accounts box/accounts.tsv \
		 --settings box/latest/settings.tsv "$@"
}

@test "the trace keeps what each job declared, and has what it really did" {
	box 2 --restart 0
	refuses 'no round has run yet' sw-import --from state box
	submit never true --gpus 3
	submit a 'sw-event --epoch 1 --batch 8 --seconds 2; sw-event --epoch 2 --batch 16 --seconds 1' --preemptible --epochs 2 --mode gns \
		--profile 8:50,16:30 --model m --limit 500 --scaling 1,2
	submit b 'exit 3' --after "$a" --retries 0
	sw-submit --cancel "$never"
	rounds_until archived "$a" "$b" "$never"
	submit c "$IDLE" --limit 700
	round
	sw-import --from state >trace.tsv 2>said
	cell "$a" preemptible epochs mode model limit_s scaling declared_profile regimes <trace.tsv |
		same 'yes|2|gns|m|500|1,2|8:50,16:30|8:1,16:1'
	cell "$b" preemptible after outcome <trace.tsv | same "no|$a|failed"
	# Its start, its finish and its length are each rounded to a millisecond.
	ran=$(cell "$b" finish start <box/archive.tsv | tr '|' -)
	holds "($(cell "$b" profile <trace.tsv | cut -d : -f 2) - ($ran))^2 < 0.0025^2"
	has 'skipped 1 of 3 rows .*: the job never ran' said
	has 'the jobs that have not ended do what is forecast' said
	run -0 --separate-stderr replay --record first --at 0 trace.tsv
	[ -z "$stderr" ]
	columns job <<<"$output" | same "$a" "$b" "$c"
	replay --jitter 9000 trace.tsv | columns job | sort | same "$a" "$b" "$c"
	replay --policy-cmd 'tee -a seen | sw-solve --snapshot $SW_SNAPSHOT' trace.tsv >/dev/null
	cell "$a" profile <seen | sed -n 1p | same 8:50,16:30
}

@test "a replay starts the jobs in the order and at the times that the cluster did" {
	box 1 --restart 0
	submit long 'sleep 0.3' --limit 900
	submit short 'sleep 0.3' --limit 100
	submit middle 'sleep 0.3' --limit 400
	rounds_until archived "$long" "$short" "$middle"
	sw-import --from state box >trace.tsv
	replay trace.tsv >replay.run
	for table in trace.tsv replay.run; do
		columns start job <$table | sort -n | cut -d '|' -f 2 | same "$short" "$middle" "$long"
	done
	for job in "$short" "$middle" "$long"; do
		holds "($(cell "$job" start <replay.run) - $(cell "$job" start <trace.tsv))^2 < 0.01^2"
	done
}

@test "estimates and replays know every job that one waits for" {
	box 2 --restart 0 --learn no
	submit a 'until [ -e go ]; do sleep 0.05; done' --limit 600
	submit b 'until [ -e later ]; do sleep 0.05; done' --limit 6000
	submit c true --after "$a,$b"
	round
	for job in "$a" "$b"; do sw-whatif --show --cancel "$job" | has "^$c  *now never"; done
	touch go
	rounds_until archived "$a"
	touch later
	rounds_until archived "$b" "$c"
	sw-import --from state box | cell "$c" after | tr , '\n' | sort | same "$a" "$b"
}

@test "a job that has not ended keeps its own weight, and its epochs" {
	box 1
	submit a "$IDLE" --epochs 5 --profile 8:100
	submit b "$IDLE" --epochs 7 --profile 8:100
	round
	columns weight < <(gzip -dc box/latest/decisions.tsv.gz) | same 0.5 0.5
	sw-import --from state box 2>/dev/null >trace.tsv
	cell "$b" regimes profile <trace.tsv | same '8:7|8:100'
	columns weight <trace.tsv | same "$(columns weight <box/latest/jobs.tsv)"
}

@test "the trace has the rounds, each run's delays, and the restart as each round knew it" {
	box 1 --guard no
	submit a 'sw-event --epoch $(($(wc -l <$SW_EVENTS) + 1)) --batch 8 --seconds 0.001; '"$IDLE" \
		--preemptible --limit 1e6
	round
	soon test -e "$a.pids"
	submit b true --limit 0.1
	configure settings restart 0
	rounds_until archived "$b"
	sw-job cancel "$a"
	rounds_until archived "$a"
	sw-import --from state box >trace.tsv
	columns rounds <trace.tsv | tr , '\n' | grep -c : | same "$(find box/history/* -prune | wc -l)"
	cell "$a" launch_s stop_s measured_restart_s round_s <trace.tsv | has -E '^1:[^|]+\|1:[^|]+\|2:[^|]+\|100$'
}

# On one GPU, the short job b comes at 10 s. Rounds ran at 1, 12, 43 and 200 s.
recorded() {
	tsv 'job|submit|gpus|epochs|profile|regimes|unseen_s|launch_s|stop_s|measured_restart_s|round_s|rounds' \
		'a|0|1|1000|1:1|1:1000|1|1:2,2:3|1:4|2:0.125,4:0.25|200|1:1' \
		'b|10|1|24|1:1|1:24|2|1:5|||200|2:12,3:43,4:200' >trace.tsv
	sw-sim --gpus 1 --clock events --restart 0 --min-lease 0 --guard no "$@" trace.tsv
}

@test "a replay follows the recorded rounds and delays, unless its rounds have another length" {
	# a runs from 3 to 16 s, and b from 17 to 41. From 46 s a has 987 s and two restarts left.
	recorded --round 200 | columns job start finish starts | same 'a|3|1033.5|2' 'b|17|41|1'
	# The round at 43 s is no longer awaited.
	recorded --round 300 | columns job finish | same 'a|1031.5' 'b|41'
	sed -i 's/1:2,2:3/soon/' trace.tsv
	refuses 'trace.tsv:2: launch_s' sw-sim --gpus 1 trace.tsv
}

@test "a policy sees a restart cost only once a round had measured it" {
	recorded --round 200 --policy-cmd 'tee -a seen | sw-solve --snapshot $SW_SNAPSHOT' >/dev/null
	cell a now restart_s <seen | sed -n 1,4p | same '1|' '12|0.125' '43|0.125' '200|0.25'
}
