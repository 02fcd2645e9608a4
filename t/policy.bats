#!/usr/bin/env bats
# The bids and the market. Each constant of lib/model/constants.h has a case, here or in
# booking.bats, that fails without it. The numbers are worked out by hand from sw-method(7).

load helper
load policy

@test "a job of one GPU with an hour left bids its weight, and a gang less by the root of its width" {
	solve 32 '' weight 'one|1|3600|1' 'gang|16|1200|1' 'heavy|1|1200|2' | columns job bid rank |
		same 'gang|0.75|3' 'heavy|6|1' 'one|1|2'
}

@test "late: a rho of 1.75 doubles a bid, and the term stops at the number of jobs" {
	# 1 + 1 + (1.75 / 4)^8, and 1 + 2 + (3.5 / 4)^8.
	solve 1 '' rho 'a|1|3600|1.75' 'b|1|3600|3.5' | columns bid | same 2.001 3.344
}

@test "starving: past a rho of 4 a bid goes on growing" {
	solve 1 '' rho 'a|1|3600|8' | columns bid | same 258
}

@test "wide: that term counts 16 times for a gang of half the cluster" {
	solve 8 '' rho 'a|4|3600|4' | columns bid | same 9
}

@test "the rho of a guess counts mildly, and helps no gang to stop others" {
	# 1 + 2 / 4; (1 + 16 x 2 / 4) / 2; and (1 + 2 / 4) / 2.
	solve 8 '' 'rho|basis|preemptible' 'a|1|3600|2|user|no' 'b|4|3600|2|user|no' 'c|4|3600|2|user|yes' |
		columns bid | same 1.5 4.5 0.75
}

@test "guard: a job as long as h_s bids 0.3 more for each job, and a longer one 1.05^32 times that" {
	solve 4 '' 'h_s|basis' 'a|1|3600|3600|log' 'b|1|3600|1000|log' 'guess|1|3600|3600|limit' |
		columns bid | same 1.9 5.288 1
	solve 4 '--guard no' h_s 'a|1|3600|3600' | columns bid | same 1
	# A running job counts two rounds more: 1.3 x 3600 / 3400.
	tsv 'job|state|place' 'a|running|n:0' >leases.tsv
	solve 4 '' h_s 'a|1|3400|3600' | columns bid | same 1.376
}

@test "what one job declares changes no other job's bid" {
	set -- 'a|4|900|2|log|no|' 'b|1|3600|3|user|yes|'
	solve 8 '' 'rho|basis|preemptible|scaling' "$@" 'z|1|500|1|log|yes|' | columns bid | sed 3d >before
	for other in 'user|no|' 'log|yes|1,2'; do
		solve 8 '' 'rho|basis|preemptible|scaling' "$@" "z|1|500|1|$other" | columns bid | sed 3d | diff before -
	done
}

@test "a width that says nothing new changes no job's start" {
	sw-gen --count 60 --seed 7 --gangs 1:6,2:3,4:1 >plain.tsv
	awk -F '\t' '{ print $0 "\t" (NR == 1 ? "scaling" : $3 == 1 && !seen++ ? 1 : "") }' plain.tsv >scaling.tsv
	diff <(sw-sim --gpus 16 plain.tsv | columns job finish) <(sw-sim --gpus 16 scaling.tsv | columns job finish)
}

# overdue ROW ...: that column for jobs given as job|submit|gpus|remaining_s|basis, on 4 GPUs.
# Another job runs on $BUSY of them, by default all.
overdue() {
	tsv 'node|gpus' 'n|4' >cluster.tsv
	tsv 'job|submit|gpus|remaining_s|basis|attained_s' "${@/%/|0}" "runs|9999|${BUSY:-4}|10|user|1" |
		sw-estimate --cluster cluster.tsv --now 10000 --wait-target 1000 | columns overdue | sed '$d'
}

@test "a job must accept the target, a declared length, and 2 to 12 backlogs" {
	# The backlog is 500 / 4 s, and it counts 2 + 10 x 3/4 x 1/2 times: 1,718.75 s with the target.
	overdue 'a|6562.5|1|500|user' | same 2
	overdue 'a|5562.5|1|500|log' | same 2
}

@test "the backlog counts for at most 1.5 targets, and each job in it for at most one" {
	overdue 'a|4000|4|9000|user' | same 2
	overdue {a,b,c}'|2000|4|9000|user' | same 2 2 2
}

@test "the backlog counts for less as GPUs idle, and the more so for a wider job" {
	# Two backlogs of 1,000 s count for a quarter; 7 of 500 s for 1 - 1/2 x 3/4.
	BUSY=1 overdue 'a|7000|4|9000|user' | same 2
	BUSY=1 overdue 'a|3625|2|9000|user' | same 2
}

@test "overdue jobs go first, in the order in which they became so" {
	# first has been overdue for 4 hours, and second for 3, though it is further over.
	solve 1 '' 'overdue|age_s' 'first|1|9000|1.25|72000' 'second|1|9000|4|14400' 'nearly|1|9000|0.99|9e5' \
		'short|1|360|0|0' | columns job bid | same 'first|60' 'nearly|0.4' 'second|50' 'short|10'
}

@test "a job with 1/256 of the weight is overdue twice as late, and the lightest 8 times" {
	for row in '1|1.99|new' '1|2|old' '1e-25|7.99|new' '1e-25|8|old' '0|1e6|new'; do
		solve 1 '' 'weight|overdue' "old|1|9000|${row%|*}" 'new|1|100|256|0' | running | same "${row##*|}"
	done
}

