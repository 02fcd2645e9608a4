#!/usr/bin/env bats
# Each term of the default policy, lib/solve/constants.h, in a case that goes the other way without
# it. The bids in the comments are worked out by hand from sw-method(7).

load helper

# solve GPUS 'OPTION ...' ROW ...: plans jobs given as job|gpus|remaining_s|age_s|contention at
# 10,000 s, with rounds of 100 s and leases.tsv, if there is one.
solve() {
	local options=$2

	[ -e cluster.tsv ] || tsv 'node|gpus' "n|$1" >cluster.tsv
	[ -e leases.tsv ] || tsv 'job|state|place' >leases.tsv
	shift 2
	# shellcheck disable=SC2086 # several words
	tsv 'job|gpus|remaining_s|age_s|contention|attained_s|status|rho|now' "${@/%/|0|active|1|10000}" |
		sw-solve --cluster cluster.tsv --leases leases.tsv --round 100 --guard no --restart 0 \
			--prices prices.tsv $options
}

running() {
	columns job r0 | sed -n 's/|1$//p'
}

@test "a job of one GPU with an hour left bids about 1, and a gang's bid falls by the fourth root" {
	# At its submission, unequal is 1.75^-8 = 0.0114. The gang has 19.75 times that, and half of 3.6.
	solve 32 '' 'one|1|3600|0|100' 'gang|16|1000|0|100' 'mid|1|1200|0|100' | columns job bid rank |
		same 'gang|2.204|2' 'mid|3.034|1' 'one|1.011|3'
}

@test "late: a job at 2.5 times its length passes a shorter one" {
	# 3.6 (1 + 1 + 0.023 + 0.011) = 7.3 against 6; without the term, 3.7.
	solve 1 '' 'old|1|1000|1500|2.5' 'new|1|600|0|2.5' 'idle|1|9000|0|2.5' | running | same old
	solve 1 '' 'old|1|1000|1000|2.5' 'new|1|600|0|2.5' 'idle|1|9000|0|2.5' | running | same new
}

@test "starved: past the cap on late, a bid goes on growing" {
	# 3.6 (1 + 0.67 + 5.96 + 2.91) = 38 against 24; without the term, 16.
	solve 1 '' 'old|1|1000|4000|2.5' 'new|1|150|0|2.5' | running | same old
}

@test "unequal: a job that equal sharing would have finished passes a much shorter one" {
	# 3.6 (1 + 0.67 + 0.02 + 17.3) = 68 against 12; without the term, 6.
	solve 1 '' 'old|1|1000|1500|1' 'new|1|300|0|1' | running | same old
}

@test "wide: a gang as wide as the cluster counts as starved sooner" {
	# 2.55 (1 + 0.67 + 16 x 0.104) = 8.5 against 6.4; without the factor, 4.5.
	solve 4 '' 'old|4|1000|2000|2.5' 'new|4|400|0|2.5' | running | same old
}

@test "guard: the job that sets the makespan keeps running, by its margin of two rounds" {
	tsv 'job|state|place' 'long|running|n:0' >leases.tsv
	set -- 'long|1|1000|0|9' 'a|1|500|0|9' 'b|1|500|0|9'
	# 3.6 (1 + 0.6 x 1.05^32) = 13.9 against 7.2. Without the margin 4.1, and with a cap of 1, 5.8.
	solve 2 '--guard yes' "$@" | running | same a long
	solve 2 '' "$@" | running | same a b
}

@test "stop cost: a slightly better job waits if a restart is dear, and not if it is free" {
	tsv 'job|state|place' 'old|running|n:0' >leases.tsv
	set -- 'old|1|9000|0|9' 'new|1|8000|0|9'
	solve 1 '' "$@" | running | same new
	# It would gain 10.5 rounds of 0.05, and the stop costs 6 x 0.5 rounds of 0.4.
	solve 1 '--restart 50' "$@" | running | same old
}

@test "a job is not stopped for GPUs that come free in the next round anyway" {
	tsv 'job|state|place' 'long|running|n:0' 'other|running|n:1' >leases.tsv
	# To start a round sooner gains 1/20 of 5 rounds of 9, and the stop costs 3 rounds of 1.8.
	solve 2 '--restart 50' 'long|1|2000|0|9' 'other|1|100|0|9' 'new|1|400|0|9' | running | same long other
	solve 2 '--restart 50' 'long|1|2000|0|9' 'other|1|1900|0|9' 'new|1|400|0|9' | running | same new other
}

@test "shortest run: no bid stops a run before four restart times" {
	set -- 'old|1|9000|0|9' 'new|1|1|0|9'
	tsv 'job|state|place|since|starts' 'old|running|n:0|9601|1' >leases.tsv
	solve 1 '--restart 100' "$@" | columns job r0 r1 firm | same 'new|0|1|no' 'old|1|0|yes'
	tsv 'job|state|place|since|starts' 'old|running|n:0|9600|1' >leases.tsv
	solve 1 '--restart 100' "$@" | running | same new
}

@test "run per stop: a third preemption needs a hundred restart times of service" {
	set -- 'old|1|9000|0|9' 'new|1|1|0|9'
	tsv 'job|state|place|since|served_s|starts' 'old|running|n:0|9000|8999|3' >leases.tsv
	solve 1 '--restart 100' "$@" | running | same old
	tsv 'job|state|place|since|served_s|starts' 'old|running|n:0|9000|9000|3' >leases.tsv
	solve 1 '--restart 100' "$@" | running | same new
}

