#!/usr/bin/env bats
# Admission: the timeline, bookings and backfill, and the bound on a wait. The numbers are worked out
# by hand from sw-method(7).

load helper
load policy

# queue GPUS ROW ...: plans guessed jobs that may not be preempted, given as
# job|gpus|remaining_s|limit_s|age_s|overdue|weight. One called "runs" has the first GPUs.
queue() {
	local gpus=$1 row rows=() job width left limit rest

	shift
	for row; do
		IFS='|' read -r job width left limit rest <<<"$row|||"
		IFS='|' read -ra rest <<<"$rest"
		rows+=("$job|$width|$left|$limit|${limit:-$((2 * left))}|${rest[0]:-0}|${rest[1]:-0}|${rest[2]:-1}|user|no")
		[ "$job" != runs ] || tsv 'job|state|place' "runs|running|$(seq -s , -f n:%g 0 $((width - 1)))" >leases.tsv
	done
	solve "$gpus" '' 'limit_s|remaining_hi_s|age_s|overdue|weight|basis|preemptible' "${rows[@]}"
}

starting() {
	running | matching -vx runs
}

@test "a booking that idles at most an hour of the cluster is made at once" {
	# Half of the GPUs idle until the limit: 3,600 s of the cluster, and then 3,650.
	queue 64 'runs|32|100|7200' 'gang|64|100' 'long|1|9000|9000' | starting | same
	queue 64 'runs|32|100|7300' 'gang|64|100' 'long|1|9000|9000' | starting | same long
	# A small cluster may idle as much: 64 GPU-hours.
	queue 2 'runs|1|100|230400' 'gang|2|100' 'long|1|90000|900000' | starting | same
	queue 2 'runs|1|100|230500' 'gang|2|100' 'long|1|90000|900000' | starting | same long
}

@test "a dearer one needs a wait of 32 times the delay to the others, or an overdue job" {
	# 3,800 s of the cluster is 200 s too many, for each of two jobs.
	others=('runs|32|100|7600' 'a|32|9000|9000' 'b|32|9000|9000')
	queue 64 "${others[@]}" 'gang|64|100||12799' | starting | same a
	queue 64 "${others[@]}" 'gang|64|100||12800' | starting | same
	queue 64 "${others[@]}" 'gang|64|100||10|1' | starting | same
	# The delay to much lighter jobs does not count.
	queue 64 "${others[@]}" 'gang|64|100||10|0|1e4' | starting | same
}

@test "however light, each other owner counts as an eighth of a job" {
	tsv 'job|state|place' "runs|running|$(seq -s , -f n:%g 0 31)" >leases.tsv
	# 200 s too many, times 32 / 8.
	for row in '799|x' '800|'; do
		solve 64 '' 'limit_s|remaining_hi_s|age_s|weight|user|basis|preemptible' 'runs|32|100|7600|7600|0|1|b|user|no' \
			'x|1|9000|9000|9000|0|1|b|user|no' "gang|64|100||200|${row%|*}|1e4|a|user|no" >plan.tsv
		[ "$(starting <plan.tsv)" = "${row#*|}" ]
	done
}

@test "only the first job that does not fit gets a booking" {
	# The first needs 3 of 4 GPUs and leaves one spare. The second would need that one too.
	queue 4 'runs|3|100|500' 'first|3|100' 'second|4|200' 'long|1|9000|9000' | starting | same long
}

@test "a job passes a booking by its limit, or by three times its guess" {
	# The running job is taken to end by twice its guess.
	queue 8 'runs|7|12000' 'gang|8|10' 'x|1|8000' | starting | same x
	queue 8 'runs|7|12000' 'gang|8|10' 'x|1|8100' | columns job r0 reason |
		has -Fx 'x|0|not yet: it may not be preempted, and would delay gang, which needs 8 GPUs'
	queue 8 'runs|7|12000' 'gang|8|10' 'x|1|15000|24000' | starting | same x
	# Past an overdue job it may not end later than the running job, even within the same round.
	queue 8 'runs|7|9975' 'gang|8|10||0|1' 'x|1|9000|19950' | starting | same x
	queue 8 'runs|7|9975' 'gang|8|10||0|1' 'x|1|9000|19951' | starting | same
}

