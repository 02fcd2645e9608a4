#!/usr/bin/env bats
# sw-predict. Every expected value is worked out in the comment or the numbers beside it.

load helper

# log JOB BATCH:EPOCHS:SECONDS ...: appends a job's completed epochs to epochs.tsv.
log() {
	local job=$1 epoch=0 regime batch count seconds

	shift
	[ -e epochs.tsv ] || tsv 'job|epoch|batch|seconds' >epochs.tsv
	for regime; do
		IFS=: read -r batch count seconds <<<"$regime"
		seq -f "$job|%g|$batch|$seconds" $((epoch + 1)) $((epoch + count)) | tr '|' '\t' >>epochs.tsv
		epoch=$((epoch + count))
	done
}

predict() {
	log none
	sw-predict --jobs jobs.tsv --now 10000 "$@" epochs.tsv
}

accordion() {
	tsv 'job|submit|gpus|epochs|mode|max_regimes|profile' 'a|0|1|100|accordion|3|32:60,64:30' >jobs.tsv
}

@test "the restatement rule shares what is left evenly" {
	accordion
	log a 32:20:60 64:1:30
	predict | columns forecast epoch_s epochs_done attained_s remaining_s total_s basis |
		same '32:20,64:40,32:40|32:60,64:30|21|1230|3570|4800|log'
}

@test "a regime that outlives its share ends now" {
	accordion
	log a 32:50:60
	predict | columns forecast remaining_s remaining_hi_s | same '32:50,64:25,32:25|2250|3000'
}

@test "greedy keeps the present speed, and agnostic the first" {
	accordion
	log a 32:20:60 64:1:30
	predict --rule greedy | columns forecast remaining_s | same '32:20,64:80|2370'
	predict --rule agnostic | columns forecast remaining_s | same '32:100|4740'
}

@test "bayes adds the counts to the prior" {
	tsv 'job|submit|gpus|epochs|mode|profile' 'a|0|1|100|gns|32:60,64:30' >jobs.tsv
	log a 32:25:60
	# (50 + 25, 50) / 125 of 100 epochs
	predict --rule bayes | columns forecast remaining_s | same '32:60,64:40|3300'
}

@test "each mode has its sequence of sizes" {
	tsv 'job|submit|gpus|epochs|mode|profile|declared' \
		'a|0|1|12|static|32:10,64:5|' 'b|0|1|12|accordion|32:10,256:5|' \
		'c|0|1|12|gns|32:10,64:8,128:5|' 'd|0|1||expert|32:10,320:2|32:3,320:9' >jobs.tsv
	predict | columns forecast remaining_s remaining_hi_s | same '32:12|120|120' \
		'32:3,256:3,32:3,256:3|90|120' '32:4,64:4,128:4|92|120' '32:3,320:9|48|48'
}

@test "--long has a row per regime" {
	accordion
	log a 32:20:60 64:1:30
	predict --long | columns job regime batch epochs epochs_done epoch_s seconds |
		same 'a|1|32|20|20|60|1200' 'a|2|64|40|1|30|1200' 'a|3|32|40|0|60|2400'
}

@test "measured times override the profile, and stand in for a missing one" {
	tsv 'job|submit|gpus|epochs|model|profile' 'a|0|1|10||32:60' 'b|0|1|10|m|' 'c|0|1|4|m|' \
		'd|0|2|4|m|' >jobs.tsv
	log a 32:1:80 32:1:100
	log b 16:2:50
	predict | columns epoch_s remaining_s basis |
		same '32:90|720|log' '16:50|400|log' '16:50|200|model' '16:25|100|model'
}

@test "finished jobs of the same kind replace the even split, unless they failed" {
	tsv 'job|submit|finish|outcome|gpus|model|epochs|mode|profile' \
		'old|0|900|done|1|m|30|gns|32:10,64:5' 'bad|0|900|failed|1|m|30|gns|32:10,64:5' \
		'new|1000|||1|m|100|gns|32:10,64:5' >jobs.tsv
	log old 32:6:10 64:24:5
	log bad 32:20:10 64:1:5
	predict | columns job forecast basis | grep ^new | same 'new|32:6,64:94|model'
	predict --learn no | columns job forecast | grep ^new | same 'new|32:50,64:50'
}

