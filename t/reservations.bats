#!/usr/bin/env bats
# reservations.tsv, in the stages and the simulator.

load helper

setup() {
	cd "$BATS_TEST_TMPDIR" || return
	tsv 'node|gpus' 'n1|2' 'n2|2' >cluster.tsv
}

reserve() {
	tsv 'reservation|place|start|end|users|accounts' "$@" >reservations.tsv
}

# plan ROW ...: plans these jobs at 1,000 s, and leaves each stage's table in out/.
plan() {
	tsv "$@" >jobs.tsv
	sw-plan --now 1000 --keep out . >actions.tsv
	cat out/place.tsv
}

@test "GPUs that are reserved for nobody are not sold until that ends, and are given to no job" {
	reserve 'broken|n1:0||||' 'repair|n2, n1:0|900|1240||' 'past|n1|0|1000||'
	plan 'job|submit|gpus|limit_s' 'a|0|1|5000' 'b|0|1|6000' 'wide|0|2|100' |
		columns status r0 r1 r2 place reason | same 'active|1|1|1|n1:1|' 'active|0|0|1||' \
		'unfit|0|0|0||not yet: there is no room for it outside reservation repair'
}

@test "a job starts before a reservation only if it would end in time, restart included" {
	reserve 'upgrade|n1,n2|2000|3000||'
	plan 'job|submit|gpus|limit_s' 'a|0|1|980' 'b|0|1|981' 'c|0|0|981' | columns place reason |
		same 'n1:0|' {,}'|not yet: there is no room for it outside reservation upgrade, which starts before the job could end'
}

@test "its users and accounts take reserved GPUs first, and the market does not sell them" {
	reserve 'deadline|n2|||ann,joe|lab'
	plan 'job|submit|gpus|limit_s|user|account' 'a|0|1|100|ann|' 'b|0|2|200|bob|' 'c|0|1|9000|an|' |
		columns place reason | same 'n2:0|' 'n1:0,n1:1|' '|'
	# The GPU that c could not use goes to a job that may.
	plan 'job|submit|gpus|limit_s|user|account' 'a|0|1|100|ann|' 'b|0|2|200|bob|' 'c|0|1|900|bob|' \
		'd|0|1|9000|bob|lab' | columns r0 place | same '1|n2:0' '1|n1:0,n1:1' '0|' '1|n2:1'
}

@test "a running job goes on until the start, and then leaves if it may be preempted" {
	tsv 'job|state|place|since' 'a|running|n1:0|990' 'b|running|n1:1|990' >leases.tsv
	set -- 'job|submit|gpus|limit_s|preemptible' 'a|0|1|9000|yes' 'b|0|1|9000|no' 'c|0|1|90000|yes'
	reserve 'upgrade|n1|1001|||'
	plan "$@" | columns place | same n1:0 n1:1 n2:0
	reserve 'upgrade|n1|1000|||'
	plan "$@" | columns place | sed 's/^n2:./n2/' | same n2 n1:1 n2
}

@test "the filters with --reservations decide as sw-plan does" {
	reserve 'broken|n1:0||||' 'upgrade|n2|2000|3000||'
	plan 'job|submit|gpus|limit_s' 'a|0|1|5000' 'b|0|2|500' 'c|0|2|5000' 'd|0|1|7000' >/dev/null
	set -- --cluster cluster.tsv --reservations reservations.tsv
	sw-estimate "$@" --now 1000 out/predict.tsv | sw-solve "$@" | sw-place "$@" >piped.tsv
	diff piped.tsv out/place.tsv
	columns status place <piped.tsv | same 'active|n1:1' 'active|n2:0,n2:1' 'unfit|' 'active|'
	tsv 'job|gpus|r0' 'a|1|1' >timeless.tsv
	refuses 'timeless.tsv:2: now: reservations need this column' sw-place "$@" timeless.tsv
}

@test "every policy waits for maintenance and wakes at its end, and gives up on a GPU that never returns" {
	reserve 'upgrade|n1,n2|1200|600000||' 'broken|n2:1||||'
	tsv 'job|submit|gpus|epochs|profile|regimes' 'short|0|1|1|1:500|1:1' 'long|0|3|1|1:5000|1:1' \
		'all|0|4|1|1:10|1:1' >trace.tsv
	for policy in shockwave paper fifo gavel slurm; do
		for clock in rounds events; do
			sw-sim --cluster cluster.tsv --reservations reservations.tsv --policy $policy --clock $clock \
				trace.tsv 2>/dev/null | columns job start | same 'all|' 'long|600000' 'short|0'
		done
	done
}