@test "to pass an overdue job by its guess, a job must end before the running ones should" {
	# Otherwise each such job would put the booking off to its own limit, and make room for the next.
	set -- 'runs|7|6000|20000' 'x|1|2100|30000'
	queue 8 "$@" 'gang|8|10||0|0.99' | starting | same x
	queue 8 "$@" 'gang|8|10||0|1' | starting | same
	queue 8 "$1" 'x|1|2000|30000' 'gang|8|10||0|1' | starting | same x
}

@test "only a run that has lasted half as long as the holder has been overdue lets a guess pass" {
	# The gang has been overdue for 4,000 s, and it is now 10,000.
	for row in '8000|x' '8001|'; do
		tsv 'job|state|place|since' "old|running|n:0|${row%|*}" >leases.tsv
		[ "$(queue 2 'old|1|9000' 'gang|2|10||8000|2' 'x|1|100' | running | sed /old/d)" = "${row#*|}" ]
	done
	queue 2 'old|1|9000' 'gang|2|10||8000|2' 'x|1|100|9000' | running | same old x
}

@test "beside an overdue job, only a job with a time limit gets the GPUs that should be spare" {
	# The gang can start when a ends. But b may end first, and then the gang needs every idle GPU.
	tsv 'job|state|place' 'a|running|n:0,n:1,n:2,n:3' 'b|running|n:4,n:5' >leases.tsv
	set -- 'a|4|100' 'b|2|9000'
	queue 8 "$@" 'gang|4|10||0|0.99' 'x|1|9000' | running | same a b x
	queue 8 "$@" 'gang|4|10||0|1' 'x|1|9000|9000' | running | same a b x
	queue 8 "$@" 'gang|4|10||0|1' 'x|1|9000' | columns job r0 reason |
		has -Fx 'x|0|not yet: it has no time limit that is short enough, and would delay gang, which needs 4 GPUs'
}

@test "any job gets the GPUs that an overdue job can spare whoever ends first" {
	queue 8 'runs|5|100' 'gang|5|10||0|1' {w,x,y,z}'|1|9000' | starting | same w x y
	queue 8 'runs|6|100' 'gang|7|10||0|1' {x,y}'|1|9000' | starting | same x
}

@test "a gang of over half the cluster takes idle GPUs before a narrow job that became overdue after it came" {
	# late has been overdue for 2,000 s, and leaves too few GPUs for any of the others.
	late='late|2|9000||4000|2'
	queue 8 "$late" 'gang|7|9000||2000' | starting | same gang
	queue 8 "$late" 'gang|7|9000||1999' | starting | same late
	queue 8 "$late" 'gang|7|100||3000' 'wider|8|9000||2000' | starting | same wider
	queue 8 "$late" 'gang|7|9000||2000|0|0.9' | starting | same late
	queue 8 'late|4|9000||4000|2' 'gang|5|9000||2000' | starting | same gang
	queue 8 'late|5|9000||4000|2' 'gang|8|100||2000' | starting | same late
	queue 4 'late|1|9000||4000|2' 'half|2|100||2000' | columns job rank | same 'half|2' 'late|1'
	# It begins no drain of its own.
	queue 8 'runs|1|100' "$late" 'gang|8|9000||2000' | starting | same late
}

@test "a job with 1/256 of the weight must be half as long to pass" {
	queue 8 'runs|7|15000' 'gang|8|10||0|0|256' 'x|1|5000' | starting | same x
	queue 8 'runs|7|15000' 'gang|8|10||0|0|256' 'x|1|5100' | starting | same
}

