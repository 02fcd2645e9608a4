#!/usr/bin/env bats
# Commands in the place of stages: in sw-plan, in the simulator and in the live round.
# shellcheck disable=SC2016,SC2154 # the stages' shell expands their variables; run sets some

load helper
load live

EXAMPLE=$ROOT/examples/snapshot
STOCK=(--predict-cmd 'sw-predict --snapshot "$SW_SNAPSHOT" -'
	--estimate-cmd 'sw-estimate --snapshot "$SW_SNAPSHOT"'
	--budget-cmd 'sw-budget --snapshot "$SW_SNAPSHOT"'
	--policy-cmd 'sw-solve --snapshot "$SW_SNAPSHOT"'
	--place-cmd 'sw-place --snapshot "$SW_SNAPSHOT"'
	--lease-cmd 'sw-lease --snapshot "$SW_SNAPSHOT"')

# edited STAGE JOB COLUMN=VALUE ...: a command that is the stock stage, but for those cells of the
# jobs that match JOB.
edited() {
	printf '%s' "sw-$1 --snapshot \"\$SW_SNAPSHOT\" | awk -F '\t' -v OFS='\t' '" \
		'NR == 1 { for (i = 1; i <= NF; i++) c[$i] = i } ' "NR > 1 && \$1 ~ /^($2)/ {"
	printf ' $c["%s"; ' "${@:3}" | sed 's/=/"] = "/g'
	printf "} 1'"
}

# Two nodes of two GPUs. `pinned` runs and may not be preempted, `soft` runs, and `new` waits.
small() {
	mkdir s
	tsv 'node|gpus|state' 'n1|2|up' 'n2|2|up' 'n3|2|drain' >s/cluster.tsv
	tsv 'key|value' 'now|1000' >s/settings.tsv
	tsv 'job|submit|gpus|limit_s|preemptible|held' 'pinned|0|1|5000|no|' 'soft|0|1|5000|yes|' \
		'new|900|1|600|yes|' 'onhold|900|1|600|yes|yes' >s/jobs.tsv
	tsv 'job|state|place|since' 'pinned|running|n1:0|0' 'soft|running|n1:1|0' >s/leases.tsv
}

pipeline() {
	local s=--snapshot=$1

	sw-predict "$s" | sw-estimate "$s" | sw-budget "$s" | sw-solve "$s" | sw-place "$s" |
		sw-lease "$s"
}

@test "with --snapshot the pipeline needs no other file, with or without accounts and a time" {
	cp -R "$EXAMPLE" s
	pipeline s | diff <(sw-plan s) -
	cp "$ROOT/examples/accounts.tsv" s
	tsv 'reservation|place|start|end' 'repair|gpu1|3700|9000' >s/reservations.tsv
	rm s/settings.tsv
	pipeline s | diff <(sw-plan s) -
	sw-predict --snapshot s | sw-estimate --snapshot s --now 4000 | columns now | uniq | same 4000
	run -2 sw-solve
}

@test "the stock tools as commands change no byte of any stage's table" {
	cp -R "$EXAMPLE" s
	cp "$ROOT/examples/accounts.tsv" s
	# An epoch that a restart has made the job repeat.
	grep '^cifar-a' s/epochs.tsv | tail -n 2 >again
	cat again >>s/epochs.tsv
	for objective in shockwave paper; do
		sw-plan --keep built-in --objective $objective s >/dev/null
		sw-plan --keep stock --objective $objective "${STOCK[@]}" s >/dev/null 2>said
		diff -r built-in stock
		same <said
	done
}

@test "nor of a simulation with accounts, reservations, types and elastic jobs" {
	sw-gen --count 10 --seed 3 --users 3 --elastic 0.5 --gangs 1:1,2:1 --sizes 2500:1 >trace.tsv
	tsv 'node|gpus|type|speed' 'a|2|fast|1' 'b|3|slow|0.5' >cluster.tsv
	tsv 'account|user|shares' 'x||2' 'y||1' 'x|user1|1' 'y|user2|1' 'y|user3|1' >accounts.tsv
	tsv 'reservation|place|start|end' 'repair|a|0|1500' >reservations.tsv
	sim() {
		sw-sim --cluster cluster.tsv --accounts accounts.tsv --reservations reservations.tsv \
			--round 600 --label x "$@" trace.tsv
	}
	sim --schedule built-in.tsv >built-in.run
	sim --schedule stock.tsv "${STOCK[@]}" | diff built-in.run -
	diff built-in.tsv stock.tsv
}

