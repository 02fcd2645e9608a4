#!/usr/bin/env bats
# Jobs that allow several widths, and jobs with speeds of their own on each type of GPU.

load helper

predict() {
	sw-predict --jobs jobs.tsv "$@" epochs.tsv
}

setup() {
	cd "$BATS_TEST_TMPDIR" || return
	tsv 'job|epoch|batch|seconds' >epochs.tsv
	tsv 'node|gpus|type|speed' 'a|4|fast|1' 'b|4|slow|0.5' >cluster.tsv
}

@test "a bad scaling or speeds is refused with its line" {
	while IFS='|' read -r scaling speeds message; do
		tsv 'job|submit|gpus|scaling|speeds' 'ok|0|2|1, 2|fast : 1' "a|0|2|$scaling|$speeds" >jobs.tsv
		refuses "jobs.tsv:3: $message" predict
	done <<-'END'
		0:0.1,2:1||scaling: width '0' is not a whole number above 0
		2,||scaling: width '' is not
		2:1,4:-2||scaling: speed '-2' of '4' is not a number from 0.001 to 1000
		1,4||scaling: the job's own width, 2, is missing
		32/2:1,64/4:2||scaling: the job's own width, 2, is missing at batch size 64
		1:1,2:1.9||scaling: speeds are relative to the job's own width, 2, so that one's is 1, not 1.9
		2:1,4:1,8||scaling: give a speed for every item or for none
		2,4,4||scaling: width 4 is repeated
		|fast:-1|speeds: speed '-1' of 'fast' is not a number
		|fast:1,fast:2|speeds: type 'fast' is repeated
		|:1|speeds: an item names no type
	END
}

@test "the widths are those of the present batch size, and a speed that is not given is guessed" {
	local both=32/2:1,32/4:1.2,64/2:1,64/4:1.8,64/8:3,1:0.5
	tsv 'job|submit|gpus|batch|preemptible|scaling' "first|0|2|32||$both" "grown|0|2|32||$both" \
		'guessed|0|2|||1,2,8' "pinned|0|2|64|no|$both" 'rigid|0|2|||' >jobs.tsv
	tsv 'grown|1|64|' >>epochs.tsv
	# 0.5^0.8 = 0.5743 and 4^0.6 = 2.297.
	predict | columns job width_speeds | same 'first|1:0.5,2:1,4:1.2' 'grown|1:0.5,2:1,4:1.8,8:3' \
		'guessed|1:0.5743,2:1,8:2.297' 'pinned|1:0.5,2:1,4:1.8' 'rigid|'
}

@test "a job fits if one of its widths fits a type that it accepts" {
	tsv 'job|submit|gpus|scaling|speeds' 'narrows|0|8|4,8|' 'nowhere|0|1||other:1,fast:0' \
		'wide|0|8|6,8|' >jobs.tsv
	predict | sw-estimate --now 0 --cluster cluster.tsv | columns job status reason | same 'narrows|active|' \
		'nowhere|unfit|never fits: the cluster has no GPUs of a type that it accepts in other:1,fast:0' \
		'wide|unfit|never fits: needs 6 GPUs of one type, and the cluster has 4'
}

@test "a resize is a lapse and a create, at the new speed, and only to a width that is allowed" {
	tsv 'job|state|place|since|starts' 'j|running|a:0|0|1' >leases.tsv
	tsv 'job|gpus|scaling|now|place|speed' 'j|1|1:1,2:1.8|60|a:0,a:1|1.8' >plan.tsv
	sw-lease --leases leases.tsv --next next.tsv plan.tsv | columns action place |
		same 'lapse|a:0' 'create|a:0,a:1'
	columns served_s starts speed served_speed <next.tsv | same '60|2|1.8|1'
	sed -i 's/a:0,a:1/a:0,a:1,a:2/' plan.tsv
	refuses 'plan.tsv:2: place: 3 GPUs for a job that needs 1 or another width in its scaling' \
		sw-lease --leases leases.tsv plan.tsv
}

