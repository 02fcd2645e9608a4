#!/usr/bin/env bats
# Seeded random fleets, judged by constraints.awk.

load helper

# random_fleet SEED: cluster.tsv and trace.tsv, with every kind of constraint, some impossible.
random_fleet() {
	awk -v seed="$1" 'function draw(n) { seed = seed * 48271 % 2147483647; return int(seed / 7) % n }
	function one(words,    word) { word = 1 + draw(split(words, list, " ")); word = list[word]
		return word == "-" ? "" : word }
	BEGIN {
		OFS = "\t"; draw(1); draw(1)
		print "node\tgpus\ttype\tspeed\tzone\track\tcpus\tmem_gib\tstate\tfeatures" >"cluster.tsv"
		for (n = 12 + draw(20); n > 0; n--) {
			type = one("a a b")
			print "n" n, one("0 2 4 8 8"), type, type == "a" ? 1 : 2.5, "z" draw(3), "r" draw(2),
			    one("16 32 64 -"), one("64 256 -"), one("up up up up up up drain down"),
			    one("- ib ib,ssd ssd") >"cluster.tsv"
		}
		print "job\tsubmit\tprofile\tregimes\tpreemptible\tgroup\tgpus\tpod_gpus\tcpus\tmem_gib\ttypes" \
		    "\tpriority_class\tsame_rack\tspread\tmax_skew\tspread_rule\tmin_nodes\tmax_nodes" \
		    "\texclusive\tfeatures" >"trace.tsv"
		for (g = 1; g <= 45; g++) {
			pod = one("0 0 1 1 2 4 8"); pods = draw(2) ? 1 : 1 + draw(4); rows = draw(2) ? 1 : 2 + draw(8)
			spread = rows > 1 ? one("- zone zone rack node") : ""
			ask = pod * pods OFS (pod > 0 && draw(4) ? pod : "") OFS one("- 0.1 2.2 8") * pods OFS \
			    one("- 0.375 16 32") * pods OFS one("- - - a b a,b") OFS one("0 0 100") OFS \
			    one("no no yes") OFS spread OFS (spread ? one("- 1 2") OFS one("- hard soft") : OFS)
			least = pod > 0 && pods > 1 && spread != "node" ? one("- - 2") : ""
			ask = ask OFS least OFS one(least ? "- 2 3" : "- - - 1 2") OFS one("- - - - - - - yes") OFS \
			    one("- - - - ib ib|ssd ib,ssd")
			for (r = 1; r <= rows; r++)
				print "j" g "." r, draw(3000), "1:" 100 + draw(2500), "1:1", one("yes yes no"),
				    (rows > 1 ? "g" g : ""), ask >"trace.tsv"
		}
	}'
}

# obeys JOBS SCHEDULE: no violation, in a schedule that had something to check.
obeys() {
	run -0 awk -f "$ROOT/t/constraints.awk" cluster.tsv "$@"
	[[ $output == [1-9]*" places, "*" 0 violations" ]]
}

@test "the check itself sees each kind of violation" {
	tsv 'node|gpus|zone|rack|cpus|mem_gib|type' 'n1|2|z1|r1|4|8|a' 'n2|2|z2|r2|4|8|b' >cluster.tsv
	tsv 'job|gpus|cpus|mem_gib|pod_gpus|same_rack|group|spread|types' 'a|2|||2|yes|||' \
		'b|1|5|9|||||b' 'c|0|||||g|zone|' 'd|0|||||g|zone|' >jobs.tsv
	tsv 'round|job|place' '0|a|n1:0,n2:0' '0|b|n1:0' '0|c|n2' '0|d|n2' >schedule.tsv
	run -1 awk -f "$ROOT/t/constraints.awk" cluster.tsv jobs.tsv schedule.tsv
	for what in 'n1:0 is not free' 'a has a split pod' 'a spans racks' 'a is on a wrong type' \
		'b is on a wrong type' 'n1 lacks CPUs' 'n1 lacks memory' 'c breaks the spread'; do
		[[ $output == *"$what"* ]]
	done
	tsv 'job|gpus|min_nodes|max_nodes|exclusive|features' 'a|2||1|yes|' 'b|1|2|||ib' >jobs.tsv
	tsv 'round|job|place' '0|a|n1:0,n2:0' '0|b|n1:1' >schedule.tsv
	run -1 awk -f "$ROOT/t/constraints.awk" cluster.tsv jobs.tsv schedule.tsv
	for what in 'a is on too many' 'b is on too few' 'a shares n1' 'b lacks a feature'; do
		[[ $output == *"$what"* ]]
	done
}

@test "random fleets, planned once, break no constraint, and each request that is refused says why" {
	for seed in $(seq 40); do
		random_fleet "$seed"
		cp trace.tsv jobs.tsv
		sw-plan --now 3000 --keep out . >/dev/null
		obeys jobs.tsv out/place.tsv
		columns gpus r0 place reason <out/place.tsv | matching -E '^(0\|.|[0-9]+\|1)\|\|$' | same
	done
}

@test "random fleets, simulated to the end, break no constraint, and every job that fits finishes" {
	local policies=(shockwave shockwave paper gavel fifo slurm srpt themis)

	for seed in $(seq 24); do
		random_fleet "$seed"
		cp trace.tsv jobs.tsv
		sw-sim --cluster cluster.tsv --policy "${policies[seed % 8]}" --schedule schedule.tsv \
			--unused allow --solver price trace.tsv >run.tsv 2>/dev/null
		obeys trace.tsv schedule.tsv
		sw-plan --now 3000 --keep out . >/dev/null
		diff <(columns job status <out/place.tsv | sed -n 's/|unfit$//p') \
			<(columns job finish <run.tsv | sed -n 's/|$//p')
	done
}

@test "a BigFleet trace on its own cluster breaks no constraint, planned once or simulated" {
	for seed in 1 2 3; do
		sw-gen --catalog bigfleet --count 700 --seed $seed --rate 400 --bursts 0.1 \
			--write-cluster cluster.tsv >jobs.tsv
		sw-plan --keep out . >/dev/null
		obeys jobs.tsv out/place.tsv
		sw-sim --cluster cluster.tsv --round 600 --schedule schedule.tsv jobs.tsv >run.tsv
		obeys jobs.tsv schedule.tsv
		sw-report run.tsv | columns jobs unfinished | same '700|0'
	done
}

@test "a fleet's plan does not depend on the order of rows, and fed back it changes nothing" {
	for seed in $(seq 10); do
		random_fleet "$seed"
		cp trace.tsv jobs.tsv
		rm -f leases.tsv
		sw-plan --now 3000 --next next.tsv . >first.tsv
		for table in jobs cluster; do
			{ head -n 1 $table.tsv; tail -n +2 $table.tsv | sort -r; } >shuffled
			mv shuffled $table.tsv
		done
		sw-plan --now 3000 . | diff first.tsv -
		mv next.tsv leases.tsv
		sw-plan --now 3000 . | matching lapse | same
	done
}

@test "sw-plan on a fleet's recorded round decides what the simulator decided" {
	for seed in $(seq 10); do
		random_fleet "$seed"
		rm -rf round
		sw-sim --cluster cluster.tsv --record round --at 20 --schedule schedule.tsv trace.tsv &>/dev/null
		sw-plan --keep out round >/dev/null
		diff <(columns job place <out/place.tsv | grep -v '|$') \
			<(columns round job place <schedule.tsv | sed -n 's/^20|//p')
	done
}