@test "nor with parts of a GPU, which a command may not overfill" {
	mkdir s
	tsv 'node|gpus|gpu_mem_gib' 'n|1|16' >s/cluster.tsv
	tsv 'job|submit|gpus|limit_s|gpu_mem_gib' 'a|0|1|600|6' 'b|0|1|700|6' 'c|0|1|9000|6' >s/jobs.tsv
	tsv 'account|shares' 'x|1' >s/accounts.tsv
	sw-plan --keep built-in s | columns job place | same 'a|n:0' 'b|n:0'
	sw-plan --keep stock "${STOCK[@]}" s >/dev/null
	diff -r built-in stock
	refuses 'its output:4: place: n:0' sw-plan s --place-cmd "$(edited place c place=n:0 gpu_share=0.01)"
}

@test "--forecasts scores the predictor that ran" {
	tsv 'job|submit|gpus|profile|regimes' 'a|0|1|1:200|1:1' >trace.tsv
	sw-sim --gpus 1 --forecasts forecasts.tsv trace.tsv \
		--predict-cmd "$(edited predict a remaining_s=1000000)" >/dev/null
	columns remaining_s <forecasts.tsv | same 1000000 1000000
}

@test "the simulator carries out a placer's places, under any policy, and a lease stage's actions" {
	tsv 'node|gpus' 'n1|4' 'n2|4' >cluster.tsv
	tsv 'job|submit|gpus|profile|regimes' 'a|0|2|1:200|1:1' >trace.tsv
	for policy in shockwave fifo; do
		sw-sim --cluster cluster.tsv --policy $policy --schedule schedule.tsv trace.tsv \
			--place-cmd "$(edited place a place=n1:3,n2:3)" >/dev/null
		columns place <schedule.tsv | same n1:3,n2:3 n1:3,n2:3
	done
	sw-sim --cluster cluster.tsv trace.tsv --lease-cmd 'sw-lease --snapshot "$SW_SNAPSHOT" |
		if [ -e asked ]; then cat; else touch asked; grep -v create; fi' | columns start | same 120
}

@test "later stages use a command's columns, its changes to earlier ones, and its own new ones" {
	small
	sed -i '/^n2/d' s/cluster.tsv
	sw-plan s | has '^new	create'
	sw-plan s --estimate-cmd "$(edited estimate new remaining_s=1e6 remaining_hi_s=1e6)" |
		columns action | same extend extend
	sw-plan s --budget-cmd "$(edited budget new weight=0.00001)" | columns action |
		same extend extend
	sw-plan s --policy-cmd 'tee seen | sw-solve --snapshot "$SW_SNAPSHOT"' \
		--predict-cmd 'sw-predict --snapshot "$SW_SNAPSHOT" | sed "1s/$/\tdoubt/; 1!s/$/\t7/"' >/dev/null
	columns doubt <seen | same 7 7 7 7
}

@test "a weight that a command changes does not compound from round to round" {
	tsv 'job|submit|gpus|profile|regimes' 'a|0|1|1:300|1:1' >trace.tsv
	sw-sim --gpus 1 trace.tsv --estimate-cmd "tee -a seen | $(edited estimate a weight=2)" >/dev/null
	columns weight <seen | grep -vx weight | same 1 1 1
}

@test "a change that can have no effect is named" {
	small
	run -0 --separate-stderr sw-plan s --policy-cmd "$(edited solve new gpus=2)"
	[[ $stderr == *"--policy-cmd: gpus: the change for 'new' is ignored"* ]]
	run -0 --separate-stderr sw-plan s \
		--policy-cmd 'sw-solve --snapshot "$SW_SNAPSHOT" | sw-place --snapshot "$SW_SNAPSHOT"'
	[[ $stderr == *"--policy-cmd: place: this column is ignored"* ]]
}

@test "a table that is not whole is refused, with the stage's name" {
	small
	for n in 0 2 4 6 8; do
		option=${STOCK[n]} stock=${STOCK[n + 1]}
		refuses "$option: it exited with 3" sw-plan s "$option" 'exit 3'
		refuses "$option: its output" sw-plan s "$option" true
		refuses "$option: its output has no row for 'onhold'" sw-plan s "$option" "$stock | sed 5d"
		refuses "$option: its output:3: job: 'pinned' is repeated" sw-plan s "$option" "$stock | sed 2p"
		refuses "its output:2: job: 'x' is not in" sw-plan s "$option" "$stock | sed s/^pinned/x/"
	done
	refuses "ends within a line" sw-plan s --place-cmd "${STOCK[9]} | head -c -1"
	refuses "its output:4: remaining_s: " sw-plan s --predict-cmd "$(edited predict new remaining_s=-1)"
}