@test "epochs on a wider, slower place count at the job's own width and a speed of 1" {
	tsv 'job|submit|gpus|epochs|scaling|speeds' 'j|0|1|10|1:1,4:3.2|fast:1,slow:0.625' >jobs.tsv
	tsv 'job|state|place|since|starts' 'j|running|b:0,b:1,b:2,b:3|0|1' >leases.tsv
	tsv 'j|1|32|50' 'j|2|32|50' >>epochs.tsv
	predict --leases leases.tsv --cluster cluster.tsv --now 100 2>err |
		columns forecast epoch_s remaining_s | same '32:10|32:100|800'
	[ ! -s err ]
}

@test "speeds are learned from a job's own epochs before its claims, and from its model's jobs last" {
	tsv 'job|submit|gpus|model|epochs|profile|scaling|finish' 'boasts|0|1|m|10|32:100|1:1,2:2,4:4|' \
		'done|0|1|m|2|32:100|1,8|1' 'new|0|2|m|10|32:160|1,2,4,8|' >jobs.tsv
	tsv 'job|epoch|batch|seconds|gpus' 'boasts|1|32|100|1' 'boasts|2|32|80|2' 'done|1|32|100|1' \
		'done|2|32|20|8' >epochs.tsv
	# new takes twice as long as its peers. Its 4 GPUs lie halfway between 2 and 8, by ratio.
	predict | columns job width_speeds forecast remaining_s | sed 2d | same \
		'boasts|1:1,2:1.25,4:4|32:10|800' 'new|1:0.8,2:1,4:2,8:4|32:10|1600'
}

@test "the speeds of types are learned from epochs of one width, and kept when a job is archived" {
	tsv 'job|submit|gpus|model|epochs|speeds' 'moved|0|1|m|10|fast:1,slow:0.9' 'new|0|1|m|10|fast,slow' >jobs.tsv
	tsv 'job|epoch|batch|seconds|gpus|type' 'moved|1|32|40|1|slow' 'moved|2|32|10|1|fast' >epochs.tsv
	predict --cluster cluster.tsv | columns job type_speeds remaining_s | same 'moved|slow:0.25|80' 'new|slow:0.25|100'
	sed -i 2,3d epochs.tsv
	tsv 'job|finish|run_s|gpus|model|observed|measured' 'old|0|9|1|m|32:2|32/1/fast:10,32/1/slow:50' >priors.tsv
	predict --cluster cluster.tsv --priors priors.tsv | columns job type_speeds | same 'moved|' 'new|slow:0.2'
	sed -i 's,32/1/fast,32/fast,' priors.tsv
	refuses "priors.tsv:2: measured: '32/fast:10' is not like" predict --priors priors.tsv
}

@test "sw-gen makes elastic jobs with speeds, and sw-import takes speeds from Gavel's throughputs" {
	tsv 'model|sizes|gangs|profile|speedup|speeds' 'm|100:1|2:1|32:10|4:3,2:2|fast:1,slow:0.3' >catalog.tsv
	sw-gen --catalog catalog.tsv --count 1 --elastic 1 | columns gpus scaling speeds |
		same '2|1:0.5,2:1,4:1.5|fast:1,slow:0.3'
	jq -r -f "$ROOT/examples/import/throughputs.jq" >rates.tsv <<-'END'
		{"k80": {"('Net', 1)": {"null": 0.5}, "('Net', 2)": {"null": 0}},
		 "k80_unconsolidated": {"('Net', 1)": {"null": 0.1}},
		 "v100": {"('Net', 1)": {"null": 2}, "('Net', 2)": {"null": 4}}}
	END
	tsv 'Net|run|-n|1|1000|0.000000|1' 'Net|run|-n|1|1000|60.000000|2' |
		sw-import --from gavel --throughputs rates.tsv | columns submit gpus profile speeds |
		same '0|1|1:500|v100:1,k80:0.25' '60|2|1:250|v100:1'
}