@test "a higher class stops a young run, the narrowest that will do, but not within min-lease" {
	tsv 'node|gpus' 'n|3' >cluster.tsv
	tsv 'job|state|place|since' 'a|running|n:0|90' 'gang|running|n:1,n:2|90' >leases.tsv
	tsv 'job|submit|gpus|limit_s|priority_class' 'a|0|1|900|' 'gang|0|2|9000|' 'top|0|1|9000|1' >jobs.tsv
	sw-plan --now 100 . | columns job action | same 'a|lapse' 'gang|extend' 'top|create'
	sw-plan --now 100 --min-lease 60 . | columns action | same extend extend
}

@test "a start that is protected for several rounds does not delay a more urgent gang" {
	tsv 'job|state|place|since|starts' 'young|running|n:0|9800|1' >leases.tsv
	set -- 'young|1|9000|0|9' 'gang|2|100|0|9' 'next|1|9000|0|9'
	solve 2 '--restart 100' "$@" | columns job r0 r2 | same 'gang|0|1' 'next|0|0' 'young|1|0'
	# A first run is protected for four restarts.
	solve 2 '--restart 100' "$@" | columns reason |
		has 'for up to 400 s, until its restart is repaid, and would delay gang'
}

@test "worth moving: by rank, a job moves to a faster type only to save three restarts" {
	tsv 'node|gpus|type|speed' 'n|1|slow|1' 'f|1|fast|2' >cluster.tsv
	tsv 'job|state|place' 'a|running|n:0' >leases.tsv
	solve 0 '--opening rank --restart 100' 'a|1|590|0|9' | columns pool | same slow
	solve 0 '--opening rank --restart 100' 'a|1|610|0|9' | columns pool | same fast
}

@test "the first round is packed for the most value, and by rank only on request" {
	# Bids of 2.74 for 3 GPUs, and 2.52 for each of two pairs.
	set -- 'three|3|10000|0|99' 'pair|2|12000|0|99' 'twin|2|12000|0|99'
	solve 4 '' "$@" | running | same pair twin
	solve 4 '--opening rank' "$@" | running | same three
}

@test "a round's price is the lowest bid that wins, and 0 once nobody waits" {
	solve 1 '--window 4' 'a|1|100|0|99' 'b|1|200|0|99' 'c|1|400|0|99' >/dev/null
	columns round type price <prices.tsv | same '0||36' '1||18' '2||18' '3||0'
}

@test "where jobs choose, a fourfold bid does not buy a second GPU for a gain of half" {
	tsv 'node|gpus' 'n|2' >cluster.tsv
	tsv 'job|submit|gpus|epochs|profile|scaling' 'short|0|1|100|1:100|1:1,2:1.5' 'long|0|1|400|1:100|' >jobs.tsv
	# 0.5 x 4^(3/8) = 0.84 of the other job's value; with the bids as they are it would be 2.
	sw-plan --guard no --keep out . >/dev/null
	columns job place <out/place.tsv | sed 's/n:[01]/gpu/g' | same 'long|gpu' 'short|gpu'
	sed -i 's/2:1.5/2:1.9/' jobs.tsv
	sw-plan --guard no --keep out . >/dev/null
	columns job width r0 <out/solve.tsv | grep short | same 'short|2|1'
}

@test "once a job gives its own speeds, the least work goes first" {
	tsv 'node|gpus|type' 'n|4|a' >cluster.tsv
	# 4,000 GPU-seconds against 2,000; by the fourth root, 1,414 against 2,000.
	for row in '|gang' 'a:1|one'; do
		tsv 'job|submit|gpus|epochs|profile|speeds' 'gang|0|4|10|1:100|' "one|0|1|20|1:100|${row%|*}" \
			{x,y,z}'|0|4|900|1:100|' >jobs.tsv
		sw-plan --guard no --keep out . >/dev/null
		columns rank job <out/solve.tsv | grep '^1|' | same "1|${row#*|}"
	done
}

@test "on unlike types a job is not late before it would be on the slowest" {
	tsv 'node|gpus|type|speed' 'n|1|slow|1' 'f|1|fast|3' >cluster.tsv
	# b = (1,000 + 500) / 2,500 gives 3.6 x 1.02 against 4.5. At the mean speed, 1.2 would give 3.6 x 2.1.
	solve 0 '' 'old|1|1000|1000|2.5' 'new|1|800|0|2.5' 'idle|1|9000|0|2.5' | columns job rank | same 'idle|3' 'new|1' 'old|2'
}

@test "an elastic job is resized after two restart times, and an eleventh time only after ten" {
	tsv 'node|gpus' 'n|2' >cluster.tsv
	tsv 'job|submit|gpus|epochs|profile|scaling' 'a|0|1|900|1:100|1:1,2:2' >jobs.tsv
	for row in '801|1|1' '800|1|2' '100|10|2' '100|11|1' '0|11|2'; do
		tsv 'job|state|place|since|starts' "a|running|n:0|${row%|*}" >leases.tsv
		sw-plan --now 1000 --restart 100 --keep out . >/dev/null
		columns width <out/solve.tsv | same "${row##*|}"
	done
}