@test "no command can give a GPU twice, or stop or start a job that may not be" {
	small
	tsv 'reservation|place' 'repair|n2:1' >s/reservations.tsv
	while IFS='|' read -r stage job cells message; do
		# shellcheck disable=SC2086 # the cells are words
		refuses "$message" sw-plan s "--$stage-cmd" "$(edited "$stage" "$job" $cells)"
	done <<-'END'
		place|new|place=n1:0|its output:4: place: n1:0 is also given to 'pinned'
		place|new|place=n2:7|the cluster has no such node or GPU
		place|new|place=n3:0|the node is draining or down
		place|new|place=n2:1|that is reserved for others
		place|soft|place=n1:1,n2:0|2 GPUs for a job that needs 1
		place|onhold|place=n2:0|its status is not active
		place|pinned|place= preemptible=yes|may not be preempted, so it cannot be stopped
		estimate|pinned|status=finished|status: finished, but 'pinned' has not ended
		estimate|onhold|status=active|status: active, but 'onhold' is held
		lease|pinned|action=lapse|may not be preempted, so it cannot be stopped
		lease|pinned|action=complete|no row for 'pinned' that says extend or lapse
		lease|new|action=extend|an action that its job's lease does not allow
		lease|new|place=n1:1|n1:1 is also given to 'soft'
	END
	sw-plan s --policy-cmd "$(edited solve . r0=0)" | columns job action |
		same 'soft|lapse' 'pinned|extend'
}

@test "no command can start a job that would outlast a coming reservation and may not be stopped" {
	small
	tsv 'reservation|place|start' 'repair|n2:1|1500' >s/reservations.tsv
	sw-plan s --place-cmd "$(edited place new place=n2:1)" | columns job place | has -x 'new|n2:1'
	sed -i '/^new/s/yes/no/' s/jobs.tsv
	refuses "would run into a reservation" sw-plan s --place-cmd "$(edited place new place=n2:1)"
}

@test "a live round uses its commands, and its record explains the decision without them" {
	box 1
	submit a "$IDLE" --limit 100
	submit b "$IDLE" --limit 9000
	configure config predict-cmd "$(edited predict b remaining_s=5 remaining_hi_s=5)"
	configure config place-cmd 'sw-place --snapshot "$SW_SNAPSHOT"'
	env PATH=/usr/bin:/bin "$(command -v sw-round)" --act box
	is "$b" running
	cell "$b" remaining_s <box/latest/replaced-predict.tsv | same 5
	run -1 grep -r SW_SNAPSHOT box/history
	configure config predict-cmd 'touch ran; false'
	replays
	sw-why box "$b" | has '^work: *about 5 seconds'
	sw-why --prices box "$b" | has '^note: *the admin has replaced sw-predict and sw-place'
	[ ! -e ran ]
	[ ! -e box/ran ]
	sw-plan --window 5 box/latest 2>said | has "^$a	create"
	has 'that round replaced sw-predict and sw-place' <said
}

@test "if a live command fails, hangs or stops halfway, nothing is acted on and the admin is told" {
	box 2
	submit a "$IDLE" --preemptible
	round
	submit b "$IDLE"
	configure config alert-hook 'cat >>alerts'
	configure config policy-cmd 'echo no licence >&2; exit 4'
	refuses "policy-cmd, in the place of sw-solve: it exited with 4, and said: no licence" round
	soon grep -qs 'policy-cmd.*no licence' box/alerts
	run -1 sw-status box
	[[ $output == *"the last round failed: policy-cmd"* ]]
	configure config policy-cmd "$(edited solve . r0=0) | sed 3d"
	refuses "its output has no row for '$b'" round
	configure config timeout 3
	configure config policy-cmd 'sleep 300 & echo $! >hung; wait'
	refuses "no answer in 3 s" round
	soon gone "$(cat box/hung)"
	alive "$(cut -d ' ' -f 1 "$a.pids")"
	[ ! -e "$b.pids" ]
	configure config policy-cmd ''
	configure config timeout ''
	round
	is "$b" running
}

@test "only config.tsv can set a live command, and only while it is the admin's alone" {
	box 1
	run -2 round --policy-cmd 'touch ran'
	configure config policy-cmd 'touch ran'
	chmod o+w box/config.tsv
	refuses config.tsv round
	chmod o-w box/config.tsv
	configure config policy-cmd ''
	configure settings policy-cmd 'touch ran'
	refuses "'policy-cmd' is not a setting" round
	[ ! -e box/ran ]
}

@test "the three examples work together, and decide as they say" {
	local x=$ROOT/examples/stages

	small
	tsv 'job|epoch|batch|seconds' 'soft|1|8|500' 'soft|2|8|300' >s/epochs.tsv
	tsv 'job|submit|gpus|preemptible|epochs' 'pinned|0|1|no|' 'soft|0|1|yes|10' 'new|900|3|yes|' \
		'next|900|2|yes|' >s/jobs.tsv
	sw-plan s --keep kept --predict-cmd "$x/predict.py" --policy-cmd "awk -f $x/solve.awk" \
		--place-cmd "awk -f $x/place.awk" | columns job action place |
		same 'pinned|extend|n1:0' 'soft|extend|n1:1' 'next|create|n2:0,n2:1'
	columns remaining_s rank <kept/solve.tsv | same '1800|1' '2400|2' '1800|4' '1800|3'
}
