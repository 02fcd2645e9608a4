#!/usr/bin/env bats
# sw-report --history, and what the Slurm tools do where there is no Slurm.

load helper

archive() {
	sw-init --local --gpus 1 box >/dev/null
	tsv 'job|user|submit|held_s|expected_start|start|finish|run_s|starts' \
		'old|ann|50|0||60|70|10|1' \
		'a|ann|100|0|150|200|300|100|1' \
		'b|bob|110|40|400|350|450|100|1' \
		'c|ann|1000|0|1010|1020|1300|200|3' \
		'gone|ann|1001|0|2000||1031|0|0' >box/archive.tsv
}

@test "waits and errors of prediction, by level and user" {
	archive
	tsv 'time|level' '100|report' '1000|preempt' >box/levels.tsv
	sw-report --history box | tr '\t' '|' | tail -n +2 | same \
		'before|1|0|10|10|10|0||||0' \
		'report|2|0|150|100|200|2|0|50|50|0' \
		'preempt|2|0|65|30|100|1|10|10|10|2'
	sw-report --history box --by user | columns user level avg_wait_s avg_late_s |
		same 'ann|before|10|' 'ann|report|100|50' 'ann|preempt|65|10' 'bob|report|200|-50'
	sw-report --history box --by job | columns job level wait_s late_s |
		same 'old|before|10|' 'a|report|100|50' 'b|report|200|-50' 'c|preempt|100|10' \
			'gone|preempt|30|'
}

@test "a job that still waits counts, and a local machine has no levels" {
	sw-init --local --gpus 1 box >/dev/null
	sw-report --history box | columns jobs | same
	sw-submit --dir box --gpus 1 -- true
	sw-round --now $(($(date +%s) + 500)) box
	sw-report --history box | columns level jobs unfinished | same '|1|1'
	near "$(sw-report --history box | columns avg_wait_s)" 500 0.1
}

@test "a bad history is refused with its place" {
	archive
	tsv 'time|level' '100|reprot' >box/levels.tsv
	refuses "levels.tsv:2: level" sw-report --history box
	rm box/levels.tsv
	tsv 'd|ann|soon|0||||0|0' >>box/archive.tsv
	refuses "archive.tsv:7: submit" sw-report --history box
	refuses "nowhere" sw-report --history nowhere
	run -2 sw-report --history box run.tsv
}

@test "without Slurm's commands nothing is captured or set up" {
	refuses "scontrol: cannot run it" env PATH="$SW_BUILD/bin" sw-capture snap
	refuses "scontrol: cannot run it" env PATH="$SW_BUILD/bin" sw-init --slurm state
	[ ! -e snap ]
	[ ! -e state ]
	sw-init --local --gpus 1 box >/dev/null
	refuses "its executor is local, not slurm" env PATH="$SW_BUILD/bin" sw-exec-slurm undo box
	[ ! -e box/paused ]
	run -2 sw-exec-slurm redo box
}