@test "a recorded round keeps the reservations, and the simulator goes on from it" {
	reserve 'upgrade|n1,n2|0|1200||'
	tsv 'job|submit|gpus|profile|regimes' 'a|0|1|1:500|1:1' >trace.tsv
	sw-sim --cluster cluster.tsv --reservations reservations.tsv --record round --at 2 trace.tsv >/dev/null
	diff reservations.tsv round/reservations.tsv
	sw-sim --snapshot round | columns start | same 1200
}

@test "a bad row is refused with its line, and a place that the cluster lacks is named" {
	tsv 'job|submit|gpus' 'a|0|1' >jobs.tsv
	reserve 'r|n1|20|10||'
	refuses 'reservations.tsv:2: end: 10 is before start, 20' sw-plan .
	reserve 'r|n1,,n2||||'
	refuses "reservations.tsv:2: place: 'n1,,n2' is not a list" sw-plan .
	reserve 'r|n1||||' 'r|n2||||'
	refuses "reservations.tsv:3: reservation: 'r' is repeated" sw-plan .
	reserve 'r|n1,n2:2||||'
	run -0 --separate-stderr sw-plan .
	# shellcheck disable=SC2154 # run sets stderr
	[[ $stderr == *"reservations.tsv:2: place: 'n2:2' is not in the cluster"* ]]
	columns place <<<"$output" | same n2:0
}

@test "the matrix has no later start that maintenance would stop before it has paid" {
	# n1 is free from round 3 and closes in round 5, and stopping a gang on a guess costs more.
	reserve 'upgrade|n1,n2|1600|9000||'
	tsv 'job|state|place|since' 'a|running|n1:0,n1:1|0' 'b|running|n2:0,n2:1|0' >leases.tsv
	tsv 'key|value' 'solver|price' >settings.tsv
	plan 'job|submit|gpus|limit_s|preemptible' 'a|0|2|1360|no' 'b|0|2|1600|no' 'gang|0|2|500|yes' |
		columns job r{0..5} | same 'a|1|1|1|0|0|0' 'b|1|1|1|1|1|0' 'gang|0|0|0|0|0|0'
}

@test "sw-why promises no start before the end of the maintenance that a job waits for" {
	reserve 'upgrade|n1,n2|900|7000||'
	tsv 'key|value' 'now|1000' >settings.tsv
	tsv 'job|submit|gpus|limit_s' 'a|0|1|600' >jobs.tsv
	sw-why . a | has '^range: *earliest at 7000 s'
}

@test "sw-why gives times at the speed of the job's GPUs" {
	tsv 'node|gpus|speed' 'n1|2|2' >cluster.tsv
	tsv 'key|value' 'now|1000' 'restart|0' >settings.tsv
	tsv 'job|submit|gpus|epochs|profile' 'a|0|2|60|1:100' 'b|0|2|72|1:100' >jobs.tsv
	tsv 'job|state|place|since' 'a|running|n1:0,n1:1|400' >leases.tsv
	sw-why . a >why
	has '^work: *about 40 minutes left' why
	has '^share: *it has run for 10m00s in 16m40s' why
	sw-why . b | has '^work: *about 60 minutes left'
}

# stream EVERY LENGTH: jobs of one GPU for 20,000 s, each with its length as its limit.
stream() {
	for ((t = 0; t < 20000; t += $1)); do tsv "n$t|$t|1|1:$2|1:1|$2|no|"; done
}

# gang_start ROW: when that job, W, starts among the jobs on standard input.
gang_start() {
	{ tsv 'job|submit|gpus|profile|regimes|limit_s|preemptible|max_nodes' "$1"; cat; } >trace.tsv
	sw-sim --cluster cluster.tsv --reservations reservations.tsv --round 10 --restart 0 \
		--wait-target 100 trace.tsv | tee run.tsv | columns job start | sed -n 's/^W|//p'
}

@test "a gang that fits only between recurring reservations gets a gap once it is overdue" {
	mapfile -t nights < <(for n in {1..30}; do echo "m$n|n1:0|${n}000|${n}010||"; done)
	reserve "${nights[@]}"
	# It is overdue after at most 100 + 900 + 2 * 150 s, and so misses only the first gap.
	holds "$(stream 150 500 | gang_start 'W|200|4|1:900|1:1|900|no|') <= 2010"
}