@test "a start that is protected for several rounds does not delay a more urgent gang" {
	tsv 'job|state|place|since|starts' 'young|running|n:0|9800|1' >leases.tsv
	solve 2 '--restart 200' '' 'young|1|9000' 'gang|2|100' 'next|1|9000' >plan.tsv
	columns job r0 r2 <plan.tsv | same 'gang|0|1' 'next|0|0' 'young|1|0'
	columns reason <plan.tsv | has 'for up to 400 s, until its restart is repaid, and would delay gang'
}

@test "a job that may not be preempted waits for a faster type if that ends it sooner" {
	tsv 'node|gpus|type|speed' 'f|1|fast|1' 's|1|slow|0.2' >cluster.tsv
	tsv 'job|state|place' 'runs|running|f:0' >leases.tsv
	# It takes 5,000 s on the slow one, and 1,000 s on the fast one after the wait.
	solve 0 '' preemptible 'runs|1|3900|no' 'a|1|1000|no' | columns job r0 pool reason |
		has -Fx 'a|0|fast|not yet: it ends sooner if it waits for GPUs of type fast'
	solve 0 '' preemptible 'runs|1|4100|no' 'a|1|1000|no' | columns job r0 pool | has -x 'a|1|slow'
	# It waits no longer in all than the 4,000 s that it can gain.
	solve 0 '' 'preemptible|age_s' 'runs|1|1000|no|0' 'a|1|1000|no|2900' | running | same runs
	solve 0 '' 'preemptible|age_s' 'runs|1|1000|no|0' 'a|1|1000|no|3100' | running | same a runs
	# The second job would have to wait for the first as well.
	solve 0 '' preemptible 'runs|1|3900|no' {a,b}'|1|1000|no' | running | same b runs
}

@test "a guess waits for a faster type only if that halves its time" {
	tsv 'node|gpus|type|speed' 'f|1|fast|1' 's|1|slow|0.2' >cluster.tsv
	tsv 'job|state|place' 'runs|running|f:0' >leases.tsv
	solve 0 '' 'preemptible|basis' 'runs|1|1400|no|' 'a|1|1000|no|user' | running | same runs
	solve 0 '' 'preemptible|basis' 'runs|1|1600|no|' 'a|1|1000|no|user' | running | same a runs
}

@test "of very many types, a job finds the one that has room, and a running one keeps its own" {
	{ tsv 'node|gpus|type'; for i in {1..99}; do tsv "n$i|1|t$i"; done; } >cluster.tsv
	{ tsv 'job|state|place'; for i in {1..98}; do tsv "r$i|running|n$i:0"; done; } >leases.tsv
	solve 0 '--restart 20' preemptible r{1..98}'|1|9000|yes' 'new|1|9500|no' >plan.tsv
	columns job pool r0 <plan.tsv | sort | diff - <({ echo 'new|t99|1'; seq 98 | sed 's/.*/r&|t&|1/'; } | sort)
}

@test "the matrix shows coming maintenance" {
	tsv 'node|gpus' 'n1|1' 'n2|1' >cluster.tsv
	tsv 'reservation|place|start|end' 'upgrade|n2|10200|10400' >reservations.tsv
	tsv 'job|state|place' 'a|running|n1:0' 'b|running|n2:0' >leases.tsv
	solve 0 '--reservations reservations.tsv' '' 'a|1|900' 'b|1|9000' | columns r0 r1 r2 r3 r4 |
		awk -F '|' '{ for (t = 1; t <= NF; t++) used[t] += $t } END { for (t = 1; t <= 5; t++) print used[t] }' |
		same 2 2 1 1 2
}

@test "a node that is reserved for an absent user is like one reserved for nobody" {
	sw-gen --count 60 --seed 7 >trace.tsv
	for user in '' absent; do
		tsv 'reservation|place|start|end|users' "r|node5|0|9999999|$user" >reservations.tsv
		sw-sim --gpus 20 --reservations reservations.tsv trace.tsv | columns job finish starts >"run$user"
	done
	diff run runabsent
}

