#!/usr/bin/env bats
# Seeded random workloads that mix the planner's features, and what must hold of every one.

load helper

# mixture SEED: trace.tsv and the side tables, in each of which a feature is on or off by chance.
# Sets `sim` to the command that runs them.
mixture() {
	rm -f accounts.tsv reservations.tsv
	awk -v seed="$1" 'function draw(n) { seed = seed * 48271 % 2147483647; return int(seed / 7) % n }
	function some(feature) { return on[feature] && draw(3) < on[feature] }
	BEGIN {
		OFS = "\t"; draw(1); draw(1)
		n = split("guess pinned restart accounts elastic types cpus after reserved shapes classes", name, " ")
		for (i = 1; i <= n; i++) on[name[i]] = draw(5) < 2 ? 1 + draw(3) : 0
		print "node", "gpus", "type", "speed", "cpus" >"cluster.tsv"
		for (i = 0; i < 3; i++) {
			fast = on["types"] && i == 1
			print "n" i, 4, fast ? "fast" : "slow", 1 + fast, 32 >"cluster.tsv"
		}
		if (on["accounts"]) print "account\na0\na1\na2" >"accounts.tsv"
		if (on["reserved"])
			print "reservation\tplace\tstart\tend\tusers\nr\tn0\t3000\t9000\t" (draw(2) ? "u0" : "") >"reservations.tsv"
		print "job\tsubmit\tgpus\tprofile\tregimes\tepochs\tpreemptible\trestart_s\taccount\tuser\tscaling" \
		    "\tcpus\tafter\tmax_nodes\texclusive\tpriority_class" >"trace.tsv"
		for (i = 0; i < 24; i++) {
			gpus = 2 ^ draw(3); owner = draw(3); shaped = some("shapes")
			print "j" i, i * 300 + draw(300), gpus, "1:" 30 + draw(500), "1:10", some("guess") ? "" : 10,
			    some("pinned") ? "no" : "yes", some("restart") ? 300 : 20, "a" owner, "u" owner,
			    some("elastic") && gpus < 4 ? gpus ":1," 2 * gpus ":1.7" : "", some("cpus") ? gpus * 8 : "",
			    i && some("after") && !draw(3) ? "j" draw(i) : "", shaped ? 1 : "",
			    shaped && !draw(5) ? "yes" : "", some("classes") ? draw(2) : "" >"trace.tsv"
		}
	}'
	sim=(sw-sim --cluster cluster.tsv)
	[ ! -e accounts.tsv ] || sim+=(--accounts accounts.tsv)
	[ ! -e reservations.tsv ] || sim+=(--reservations reservations.tsv)
}

@test "every job ends, no GPU is given twice, and a job that may not be preempted starts once" {
	for seed in $(seq 20); do
		mixture "$seed"
		"${sim[@]}" --schedule schedule.tsv trace.tsv >run.tsv
		columns finish <run.tsv | grep -c . | same 24
		columns round place <schedule.tsv |
			awk -F '[|,]' '{ for (i = 2; i <= NF; i++) if (seen[$1, $i]++) print }' | same
		join -t '|' <(columns job preemptible <trace.tsv | sort -t '|' -k 1,1) \
			<(columns job starts <run.tsv | sort -t '|' -k 1,1) | matching '|no|' | matching -v '|1$' | same
	done
}

@test "the simulator, sw-plan and the piped stages decide alike, in any order of rows" {
	for seed in $(seq 21 32); do
		mixture "$seed"
		rm -rf rec
		"${sim[@]}" --schedule schedule.tsv --record rec --at 40 trace.tsv >run.tsv
		sw-plan rec >actions.tsv
		diff <(columns round job place <schedule.tsv | sed -n 's/^40|//p' | sort) \
			<(columns action job place <actions.tsv | sed -n 's/^\(create\|extend\)|//p' | sort)
		sw-predict --snapshot rec | sw-estimate --snapshot rec |
			if [ -e accounts.tsv ]; then sw-budget --snapshot rec; else cat; fi |
			sw-solve --snapshot rec | sw-place --snapshot rec | sw-lease --snapshot rec | diff actions.tsv -
		{ sed -n 1p trace.tsv; sed 1d trace.tsv | sort -r; } | "${sim[@]}" | diff run.tsv -
	done
}

@test "neither preemption nor a tiny job of another kind lengthens the mean completion by a third" {
	for seed in $(seq 41 52); do
		mixture "$seed"
		# A higher class stops others whatever that does to the mean, so classes are left out here.
		cut -f 1-15 trace.tsv >equal.tsv
		base=$("${sim[@]}" equal.tsv | sw-report | columns avg_jct_s)
		holds "$("${sim[@]}" --preemptible-share 1 equal.tsv | sw-report | columns avg_jct_s) < 1.33 * $base"
		base=$("${sim[@]}" trace.tsv | sw-report | columns avg_jct_s)
		tsv 'tiny|0|1|1:1|1:10||no|20|a0|u0|1,2|||||' >>trace.tsv
		holds "$("${sim[@]}" trace.tsv | sw-report | columns avg_jct_s) < 1.33 * $base"
	done
}