@test "gavel gives each type to the job that gains most from it" {
	tsv 'job|submit|gpus|epochs|profile|regimes|speeds' 'a|0|4|1|1:600|1:1|fast:1,slow:1' \
		'b|0|4|1|1:600|1:1|fast:0.25,slow:1' 'c|1200|4|1|1:600|1:1|fast:2,slow:1' >trace.tsv
	sw-sim --cluster cluster.tsv --round 60 --restart 0 --policy gavel trace.tsv |
		columns job jct_s starts | same 'a|600|1' 'b|600|1' 'c|300|1'
}

@test "a simulated job runs at its width's speed in each regime, on its own speed for the type" {
	tsv 'job|submit|gpus|epochs|profile|regimes|scaling|speeds' \
		'j|0|1|10|32:60,64:40|32:2,64:8|1:1,32/2:1.5,64/2:2|slow:0.8' >trace.tsv
	# shellcheck disable=SC2016 # awk's own fields
	local two='awk -v OFS="\t" "{ print \$0, NR == 1 ? \"r0\twidth\" : \"1\t2\" }"'

	# 10 + 120 / 1.2 + 320 / 1.6, and for a rigid policy 10 + 440 / 0.8.
	sw-sim --cluster cluster.tsv --round 60 --restart 10 --policy-cmd "$two" trace.tsv |
		columns jct_s alone_s starts | same '310|550|1'
	sw-sim --cluster cluster.tsv --round 60 --restart 10 --policy fifo trace.tsv |
		columns jct_s | same 560
	sw-sim --cluster cluster.tsv --hide-curves --record seen trace.tsv >/dev/null
	columns scaling speeds <seen/jobs.tsv | same '1,32/2,64/2|slow'
}

@test "pollux widens a job that is alone, and shares the GPUs when another comes" {
	tsv 'job|submit|gpus|epochs|profile|regimes|scaling' 'a|0|1|1|1:1200|1:1|1:1,2:2,4:4' \
		'b|120|1|1|1:240|1:1|1:1,2:2,4:4' >trace.tsv
	# a does 480 s of work alone, 240 s beside b, and 480 s alone again.
	sw-sim --gpus 4 --round 60 --restart 0 --policy pollux trace.tsv | columns job jct_s starts |
		same 'a|360|3' 'b|120|1'
}

@test "an account pays for the GPUs that its job holds, and a quota of GPUs caps the width" {
	tsv 'account|shares' 'a|1' >accounts.tsv
	tsv 'job|submit|gpus|account|epochs|profile|regimes|scaling|quotas' 'j|0|1|a|1|1:2400|1:1|1:1,2:2,4:4|' \
		>trace.tsv
	sw-sim --gpus 4 --round 60 --restart 0 --accounts accounts.tsv --half-life 0 --record seen --at 5 \
		trace.tsv | columns jct_s | same 600
	columns account usage <seen/usage.tsv | has -x 'a|1200'
	sed -i '2s/$/q:gpus=2/' trace.tsv
	sw-sim --gpus 4 --round 60 --restart 0 trace.tsv | columns jct_s | same 2400
}

# place ROW ...: what sw-place gives to these requests, on cluster.tsv and with leases.tsv.
place() {
	tsv 'job|gpus|cpus|scaling|r0|rank|width' "$@" |
		sw-place --cluster cluster.tsv --leases leases.tsv | columns job width place | sort
}

@test "a width that has no room gives way to the widest that has, and the rest is passed on" {
	tsv 'node|gpus|cpus' 'n|8|10' >cluster.tsv
	tsv 'job|state|place' >leases.tsv
	place 'a|1|4|1,2,4|1|1|4' | same 'a|2|n:0,n:1'
	# a leaves 2 of its 4 GPUs, and b has CPUs for more than those.
	place 'a|1|4|1,2,4|1|1|4' 'b|1|0.25|1,2,4|0|2|4' | same 'a|2|n:0,n:1' 'b|2|n:2,n:3'
	place 'a|2|22|1,2|1|1|2' | same 'a|2|'
}