@test "a finished job that never scaled counts as a regime that does not end" {
	tsv 'job|submit|finish|gpus|model|epochs|mode|profile' 'p|0|900|1|m|30|gns|32:10,64:5' \
		'q|0|900|1|m|30|gns|32:10,64:5' 'new|1000||1|m|100|gns|32:10,64:5' >jobs.tsv
	log p 32:6:10 64:24:5
	log q 32:30:10
	# (6 + 100) / 2
	predict | columns job forecast | grep ^new | same 'new|32:53,64:47'
}

@test "progress inside a long epoch counts, less the restarts" {
	tsv 'job|submit|gpus|epochs|profile' 'a|0|1|3|8:1000' 'b|0|1|3|8:1000' 'c|0|1|3|8:1000' >jobs.tsv
	tsv 'job|state|place|since|served_s|starts' 'a|running|n:0|8500||' 'b|running|n:1|9710|1000|2' \
		'c|running|n:2|9600||' >leases.tsv
	log a 8:1:1000
	log b 8:1:1000
	predict --leases leases.tsv | columns epochs_done attained_s remaining_s |
		same '1.5|1500|1500' '1.25|1290|1750' '0.4|400|2600'
}

@test "a timed row dates the present epoch, and rows after now are not seen" {
	tsv 'job|submit|gpus|epochs' 'a|0|1|4' >jobs.tsv
	tsv 'job|state|place|since' 'a|running|n:0|0' >leases.tsv
	tsv 'job|epoch|batch|seconds|time' 'a|1|8|1000|9750' 'a|2|8|500|10750' >epochs.tsv
	predict --leases leases.tsv | columns epochs_done remaining_s | same '1.25|2750'
}

@test "epochs repeated after a restart are progress once, and service twice" {
	tsv 'job|submit|gpus|epochs' 'a|0|1|10' >jobs.tsv
	tsv 'job|epoch|batch|seconds' 'a|1|8|10' 'a|2|8|10' 'a|3|16|5' 'a|2|8|10' 'a|3|8|10' >epochs.tsv
	predict | columns forecast epochs_done attained_s remaining_s | same '8:10|3|45|70'
}

@test "a row without seconds announces a change of size" {
	accordion
	log a 32:20:60
	tsv 'a|21|64|' >>epochs.tsv
	predict | columns forecast epochs_done remaining_s | same '32:20,64:40,32:40|20|3600'
}

@test "a job that leaves its mode or overruns its epochs is still forecast" {
	tsv 'job|submit|gpus|epochs|mode|profile|declared' 'a|0|1|10|static|32:10|' 'b|0|1|10|gns|32:10,64:5|' \
		'c|0|1|10|static|32:10|' 'd|0|1|10|static|32:10|' 'e|0|1|10|expert|32:10,64:5|32:2,64:4,32:4' >jobs.tsv
	log a 32:2:10 48:1:7
	log b 32:2:10 64:2:5 32:1:10
	log c 32:10:10
	log d 32:15:10
	log e 32:3:10
	predict | columns forecast remaining_s | same '32:2,48:8|49' '32:2,64:2,32:6|50' '32:11|10' \
		'32:30|150' '32:10|70'
}

@test "a job that never reports loses its claim when it outlives it" {
	tsv 'job|submit|gpus|epochs|profile' 'a|0|1|10|8:10' >jobs.tsv
	tsv 'job|state|place|since' 'a|running|n:0|5000' >leases.tsv
	predict --leases leases.tsv | columns basis remaining_s | same 'attained|5000'
}

@test "rows of an unknown job are ignored, with one warning" {
	accordion
	log stranger 32:3:60
	run -0 --separate-stderr predict
	# shellcheck disable=SC2154 # run sets stderr
	[ "$stderr" = "sw-predict: epochs.tsv:2: job: 'stranger' is not in jobs.tsv; such rows are ignored" ]
}

@test "a job's true regimes are passed on and never read" {
	tsv 'job|submit|gpus|epochs|profile|regimes' 'a|0|1|10|8:10|not even a list' >jobs.tsv
	predict | columns regimes remaining_s | same 'not even a list|100'
}
