#!/usr/bin/env bash
# How reading grows with the input, and what it costs to refuse input beyond the limits.
# shellcheck source=t/bench/common.bash
. "$(dirname "$0")/common.bash"

# grows LABEL AWK COMMAND ...: times it on what AWK prints for i from 1 to n, at two sizes of n.
grows() {
	local label=$1 program=$2 n seconds=() mb=()

	shift 2
	for n in 100000 1000000; do
		awk -v n=$n "BEGIN { for (i = 1; i <= n; i++) { $program } }" >input
		seconds+=("$(cpu_s $((n < 1000000 ? 5 : 1)) "$@" 2>/dev/null)")
		mb+=("$(peak_mb "$@" 2>/dev/null)")
	done
	tsv "$label|${seconds[1]}|${mb[1]}|$(ratio "${seconds[1]}" "${seconds[0]}")|$(ratio "${mb[1]}" "${mb[0]}")"
}

tsv 'job|submit|gpus' 'a|0|1' >jobs.tsv
tsv 'job|epoch|batch|seconds' >epochs.tsv
{ tsv 'node|gpus'; seq -f 'n%.0f	8' 500; } >cluster.tsv

heading "A million of each: processor seconds and memory, and both against a tenth as many"
{
	tsv 'input|seconds|MB|time|memory'
	grows 'jobs, strict' 'if (i == 1) print "job\tsubmit\tgpus"; print "j" i "\t" i "\t1"' \
		sw-predict --jobs input epochs.tsv
	grows 'jobs with profiles, planned' 'if (i == 1) print "job\tsubmit\tgpus\tuser\tmode\tepochs\tprofile"
		s = 20 + i % 997 / 10
		print "j" i "\t0\t" 2 ^ (i % 3) "\tu" i % 50 "\tgns\t" 2 + i % 199 "\t32:" s ",64:" 0.8 * s ",128:" 0.7 * s' \
		sw-plan --jobs input .
	grows 'jobs, from a spreadsheet' 'if (i == 1) print "Job;Submit;GPUs"; print "\"j" i "\";" i ",5;1\r"' \
		sw-predict --jobs input epochs.tsv
	grows 'epochs, with commas' 'if (i == 1) print "job,epoch,batch,seconds"; print "a," i ",32,1.5"' \
		sw-predict --jobs jobs.tsv input
	grows 'regimes in one cell' \
		'printf "%s", i == 1 ? "job\tsubmit\tgpus\tdeclared\na\t0\t1\t1:1" : "," (i % 2 + 1) ":1"' \
		sw-predict --jobs input epochs.tsv
	grows 'jobs, imported' 'if (i == 1) print "submit,gpus,run_s"; print i * 7919 % n ",1,60"' \
		sw-import --from csv input
	grows 'log rows, imported' 'if (i == 1) print "epoch,time"; print i "," 2 * i' \
		sw-import --from ultralytics input
} | align

# refusal LABEL SOURCE COMMAND ...: times it on the endless output of the shell command SOURCE.
refusal() {
	local label=$1 source=$2

	shift 2
	env time -f '%U %S %M' -o .used "$@" < <(sh -c "$source") 2>/dev/null && return 1
	tail -n 1 .used | awk -v label="$label" '{ printf "%s\t%.1f\t%.0f\n", label, $1 + $2, $3 / 1024 }'
}

head -c 16M /dev/zero | tr '\0' '\n' | gzip >blank.gz
heading "Endless input, until it is refused"
{
	tsv 'input|seconds|MB'
	refusal 'one line' "tr '\0' a </dev/zero" sw-predict --jobs jobs.tsv
	refusal 'gzip' 'while cat blank.gz; do :; done' sw-predict --jobs jobs.tsv
	refusal 'columns' "tr '\0' , </dev/zero | head -c 60M; yes ''" sw-predict --jobs jobs.tsv
	refusal 'jobs' "printf 'job\tsubmit\tgpus\n'; seq -f '%.0f	0	1' inf" sw-predict --jobs - epochs.tsv
} | align
