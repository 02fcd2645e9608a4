#!/usr/bin/env bats
# sw-report --usage.

load helper
load compat/stored

# 2026-01-01 00:00 UTC is 1767225600. Ann's 2 GPUs run from 23:00 to 02:00 across that midnight.
archive() {
	sw-init --local --gpus 8 box >/dev/null
	tsv 'account|user|parent|shares' 'science|||3' 'ml||science|1' 'bio||science|parent' 'arts|||1' \
		'idle|||50' 'ml|ann||1' 'ml|bob||3' 'bio|cy||2' 'arts|bob||1' >box/accounts.tsv
	sw-round --now 1767300000 box >/dev/null
	tsv 'job|user|account|gpus|submit|held_s|start|finish|run_s' \
		'a|ann||2|1767221900|0|1767222000|1767232800|10800' \
		'b|bob|ml|1|1767225600|0|1767225900|1767229500|3600' \
		'c|cy|bio|4|1767225600|0|1767225600|1767229200|900' \
		'd|bob|arts|2|1767240000|50|1767240050|1767243650|3600' >box/archive.tsv
}

@test "GPU-hours, waits and shares are rolled up the tree" {
	archive
	# bio inherits, so cy's 2 shares compete with ml's 1 for science's 3/4.
	sw-report --usage box --by account |
		columns account parent gpu_hours jobs avg_wait_s share_deserved share_received |
		same 'root||10|4|775|1|1' 'arts|root|2|1|0|0.25|0.2' 'science|root|8|3|1033.333|0.75|0.8' \
			'bio|science|1|1|2700|0.5|0.1' 'ml|science|7|2|200|0.25|0.7'
	sw-report --usage box | columns user gpu_hours jobs p95_wait_s share_deserved share_received |
		same 'ann|6|1|100|0.0625|0.6' 'bob|3|2|300|0.4375|0.3' 'cy|1|1|2700|0.5|0.1'
}

@test "a period counts only the GPU time within it, and only those who had jobs in it" {
	archive
	sw-report --usage box --to 2026-01-01 | columns user gpu_hours share_deserved | same 'ann|2|1'
	sw-report --usage box --from 2026-01-01 --to '2026-01-01 00:30' | columns user gpu_hours |
		same 'ann|1' 'bob|0.416667' 'cy|0.5'
	sw-report --usage box --from 2026-01-01T02:00 --by account | columns account gpu_hours |
		same 'root|2' 'arts|2'
	sw-report --usage box --from 2027-01-01 | columns user | same
}

stored_usage() {
	sw-report --usage slurm | columns user jobs share_deserved | same 'alice|3|1'
	sw-report --usage local --by account | columns account jobs | has -x 'root|6'
}

@test "a release's folders are reported, on one machine and on Slurm, with their unfinished jobs" {
	each_release stored_usage
}

@test "a folder without rounds has no usage, and a bad request is refused" {
	sw-init --local --gpus 1 box >/dev/null
	sw-report --usage box | columns user | same
	refuses nowhere sw-report --usage nowhere
	run -2 sw-report --usage box --by model
	run -2 sw-report --usage box --from 2026-02-01 --to 2026-01-01
	run -2 sw-report --history box --from 2026-02-01
}
