#!/usr/bin/env bash
# What a round costs as finished jobs pile up, beside planning with all of them still in the table.
# shellcheck source=t/bench/live.bash
. "$(dirname "$0")/live.bash"

# An executor that adds the rows of the file `ended` to what the real one gathers.
mkdir bin
cat >bin/sw-exec-past <<'END'
#!/bin/sh
sw-exec-local "$@" || exit
[ "$1" != gather ] || cat ended >>"$5/jobs.tsv"
END
chmod +x bin/sw-exec-past
PATH=$PWD/bin:$PATH

# end_jobs FIRST COUNT: so many jobs of 20 users and 10 models pass through a round.
end_jobs() {
	head -n 1 box/latest/jobs.tsv | awk -v first="$1" -v count="$2" -v now="$EPOCHSECONDS" '{
		for (j = first; j < first + count; j++) {
			split("job past" j " gpus 1 outcome done run_s " 60 + j % 600 " user u" j % 20 " model m" j % 10 \
			    " submit " now - 1e6 + j " finish " now - 1e6 + j + 700, word, " ")
			for (i = 1; i in word; i += 2) cell[word[i]] = word[i + 1]
			for (i = 1; i <= NF; i++) printf "%s%s", cell[$i], i < NF ? "\t" : "\n"
		} }' >ended
	cat ended >>all
	cut -f 1 ended | (cd box/jobs && xargs mkdir)
	sed -i '/^executor/s/local/past/' box/config.tsv
	sw-round box >/dev/null
	sed -i '/^executor/s/past/local/' box/config.tsv
	sw-round box >/dev/null
}

row() {
	local round_s whole_s

	round_s=$(cpu_s 50 sw-round box)
	: "${first_s:=$round_s}"
	cat box/latest/jobs.tsv all >whole.tsv
	whole_s=$(cpu_s 5 sw-plan --jobs whole.tsv box/latest)
	tsv "$(wc -l <all)|$(ratio "$round_s" 0.001)|$(ratio "$round_s" "$first_s" %.2f)|$(
		ratio "$whole_s" 0.001)|$(find box/latest/ -type f -links 1 -exec cat {} + | wc -c)"
}

sw-init --local --gpus 8 box >/dev/null
for i in {1..50}; do sw-submit --dir box --gpus $((i % 4 + 1)) --limit $((600 * i)) -- true; done >/dev/null
sw-round box >/dev/null
: >all

heading "A round of 50 waiting jobs, in processor time, and the new bytes in its record"
{
	tsv 'finished|round_ms|ratio|unarchived_plan_ms|record_bytes'
	end_jobs 0 1000
	row
	end_jobs 1000 9000
	row
	for ((first = 10000; first < 100000; first += 10000)); do end_jobs $first 10000; done
	row
	[ "$(wc -l <box/archive.tsv)" = 100001 ]
} | align