@test "an exclusive job that waits for a protected run leaves the idle GPUs to others" {
	tsv 'job|state|place|since|served_s|starts' 'heavy|running|n:0|9800|2400|2' >leases.tsv
	tsv 'node|gpus' 'n|4' >cluster.tsv
	solve 0 '' 'restart_s|exclusive' 'heavy|1|60000|600|' 'alone|2|600|20|yes' s{1,2,3}'|1|1800|20|' |
		sw-place --cluster cluster.tsv --leases leases.tsv | columns job place |
		same 'alone|' 'heavy|n:0' 's1|n:1' 's2|n:2' 's3|n:3'
}

@test "an overdue exclusive job gets its node, though the jobs on it are worth more together" {
	tsv 'job|state|place' 's'{0'|running|n:0',1'|running|n:1',2'|running|n:2',3'|running|n:3'} >leases.tsv
	set -- 'preemptible|exclusive|age_s|overdue' s{0,1,2,3}'|1|1800|yes||0|0'
	solve 4 '' "$@" 'alone|1|600|no|yes|1000|0.99' | running | same s0 s1 s2 s3
	solve 4 '' "$@" 'alone|1|600|no|yes|1000|1.01' | running | same alone
}

@test "the node that is kept is the one that comes free by the booked round" {
	tsv 'node|gpus|type' 'n1|3|a' 'n2|3|a' 'other|1|b' >cluster.tsv
	tsv 'job|state|place' 'long|running|n1:0' 'x|running|n2:0' 'y|running|n2:1' >leases.tsv
	# Two jobs leave n2 after 3,000 s, so `next` may only go to n1, where one job is in the way.
	for preemptible in no yes; do
		solve 0 '' 'preemptible|max_nodes|types|weight' 'long|1|90000|no||a|1' {x,y}'|1|3000|no||a|1' \
			"gang|3|100|$preemptible|1||1" 'next|1|9000|no||a|1' |
			sw-place --cluster cluster.tsv --leases leases.tsv | columns job booked_round pool place >placed
		has -x 'gang|30|a|' placed
		has -x 'next||a|n1:1' placed
	done
}

@test "among guesses, the node with the fewest jobs stays the one that is kept" {
	tsv 'node|gpus' 'n1|3' 'n2|3' >cluster.tsv
	tsv 'job|state|place' 'old|running|n1:0' 'x|running|n2:0' 'y|running|n2:1' >leases.tsv
	# A guess grows as its job runs, so a node that has drained for long seems the last to be free.
	solve 0 '' 'preemptible|max_nodes|basis|overdue|age_s' 'old|1|90000|no||width|0|0' \
		{x,y}'|1|3000|no||width|0|0' 'gang|3|100|no|1||2|9000' 'next|1|9000|no||width|0|0' |
		sw-place --cluster cluster.tsv --leases leases.tsv | columns job place | has -x 'next|n2:2'
}

@test "no job moves to the type for which an overdue job waits" {
	tsv 'node|gpus|type|speed' 'f|2|fast|4' 's|1|slow|1' >cluster.tsv
	tsv 'job|state|place' 'stays|running|f:0' 'moves|running|s:0' >leases.tsv
	set -- 'preemptible|overdue|age_s' 'stays|1|4000|no|0|0' 'moves|1|9000|yes|0|0'
	solve 0 '' "$@" 'gang|2|100|no|0.9|9000' | columns job pool | has -x 'moves|fast'
	solve 0 '' "$@" 'gang|2|100|no|1.1|9000' | columns job pool r0 | has -x 'moves|slow|1'
}

