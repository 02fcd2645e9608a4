#!/usr/bin/env bats
# Jobs that ask for part of a GPU, in the stages and the simulator.

load helper

setup() {
	cd "$BATS_TEST_TMPDIR" || return
	tsv 'node|gpus|gpu_mem_gib' 'n|4|24' >cluster.tsv
}

# plan ROW ...: plans jobs given as job|gpus|gpu_mem_gib|limit_s|preemptible at 1,000 s.
plan() {
	tsv 'submit|job|gpus|gpu_mem_gib|limit_s|preemptible' "${@/#/0|}" >jobs.tsv
	sw-plan --now 1000 --keep out . >actions.tsv
	cat out/place.tsv
}

@test "parts fill the fullest GPU that holds them, and a whole job has its GPUs to itself" {
	plan 'a|1|16|100|' 'b|1|12|200|' 'c|1|8|400|' 'd|1|12|800|' 'whole|2||1600|' 'late|1|6|90000|' |
		columns job gpu_share place | sed 's/\(\...\)[0-9]*/\1/' |
		same 'a|0.66|n:0' 'b|0.5|n:1' 'c|0.33|n:0' 'd|0.5|n:1' 'late|0.25|' 'whole||n:2,n:3'
}

@test "a request that no GPU holds is unfit, and one with several GPUs is refused" {
	plan 'big|1|25|100|' | columns status reason | same 'unfit|never fits: needs 25 GiB of a GPU, and the largest has 24'
	tsv 'job|submit|gpus|gpu_mem_gib' 'a|0|2|6' >jobs.tsv
	refuses 'jobs.tsv:2: gpu_mem_gib: it asks for part of one GPU' sw-plan .
}

@test "where the GPUs' memory is not stated, a part takes a whole one" {
	tsv 'node|gpus' 'n|1' >cluster.tsv
	plan 'a|1|1|100|' 'b|1|1|200|' | columns place | same n:0 ''
}

@test "a part that is stopping keeps its memory, and no whole job may share" {
	tsv 'node|gpus|gpu_mem_gib' 'n|1|24' >cluster.tsv
	tsv 'job|state|place|since' 'old|stopping|n:0|0' >leases.tsv
	plan 'old|1|16|9000|' 'big|1|12|100|' 'small|1|8|200|' | columns job place | same 'big|' 'old|' 'small|n:0'
	tsv 'job|state|place' 'a|running|n:0' 'b|running|n:0' >leases.tsv
	tsv 'job|submit|gpus|gpu_mem_gib' 'a|0|1|6' 'b|0|1|' >jobs.tsv
	refuses "n:0 is also held by 'a'" sw-plan .
}

@test "sw-lease refuses a start that would overfill a GPU" {
	tsv 'job|gpus|gpu_mem_gib|gpu_share|place' {a,b}'|1|12|0.5|n:0' >placed.tsv
	sw-lease placed.tsv | columns action | same create create
	tsv 'c|1|1|0.04|n:0' >>placed.tsv
	refuses "n:0 is also given to 'a'" sw-lease placed.tsv
}

@test "an urgent whole job displaces the parts of one GPU" {
	tsv 'node|gpus|gpu_mem_gib' 'n|2|24' >cluster.tsv
	tsv 'job|state|place|since' {a,b}'|running|n:0|0' 'c|running|n:1|0' >leases.tsv
	plan {a,b,c}'|1|6|90000|' 'whole|1||100|' | columns job place | same 'a|n:0' 'b|n:0' 'c|n:0' 'whole|n:1'
}

# quarters COUNT GAP GIB: a trace of jobs of 600 s that may not be preempted, so many seconds apart.
quarters() {
	tsv 'job|submit|gpus|gpu_mem_gib|profile|regimes|preemptible|account'
	for ((i = 0; i < $1; i++)); do tsv "q$i|$((i * $2))|1|$3|1:$((600 + ($2 > 0) * i * 97 % 600))|1:1|no|a"; done
}

@test "thirty quarters take two turns on four GPUs where whole jobs take eight, unless sharing slows them" {
	for row in '6|0|1200' '|0|4800' '6|1|4800'; do
		IFS='|' read -r gib cost makespan <<<"$row"
		quarters 30 0 "$gib" | sw-sim --cluster cluster.tsv --clock events --sharing-cost "$cost" |
			sw-report | columns makespan_s | same "$makespan"
	done
}

