#!/usr/bin/env bats
# Jobs never displace each other for long, however dear a restart is.

load helper

last_finish() {
	columns finish | sort -g | tail -n 1
}

@test "two users with equal shares end within 3% of the time without a tree" {
	tsv account root >root.tsv
	tsv 'job|submit|gpus|user|profile|regimes|epochs' 'a|0|4|u1|1:60|1:1440|1440' \
		'b|0|4|u2|1:60|1:1440|1440' >two.tsv
	for restart in 20 120 240 1800; do
		holds "$(sw-sim --gpus 4 --restart $restart --accounts root.tsv two.tsv | last_finish) <= \
			1.03 * (172800 + 2 * $restart)"
	done
}

@test "four jobs that declare nothing end within 10% of first come, first served" {
	tsv 'job|submit|gpus|profile|regimes' {a,b,c,d}'|0|4|1:20000|1:1' >four.tsv
	for restart in 600 1800; do
		holds "$(sw-sim --gpus 4 --restart $restart four.tsv | last_finish) <= 1.1 * 4 * (20000 + $restart)"
	done
}

@test "a small job of a higher class stops one small job, and not a gang" {
	tsv 'node|gpus' 'n1|8' 'n2|8' >cluster.tsv
	tsv 'job|submit|gpus|limit_s|priority_class' 'big|0|8|50000|0' 'hi|900|1|5000|1' s{0..7}'|0|1|40000|0' >jobs.tsv
	{
		tsv 'job|state|place|since' "big|running|$(seq -s , -f n1:%g 0 7)|0"
		for i in {0..7}; do tsv "s$i|running|n2:$i|0"; done
	} >leases.tsv
	sw-plan --now 1000 . | matching -v extend | columns job action place | same 's7|lapse|n2:7' 'hi|create|n2:7'
}

# trace SEED RESTART: twelve jobs of three users, each from 50 to 400 restart times long.
trace() {
	awk -v seed="$1" -v restart="$2" 'function draw(n) { seed = seed * 48271 % 2147483647; return seed % n }
	BEGIN {
		OFS = "\t"; print "job", "submit", "gpus", "user", "account", "epochs", "profile", "regimes"
		for (j = 1; j <= 12; j++) {
			epochs = 10 * 2 ^ draw(4); user = "u" draw(3)
			print "j" j, draw(300) * restart, 2 ^ draw(4), user, user, epochs, "1:" 5 * restart, "1:" epochs
		}
	}'
}

@test "at any restart cost, with a tree or not, declared or not, all jobs end and 5% is the most waste" {
	tsv 'account|shares' 'u0|3' 'u1|1' 'u2|1' >accounts.tsv
	for seed in 1 2 3; do
		for restart in 5 60 300 1800; do
			trace $((seed * 7919 + restart)) $restart >trace.tsv
			for options in {,'--accounts accounts.tsv'}' --declared-share '{0,0.5,1}; do
				echo "seed $seed, restart $restart, $options"
				# shellcheck disable=SC2086 # several words
				sw-sim --gpus 8 --restart $restart $options trace.tsv | columns finish starts alone_s |
					awk -F '|' -v r=$restart '$1 == "" || ($2 - 1) * r > 0.05 * ($3 + $2 * r)' | same
			done
		done
	done
}

@test "a job takes the GPUs that a gang was tried on but not given" {
	tsv 'node|gpus' 'n|8' >cluster.tsv
	tsv 'job|state|place|since' 'small|running|n:0,n:1|0' >leases.tsv
	# The gangs outrank the running job, but not by enough to pay for stopping it.
	tsv 'job|submit|gpus|limit_s' 'small|9000|2|30000' 'gang|9000|8|12000' 'twin|9000|8|12100' \
		'six|9000|6|90000' >jobs.tsv
	sw-plan --now 9000 --restart 1800 . | columns job action | same 'small|extend' 'six|create'
}

@test "under the paper's objective, jobs do not swap two types for ever" {
	tsv 'node|gpus|type|speed' 'n0|8|a|1' 'n1|8|b|2' >cluster.tsv
	tsv 'job|submit|gpus|profile|regimes|epochs' 'p|0|4|32:900|32:10|10' 'q|1600|6|32:900|32:10|10' >trace.tsv
	timeout 60 sw-sim --cluster cluster.tsv --restart 300 --policy paper trace.tsv | columns finish | matching -x '' | same
}
