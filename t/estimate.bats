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