@test "such a gang has its own node kept, where any would have had enough free GPUs" {
	tsv 'node|gpus' 'n1|4' 'n2|4' >cluster.tsv
	mapfile -t nights < <(for n in {1..30}; do echo "m$n|n1:0,n2:0|${n}000|${n}010||"; done)
	reserve "${nights[@]}"
	holds "$(stream 100 600 | gang_start 'W|200|4|1:900|1:1|900|no|1') <= 3010"
}

@test "a gang's distant gap keeps neither jobs without limits nor a narrower gang waiting" {
	reserve 'repair|n1:0|0|15000||'
	{
		stream 150 200 | awk -F '\t' -v OFS='\t' '{ $6 = ""; print }'
		tsv 'G|5000|3|1:1000|1:1|1000|no|'
	} | gang_start 'W|0|4|1:900|1:1|900|no|' | same 15000
	columns job start <run.tsv | has -x 'n3000|3000'
	holds "$(columns job start <run.tsv | sed -n 's/^G|//p') <= 6600"
}

@test "a time limit is in real seconds before a reservation, on fast GPUs and on slow ones" {
	reserve 'repair|n|5000|9000||'
	tsv 'node|gpus|type|speed' 'n|2|fast|4' >cluster.tsv
	# These take 7,000 s and 2,500 s there, and 4,000 s are left.
	plan 'job|submit|gpus|limit_s|epochs|profile' 'a|0|1|7200|10|1:2800' 'b|0|1|7200|10|1:1000' |
		columns status | same unfit active
	tsv 'job|finish|run_s|gpus|limit_s' 'old|10|100|1|7200' >priors.tsv
	plan 'job|submit|gpus|limit_s' 'a|0|1|7200' | columns basis status | same 'width|unfit'
	tsv 'node|gpus|type|speed' 'n|2|slow|0.25' >cluster.tsv
	plan 'job|submit|gpus|limit_s|epochs|profile' 'a|0|1|3600|10|1:600' 'b|0|1|3600||' |
		columns status | same active active
}

@test "a job that overruns its limit by a moment costs a waiting gang no gap" {
	mapfile -t nights < <(for n in {1..30}; do echo "m$n|n1:0|${n}000|${n}010||"; done)
	reserve "${nights[@]}"
	holds "$(stream 150 500 | sed 's/\t1:500/\t1:515/' | gang_start 'W|200|4|1:900|1:1|900|no|') <= 2030"
}

@test "a held gang books no gap" {
	reserve 'repair|n1:0|0|1500||'
	for held in no yes; do
		plan 'job|submit|gpus|limit_s|preemptible|held' "W|0|4|100|no|$held" 'a|900|1|5000|no|no' >/dev/null
		sw-plan --now 1000 --wait-target 100 . | columns job | wc -l
	done | same 0 1
}

@test "a gap that a reservation's owner spoils each time keeps no short job waiting" {
	mapfile -t nights < <(for n in {1..19}; do echo "m$n|n1:0|${n}000|${n}050|ann|"; done)
	reserve "${nights[@]}"
	{
		tsv 'job|submit|gpus|profile|regimes|limit_s|preemptible|user' 'W|1000|4|1:900|1:1|900|no|bob'
		for n in {1..19}; do tsv "a$n|${n}000|1|1:300|1:1|300|no|ann" "c$n|${n}500|1|1:50|1:1||no|cy"; done
	} >trace.tsv
	sw-sim --cluster cluster.tsv --reservations reservations.tsv --round 10 --restart 0 --guess 50 \
		--wait-target 1000 trace.tsv | columns job start | has -x 'c15|15500'
}

@test "a GPU that is out for good stops neither an exclusive job nor an elastic one that cannot move" {
	tsv 'node|gpus' 'n1|4' >cluster.tsv
	reserve 'broken|n1:1||||'
	plan 'job|submit|gpus|exclusive' 'a|0|1|yes' | columns place | same n1:0
	plan 'job|submit|gpus|scaling|preemptible' 'a|0|4|1,2,4|no' | columns place | same n1:0,n1:2
	# Four GPUs save it 1,000 s, of which it has waited 500.
	for end in 1400 1600; do
		reserve "repair|n1:1||$end||"
		plan 'job|submit|gpus|scaling|preemptible|epochs|profile' 'a|500|4|2:0.5,4:1|no|1|1:1000' | columns place
	done | same '' n1:0,n1:2
}