@test "a gang starts among a stream of parts, and a part among a stream of whole jobs" {
	{ quarters 900 50 6; tsv 'odd|3000|4||1:3600|1:1|no|a'; } >parts.tsv
	{ quarters 220 200 ''; tsv 'odd|3000|1|6|1:3600|1:1|no|a'; } >whole.tsv
	for trace in parts whole; do
		sw-sim --cluster cluster.tsv --clock events --wait-target 3600 $trace.tsv >run.tsv
		holds "$(columns job wait_s <run.tsv | sed -n 's/^odd|//p') <= 4 * 3600 + 1200"
	done
}

@test "usage counts the fraction" {
	tsv account a >accounts.tsv
	quarters 2 0 6 | sw-sim --cluster cluster.tsv --accounts accounts.tsv --half-life 0 --record rec --at 4 >/dev/null
	columns account user usage <rec/usage.tsv | has -x 'a||240'
}

@test "no GPU is overfilled in random mixtures of parts and whole jobs, and the pipe agrees" {
	tsv 'node|gpus|gpu_mem_gib|type' 'm|2|16|small' 'n|4|24|large' >cluster.tsv
	for seed in $(seq 8); do
		awk -v seed="$seed" 'function draw(n) { seed = seed * 48271 % 2147483647; return int(seed / 7) % n }
		BEGIN { OFS = "\t"; print "job", "submit", "gpus", "gpu_mem_gib", "profile", "regimes", "preemptible"
			for (i = 0; i < 60; i++) {
				part = draw(3) > 0
				print "j" i, i * 100, part ? 1 : 2 ^ draw(3), part ? 1 + draw(20) : "", "1:" 100 + draw(2000), "1:1",
				    draw(3) < seed % 4 ? "yes" : "no"
			} }' >trace.tsv
		rm -rf rec
		sw-sim --cluster cluster.tsv --schedule schedule.tsv --record rec --at 30 trace.tsv | columns finish | grep -c . | same 60
		awk -F '\t' 'NR == FNR { gib[$1] = $4; next } FNR > 1 { for (i = split($3, gpu, ","); i > 0; i--) {
			size = gpu[i] ~ /^m/ ? 16 : 24
			if ((used[$1, gpu[i]] += gib[$2] == "" ? size : gib[$2]) > size) print } }' trace.tsv schedule.tsv | same
		sw-predict --snapshot rec | sw-estimate --snapshot rec | sw-solve --snapshot rec | sw-place --snapshot rec |
			sw-lease --snapshot rec | tee actions.tsv | diff <(sw-plan rec) -
		diff <(columns round job place <schedule.tsv | sed -n 's/^30|//p' | sort) \
			<(columns action job place <actions.tsv | sed -n 's/^\(create\|extend\)|//p' | sort)
	done
}

@test "a job that waits for CPUs keeps only its own GPUs from jobs that need no CPUs" {
	tsv 'node|gpus|cpus' 'n|4|2' >cluster.tsv
	tsv 'job|state|place|since' 'a|running|n:0|0' >leases.tsv
	tsv 'submit|preemptible|job|gpus|cpus|limit_s' '0|no|'{'a|1|2|9000','b|1|1|100',{c,d,e}'|1||90000'} >jobs.tsv
	sw-plan --now 1000 . | columns job action | same 'a|extend' 'c|create' 'd|create'
}

@test "jobs that are shorter than a round do not put off an overdue gang for ever" {
	for part in 6 ''; do
		awk -v part="$part" 'BEGIN { OFS = "\t"
			print "job", "submit", "gpus", "gpu_mem_gib", "profile", "regimes", "preemptible", "limit_s"
			print "gang", 100, 4, "", "1:1000", "1:1", "no", 1000
			for (t = 0; t < 4000; t += part ? 7 : 28) print "j" t, t, 1, part, "1:100", "1:1", "no", 110 }' >stream.tsv
		sw-sim --cluster cluster.tsv --clock events --round 120 --restart 0 --wait-target 600 stream.tsv >run.tsv
		# It is overdue after the target, its length, and twice a backlog of under 650 s.
		holds "$(columns job wait_s <run.tsv | sed -n 's/^gang|//p') <= 600 + 1000 + 1300 + 110"
	done
}

@test "a simulation says so if its GPUs have no stated memory to share" {
	tsv 'job|submit|gpus|gpu_mem_gib|profile|regimes' 'a|0|1|6|1:100|1:1' >trace.tsv
	sw-sim --gpus 4 trace.tsv 2>&1 >/dev/null | has '^sw-sim: trace.tsv:2: gpu_mem_gib: .* whole GPUs$'
	sw-sim --cluster cluster.tsv trace.tsv 2>&1 >/dev/null | same
}