@test "a time limit is no shorter on fast GPUs" {
	tsv 'node|gpus|type|speed' 'n|2|fast|2' >cluster.tsv
	tsv 'job|state|place' 'runs|running|n:0' >leases.tsv
	# The gang books 1,000 s from now. The other job may run to its limit.
	set -- 'preemptible|basis|limit_s|remaining_hi_s|overdue|age_s' 'runs|1|2000|no||||0|0' 'gang|2|100|no||||2|9000'
	solve 0 '' "$@" 'x|1|800|no|width|900|900|0|0' | running | same runs x
	solve 0 '' "$@" 'x|1|800|no|width|1100|1100|0|0' | running | same runs
}

@test "a gang with max_nodes books a node, and only a job that ends in time starts there" {
	tsv 'node|gpus' 'n1|2' 'n2|2' >cluster.tsv
	tsv 'job|state|place' 'x|running|n1:0' 'y|running|n2:0' >leases.tsv
	set -- 'x|1|500|no||1' 'y|1|9000|no||1' 'gang|2|100|no|1|1' 'a|1|3000|no||1'
	solve 0 '' 'preemptible|max_nodes|weight' "$@" 'b|1|500|no||1' |
		sw-place --cluster cluster.tsv --leases leases.tsv | columns job booked_round place |
		matching -v '^[xy]' >placed
	has -x 'gang|5|' placed
	has -x 'b||n1:1' placed
	has -x 'a||n2:1' placed
}

# stream LOAD DAYS: a gang of an hour and of all 8 GPUs, among jobs of one GPU and 2 to 12 hours.
stream() {
	awk -v rate="$1" -v days="$2" 'BEGIN { OFS = "\t"; gap = 25200 / 8 / rate
		print "job", "submit", "gpus", "profile", "regimes", "preemptible", "account"
		print "gang", 43200, 8, "1:3600", "1:1", "no", "debtor"
		for (i = 0; i * gap < days * 86400; i++)
			print "s" i, int(i * gap), 1, "1:" 7200 + i * 7919 % 36000, "1:1", "no", "other" }'
}

@test "a gang as wide as the cluster starts within 4 targets and three runs, at any load" {
	for row in '0.9 86400' '1.5 86400' '1.5 21600'; do
		read -r load target <<<"$row"
		stream "$load" 12 | sw-sim --gpus 8 --clock events --round 600 --wait-target "$target" >run.tsv
		holds "$(columns job wait_s <run.tsv | sed -n 's/^gang|//p') <= 4 * $target + 3 * 43200"
	done
}

@test "so does one that leaves GPUs spare, among jobs whose lengths cannot be guessed" {
	# One job in ten takes 12 hours, and the others 10 minutes. They keep 32 GPUs 95% busy.
	awk 'BEGIN { OFS = "\t"; print "job", "submit", "gpus", "profile", "regimes", "preemptible"
		print "gang", 43200, 28, "1:3600", "1:1", "no"
		for (i = x = 1; i < 3000; i++) { x = x * 16807 % 2147483647
			print "s" i, i * 320, 2, "1:" (x % 10 ? 600 : 43200), "1:1", "no" } }' |
		sw-sim --gpus 32 --clock events --round 600 --wait-target 21600 >run.tsv
	holds "$(columns job wait_s <run.tsv | sed -n 's/^gang|//p') <= 4 * 21600 + 3 * 43200"
}

@test "in an account that is far over its share, it is overdue within 8 times that" {
	tsv 'account|shares' 'debtor|1e-9' 'other|1' >accounts.tsv
	stream 0.9 20 | sw-sim --gpus 8 --clock events --round 600 --wait-target 21600 --accounts accounts.tsv >run.tsv
	wait_s=$(columns job wait_s <run.tsv | sed -n 's/^gang|//p')
	holds "$wait_s >= 8 * 21600 && $wait_s <= 8 * 4 * 21600 + 43200"
}