@test "stop cost: a slightly better job waits if a restart is dear, and not if it is free" {
	tsv 'job|state|place' 'old|running|n:0' >leases.tsv
	set -- 'old|1|9000' 'new|1|8000'
	solve 1 '' '' "$@" | running | same new
	# It would gain 10.5 rounds of 4.5%, and the stop costs 2 x 0.5 rounds.
	solve 1 '--restart 50' '' "$@" | running | same old
}

@test "gang stop: a gang that runs on a guess is not stopped for a job a tenth as long" {
	tsv 'job|state|place' 'old|running|n:0,n:1' >leases.tsv
	# In 20 rounds the gang is worth 21 of its GPU-rounds, and its stop 20. The other offers 10.5 x 2.7.
	solve 2 '' basis 'old|2|20000|log' 'new|1|2000|log' | running | same new
	solve 2 '' basis 'old|2|20000|user' 'new|1|2000|log' | running | same old
}

@test "a job is not stopped for GPUs that come free in the next round anyway" {
	tsv 'job|state|place' 'long|running|n:0' 'other|running|n:1' >leases.tsv
	solve 2 '--restart 50' '' 'long|1|2000' 'other|1|100' 'new|1|400' | running | same long other
	solve 2 '--restart 50' '' 'long|1|4000' 'other|1|3900' 'new|1|900' | running | same new other
}

@test "shortest run: no bid stops a run before two restart times" {
	set -- 'old|1|9000' 'new|1|1'
	tsv 'job|state|place|since|starts' 'old|running|n:0|9801|1' >leases.tsv
	solve 1 '--restart 100' '' "$@" | columns job r0 r1 firm | same 'new|0|1|no' 'old|1|0|yes'
	tsv 'job|state|place|since|starts' 'old|running|n:0|9800|1' >leases.tsv
	solve 1 '--restart 100' '' "$@" | running | same new
}

@test "run per stop: a third preemption needs a hundred restart times of service" {
	set -- 'old|1|9000' 'new|1|1'
	tsv 'job|state|place|since|served_s|starts' 'old|running|n:0|9000|8999|3' >leases.tsv
	solve 1 '--restart 100' '' "$@" | running | same old
	tsv 'job|state|place|since|served_s|starts' 'old|running|n:0|9000|9000|3' >leases.tsv
	solve 1 '--restart 100' '' "$@" | running | same new
}

@test "a job of two widths is resized twice, and a third time after 25 restart times" {
	tsv 'node|gpus' 'n|2' >cluster.tsv
	tsv 'job|submit|gpus|epochs|profile|scaling' 'a|0|1|900|1:100|1:1,2:2' >jobs.tsv
	for row in '2801|1|1' '2800|2|2' '501|3|1' '500|3|2'; do
		tsv 'job|state|place|since|starts' "a|running|n:0|${row%|*}" >leases.tsv
		sw-plan --now 3000 --restart 100 --keep out . >/dev/null
		columns width <out/solve.tsv | same "${row##*|}"
	done
}

@test "a higher class stops a young run, the narrowest that will do, but not within min-lease" {
	tsv 'node|gpus' 'n|3' >cluster.tsv
	tsv 'job|state|place|since' 'a|running|n:0|90' 'gang|running|n:1,n:2|90' >leases.tsv
	tsv 'job|submit|gpus|limit_s|priority_class' 'a|0|1|900|' 'gang|0|2|9000|' 'top|0|1|9000|1' >jobs.tsv
	sw-plan --now 100 . | columns job action | same 'a|lapse' 'gang|extend' 'top|create'
	sw-plan --now 100 --min-lease 60 . | columns action | same extend extend
}

@test "the first round is packed for the most value" {
	# Bids of 0.208 for 3 GPUs, and 0.196 for each of two pairs.
	solve 4 '' '' 'three|3|10000' 'pair|2|13000' 'twin|2|13000' | running | same pair twin
}

@test "a round's price is the lowest bid that wins, and 0 once nobody waits" {
	solve 1 '--window 4' '' 'a|1|100' 'b|1|200' 'c|1|400' >/dev/null
	columns round type price <prices.tsv | same '0||36' '1||18' '2||18' '3||0'
}

@test "a fourfold bid does not buy a second GPU for a gain of half" {
	# 0.5 x 4^(3/8) = 0.84 of the other job's value; with the bids as they are it would be 2.
	solve 2 '' scaling 'short|1|10000|1:1,2:1.5' 'long|1|40000|' | running | same long short
	solve 2 '' scaling 'short|1|10000|1:1,2:1.9' 'long|1|40000|' | columns job width r0 | same 'long||0' 'short|2|1'
}

@test "a job is not widened to end earlier within the same round" {
	solve 2 '' scaling 'short|1|90|1:1,2:2' 'long|1|40000|' | running | same long short
}

@test "a job moves from slow GPUs to fast ones that have no type" {
	tsv 'node|gpus|type|speed' 'big|1||1' 'old|1|k80|0.2' >cluster.tsv
	tsv 'job|state|place' 'a|running|old:0' >leases.tsv
	solve 0 '--restart 20' '' 'a|1|9000' | sw-place --cluster cluster.tsv --leases leases.tsv |
		columns pool place | same '-|big:0'
}

@test "the placer displaces a job only for a bid that repays its stop" {
	tsv 'node|gpus|features' 'a|1|ib' 'b|1|' >cluster.tsv
	tsv 'job|state|place' 'old|running|a:0' >leases.tsv
	# The stop costs a round in 10.5, so it takes a bid of 1.095^3 times the old job's.
	for row in '3000|old' '2400|new'; do
		solve 0 '--restart 50' features 'old|1|3600|ib' "new|1|${row%|*}|ib" |
			sw-place --cluster cluster.tsv --leases leases.tsv >placed.tsv
		columns keep_bid <placed.tsv | same '' 1.314
		columns job place <placed.tsv | sed -n 's/|a:0//p' | same "${row#*|}"
	done
}
