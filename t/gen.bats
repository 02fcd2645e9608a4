#!/usr/bin/env bats
# sw-gen. Its fleets are in fleet.bats.

load helper

# share PATTERN: the fraction of the lines of standard input that match it.
share() {
	awk -v pattern="^($1)\$" '{ n += $0 ~ pattern } END { print n / NR }'
}

@test "a seed gives one trace, and the arrivals change nothing else" {
	sw-gen --count 50 --seed 3 >a.tsv
	sw-gen --count 50 --seed 3 | cmp - a.tsv
	sw-gen --count 50 --seed 4 >b.tsv
	run -1 cmp -s a.tsv b.tsv
	diff <(cut -f 1,3- a.tsv) <(sw-gen --count 50 --seed 3 --rate 5 | cut -f 1,3-)
}

@test "widths, durations and gaps follow the paper's generator" {
	grep -v ^Recommendation "$ROOT/examples/catalogs/shockwave.tsv" >catalog.tsv
	sw-gen --catalog catalog.tsv --count 40000 --rate 60 >trace.tsv
	for want in 1:0.6 2:0.3 4:0.09; do
		near "$(columns gpus <trace.tsv | share "${want%:*}")" "${want#*:}" 0.05
	done
	# The first fifth of the range from 0.2 to 5 h ends at 4,176 s, and has 72% of the jobs.
	near "$(columns epochs profile <trace.tsv | awk -F '[|:,]' '{ print ($1 * $3 <= 4176) }' | share 1)" 0.72 0.02
	near "$(columns submit <trace.tsv | tail -n 1)" '40000 * 60' 0.02
}

@test "the mix of modes can be set, and a short Accordion job is static" {
	sw-gen --count 5000 --static 3 --gns 1 | columns mode >modes
	near "$(share static <modes)" 0.75 0.03
	near "$(share gns <modes)" 0.25 0.1
	sw-gen --count 100 --accordion 1 --sizes 900:1 | columns mode | sort -u | same static
}

@test "regimes follow the catalog's row" {
	header='model|sizes|min_s|profile|accordion|gns|warmup|critical|doublings'
	tsv "$header" 'm|2000:1|2000|8:20,16:15,32:10|1||0.3|61:10|' >catalog.tsv
	sw-gen --catalog catalog.tsv --count 1 | columns epochs profile regimes |
		same '100|8:20,32:10|8:31,32:29,8:10,32:30'
	tsv "$header" 'm|2000:1|2000|8:20,16:15,32:10|1||0.3||' >catalog.tsv
	sw-gen --catalog catalog.tsv --count 1 | columns regimes | same '8:31,32:69'
	tsv "$header" 'm|2000:1|2000|8:20,16:15,32:10||1|||1:11,1:41' >catalog.tsv
	sw-gen --catalog catalog.tsv --count 1 | columns regimes | same '8:11,16:30,32:59'
}

@test "a target load is the work over what the cluster does meanwhile" {
	sw-gen --count 300 --static 1 --utilization 0.8 --gpus 10 | columns submit gpus epochs profile |
		awk -F '[|:]' '{ work += $2 * $3 * $5; last = $1 } END { print work / last / 10 }' >offered
	near "$(cat offered)" 0.8 0.001
}

@test "a target contention is met under equal sharing, or refused" {
	sw-gen --count 200 --gangs 1:1 --contention 2 --gpus 16 | sw-sim --gpus 16 --policy gavel --restart 0 |
		sw-report | columns avg_jct_s makespan_s | tr '|' / >quotient
	near "200 * $(cat quotient) / 16" 2 0.05
	refuses "--contention: 5 jobs on 16 GPUs reach only" sw-gen --count 5 --contention 2 --gpus 16
}

@test "a bad catalog is refused with its line" {
	tsv 'model|sizes' 'a|100:1' 'b|200:1,100:1' >catalog.tsv
	refuses "catalog.tsv:3: sizes: the durations must rise" sw-gen --catalog catalog.tsv
	tsv 'model|sizes|pod_gpus|min_pods|max_pods' 'a|100:1|8|4|2' >catalog.tsv
	refuses "catalog.tsv:2: max_pods: 2 is below" sw-gen --catalog catalog.tsv
}