@test "one notebook that declares nothing does not change a declared gang's wait" {
	for epochs in 1 ''; do
		stream 1.1 6 | awk -v epochs="$epochs" '{ print $0 "\t" (NR == 1 ? "epochs" : 1) }
			END { print "notebook\t0\t1\t1:3000000\t1:1\tno\tother\t" epochs }' |
			sw-sim --gpus 9 --clock events --round 600 | columns job wait_s | sed -n 's/^gang|//p' >"wait$epochs"
	done
	near "$(cat wait)" "$(cat wait1)" 0.1
}

@test "a job as wide as the cluster waits at most two hours in a stream of small ones" {
	awk 'BEGIN { OFS = "\t"; print "job", "submit", "gpus", "profile", "regimes", "preemptible", "limit_s"
		print "wide", 3000, 16, "1:3600", "1:1", "no", 7200
		for (i = 0; i < 400; i++) print "s" i, i * 150, 1, "1:" 600 + i * 977 % 2400, "1:1", "no", 3600 }' >trace.tsv
	holds "$(sw-sim --gpus 16 trace.tsv | columns job wait_s | sed -n 's/^wide|//p') <= 7200"
}

@test "shares hold when every job is overdue" {
	tsv 'account|parent|shares' 'big|root|7' 'small|root|1' >accounts.tsv
	awk 'BEGIN { OFS = "\t"; print "job", "submit", "gpus", "account", "profile", "regimes", "preemptible"
		for (i = 0; i < 900; i++) print "j" i, i < 300 ? 0 : (i - 300) * 1500, 1, i < 300 ? "small" : "big",
		    "1:" 9000 + i * 977 % 6000, "1:1", "no" }' >trace.tsv
	sw-sim --gpus 8 --round 600 --accounts accounts.tsv trace.tsv >run.tsv
	# Between days 4 and 10 both have work waiting, and small's has waited over three days.
	near "$(columns account start finish <run.tsv | awk -F '|' '$2 > 4 * 86400 && $2 < 10 * 86400 {
		all += $3 - $2; small += ($1 == "small") * ($3 - $2) } END { print small / all }')" 0.125 0.15
}

@test "an account of wide jobs gets its share beside forty users of small ones" {
	tsv account a b >accounts.tsv
	for width in 16 32; do
		awk -v width=$width 'BEGIN { OFS = "\t"; print "job", "submit", "gpus", "user", "account", "profile", "regimes", "preemptible"
			for (i = 0; i < 60; i++) print "a" i, 0, width, "a", "a", "1:" 7000 + i * 977 % 14000, "1:1", "no"
			for (i = 0; i < 800; i++) print "b" i, 0, 1, "b" i % 40, "b", "1:" 3000 + i * 977 % 20000, "1:1", "no" }' >trace.tsv
		sw-sim --gpus 32 --round 600 --accounts accounts.tsv trace.tsv >run.tsv
		# Both have work waiting throughout the first five days.
		near "$(columns account gpus start finish <run.tsv | awk -F '|' '$3 < 5 * 86400 {
			held[$1] += $2 * ($4 - $3) } END { print held["a"] / held["b"] }')" 1 0.15
	done
}

@test "an account of gangs that is owed time gets more GPUs than one gang has" {
	tsv 'account|shares' 'a|3' 'b|1' >accounts.tsv
	awk 'BEGIN { OFS = "\t"; print "job", "submit", "gpus", "account", "profile", "regimes", "preemptible"
		for (i = 0; i < 70; i++) print "a" i, 0, 16, "a", "1:" 7000 + i * 977 % 14000, "1:1", "no"
		for (i = 0; i < 600; i++) print "b" i, 0, 1, "b", "1:" 3000 + i * 977 % 20000, "1:1", "no" }' >trace.tsv
	near "$(sw-sim --gpus 32 --round 600 --accounts accounts.tsv trace.tsv | columns account gpus start finish |
		awk -F '|' '$3 < 5 * 86400 { held[$1] += $2 * ($4 - $3) } END { print held["a"] / held["b"] }')" 3 0.15
}
