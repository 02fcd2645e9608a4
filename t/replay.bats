#!/usr/bin/env bats
# A cluster replays its own history: sw-import --from state.
# shellcheck disable=SC2016,SC2154 # a stage's shell expands its variables; submit and run set some

load helper
load live

replay() {
	sw-sim --clock events --cluster box/cluster.tsv --settings box/latest/settings.tsv "$@"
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
	near "$(cell "$b" profile <trace.tsv | cut -d : -f 2)" "$(cell "$b" run_s <box/archive.tsv)"
	has 'skipped 1 of 3 rows .*: the job never ran' said
	has 'the jobs that have not ended do what is forecast' said
	run -0 --separate-stderr replay --record first --at 0 trace.tsv
	[ -z "$stderr" ]
	columns job <<<"$output" | same "$a" "$b" "$c"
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
	near "$(cell "$short" start <replay.run) - $(cell "$short" submit <trace.tsv)" \
		"$(cell "$short" unseen_s <trace.tsv)"
	sw-diff trace.tsv replay.run | columns start_change_s | while read -r change; do
		holds "$change <= 0 && $change > -100"
	done
}