@test "a running job that has no room to grow keeps its GPUs, whoever is placed before it" {
	tsv 'node|gpus|cpus' 'n|4|7' >cluster.tsv
	tsv 'job|state|place' 'a|running|n:0' >leases.tsv
	place 'a|1|4|1,2|1|1|2' 'b|1|1||1|2|' | same 'a|1|n:0' 'b||n:1'
	place 'a|1|4|1,2|1|2|2' 'b|1|1||1|1|' | same 'a|1|n:0' 'b||n:1'
}

@test "on GPUs that are reserved for it, a job runs at its own width and stays there" {
	tsv 'job|submit|gpus|user|profile|regimes|scaling' 'a|0|4|u|1:6000|1:1|1:0.25,2:0.5,4:1' >trace.tsv
	tsv 'reservation|place|users' 'r|node1|u' >reservations.tsv
	tsv 'b|1000|1|other|1:100|1:1|' >>trace.tsv
	sw-sim --gpus 8 --restart 0 --reservations reservations.tsv trace.tsv | columns job finish starts |
		has -x 'a|6000|1'
}

@test "a GPU that is reserved for a job does not keep it from taking idle ones too" {
	tsv 'job|submit|gpus|user|profile|regimes|scaling' 'a|0|4|u|1:6000|1:1|1:0.25,2:0.5,4:1' >trace.tsv
	tsv 'reservation|place|users' 'r|node1:0|u' >reservations.tsv
	sw-sim --gpus 4 --restart 0 --reservations reservations.tsv trace.tsv | columns finish starts |
		same '6000|1'
}

@test "a job is not narrowed so far that it would run into a reservation" {
	tsv 'node|gpus|cpus' 'n|2|4' >cluster.tsv
	tsv 'reservation|place|start' 'repair|n|1500' >reservations.tsv
	tsv 'job|gpus|cpus|scaling|r0|now|remaining_s' 'long|2|8|1:0.5,2:1|1|0|1000' \
		'short|2|8|1:0.5,2:1|1|0|500' |
		sw-place --cluster cluster.tsv --reservations reservations.tsv | columns job width place |
		same 'long||' 'short|1|n:0'
}

@test "a job that cannot be placed wide starts narrow at once, and is never restarted" {
	tsv 'node|gpus|cpus' 'n|4|16' >cluster.tsv
	tsv 'job|submit|gpus|epochs|profile|regimes|cpus|max_nodes|scaling|preemptible' >head.tsv
	{ cat head.tsv; tsv 'big|0|1|1|1:9000|1:1|12|||no' 'el|200|1|1|1:3000|1:1|4||1:1,2:1.9|'; } >cpus.tsv
	{ cat head.tsv; tsv {a,b}'|0|3|1|1:9000|1:1||||no' 'el|200|1|1|1:3000|1:1||1|1:1,2:1.9|'; } >nodes.tsv
	# It waits 40 s for the round, and takes 20 s to start.
	sw-sim --cluster cluster.tsv --record seen --at 2 cpus.tsv | columns job jct_s starts | has -x 'el|3060|1'
	sw-sim --gpus 8 nodes.tsv | columns job jct_s starts | has -x 'el|3060|1'
	sw-plan seen | columns job action place | has -x 'el|create|n:1'
	sw-predict --jobs seen/jobs.tsv seen/epochs.tsv |
		sw-estimate --now 240 --cluster seen/cluster.tsv --leases seen/leases.tsv |
		sw-solve --cluster seen/cluster.tsv --leases seen/leases.tsv | tee solved.tsv |
		sw-place --cluster seen/cluster.tsv --leases seen/leases.tsv | tee placed.tsv |
		sw-lease --leases seen/leases.tsv | diff - <(sw-plan seen)
	columns job width <placed.tsv | has -x 'el|1'
}
