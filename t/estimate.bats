#!/usr/bin/env bats
# sw-estimate.

load helper

estimate() {
	[ -e cluster.tsv ] || tsv 'node|gpus' 'n1|2' >cluster.tsv
	sw-estimate --cluster cluster.tsv --now 1000 "$@"
}

@test "rho, contention and H follow their formulas" {
	# Two jobs for 500 s and then four, on 2 GPUs. H = (2 x 300 + 100 + 400 + 200) / 2.
	tsv 'job|submit|gpus|attained_s|remaining_s' 'a|0|2|200|300' 'b|0|1|900|100' 'c|500|1|0|400' \
		'd|500|1|50|200' | estimate | columns status age_s contention rho h_s |
		same 'active|1000|1.5|1.933333333|650' 'active|1000|1.5|0.766666667|650' \
			'active|500|2|1.625|650' 'active|500|2|1.8|650'
}

@test "H is the longest job when that is longer, and contention is at least 1" {
	tsv 'job|submit|gpus|attained_s|remaining_s' 'a|0|1|0|800' | estimate |
		columns contention rho h_s | same '1|2.25|800'
}

@test "a job submitted just now has the present contention" {
	tsv 'job|submit|gpus|attained_s|remaining_s' 'a|0|1|0|1' 'b|0|1|0|1' 'c|1000|1|0|1' | estimate |
		columns contention rho | tail -n 1 | same '1.5|1'
}

@test "finished jobs count while they lived; held, future and unfit ones never" {
	tsv 'job|submit|finish|held|gpus|attained_s|remaining_s' 'a|0|||1|0|100' 'b|0|||1|0|100' \
		'done|0|500||1|500|0' 'held|0||yes|1|50|9000' 'wide|0|||3|0|9000' 'soon|2000|||1|0|9000' |
		estimate >out
	columns job status <out | same 'a|active' 'b|active' 'done|finished' 'held|held' 'wide|unfit' 'soon|future'
	columns contention h_s <out | sed -n 1,1p | same '1.25|100'
	columns reason <out | grep . | same 'never fits: needs 3 GPUs, and the cluster has 2'
}

@test "being held earns nothing, now or after the release" {
	tsv 'job|submit|held|held_s|gpus|attained_s|remaining_s' 'a|0|yes||1|0|100' 'b|0||900|1|0|100' |
		estimate | columns age_s rho | same '0|1' '100|2'
}

@test "nodes that are not up, and mixed types, make a job unfit for now or for ever" {
	tsv 'node|gpus|type|state' 'n1|2|a|up' 'n2|2|a|down' 'n3|2|b|up' >cluster.tsv
	tsv 'job|submit|gpus|attained_s|remaining_s' 'a|0|3|0|1' 'b|0|5|0|1' | estimate | columns reason |
		same 'not yet: needs 3 GPUs of one type, and only 2 are up' \
			'never fits: needs 5 GPUs of one type, and the cluster has 4'
}

@test "a load table stands in for archived jobs" {
	# Two archived jobs lived from 0 to 1000.
	tsv 'time|job_s' '0|2000' '1000|0' >load.tsv
	tsv 'job|submit|gpus|attained_s|remaining_s' 'a|0|1|0|1' 'b|500|1|0|1' | estimate --load load.tsv |
		columns contention | same 1.75 2
}

@test "the time is required" {
	run -2 sw-estimate --cluster cluster.tsv
	[[ $output == *"--now is required"* ]]
}

# statuses ROW ...: plans these jobs on 8 GPUs, and gives each job's status and reason.
statuses() {
	tsv 'node|gpus' 'n|8' >cluster.tsv
	tsv "$@" >jobs.tsv
	sw-plan --now 100 --keep out . >/dev/null
	columns job status reason <out/place.tsv
}

@test "a job waits until those in its after column are done, and never starts if one failed" {
	statuses 'job|submit|gpus|after|outcome' 'a|0|1||' 'b|1|1||done' 'c|2|1||failed' \
		'd|3|1|b, archived|' 'e|4|1|b,a|' 'f|5|1|a,c|' | sed -n '4,$p' |
		same 'd|active|' 'e|held|not yet: it waits for a to be done' \
			'f|unfit|never starts: it needs c to be done, but that failed'
}

@test "running jobs fill a quota first, and then waiting ones by submission" {
	tsv 'job|state|place' 'last|running|n:0' >leases.tsv
	statuses 'job|submit|gpus|quotas' 'a|0|2|s:jobs=2,u:gpus=4' 'b|1|1|s:jobs=2' 'c|2|4|u:gpus=4' \
		'd|3|2|u:gpus=4' 'e|4|5|u:gpus=4' 'last|9|1|s:jobs=2' | same 'a|active|' \
		'b|held|not yet: running or earlier jobs fill the quota s:jobs=2' \
		'c|held|not yet: running or earlier jobs fill the quota u:gpus=4' 'd|active|' \
		'e|unfit|never fits: it alone is over the quota u:gpus=4' 'last|active|'
	sw-estimate --cluster cluster.tsv --leases leases.tsv --now 100 out/predict.tsv | diff - out/estimate.tsv
}

@test "a malformed quota, or a job that waits for itself, is refused with its line" {
	tsv 'node|gpus' 'n|8' >cluster.tsv
	tsv 'job|submit|gpus|quotas' 'a|0|1|sweep=4' >jobs.tsv
	refuses "jobs.tsv:2: quotas: 'sweep=4' is not like" sw-plan .
	tsv 'job|submit|gpus|after' 'a|0|1|a' >jobs.tsv
	refuses "jobs.tsv:2: after: 'a' cannot wait for itself" sw-plan .
}
