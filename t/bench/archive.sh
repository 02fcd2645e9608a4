#!/usr/bin/env bash
# The cost of a round as the archive grows, beside a plan with all finished jobs still in its table.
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
	head -n 1 state/latest/jobs.tsv | awk -v first="$1" -v count="$2" -v now="$EPOCHSECONDS" '{
		for (j = first; j < first + count; j++) {
			split("job past" j " gpus 1 outcome done run_s " 60 + j % 600 " user u" j % 20 " model m" j % 10 \
			    " submit " now - 1e6 + j " finish " now - 1e6 + j + 700, word, " ")
			for (i = 1; i in word; i += 2) cell[word[i]] = word[i + 1]
			for (i = 1; i <= NF; i++) printf "%s%s", cell[$i], i < NF ? "\t" : "\n"
		} }' >ended
	cat ended >>all
	cut -f 1 ended | (cd state/jobs && xargs mkdir)
	sed -i '/^executor/s/local/past/' state/config.tsv
	sw-round state >/dev/null
	sed -i '/^executor/s/past/local/' state/config.tsv
	sw-round state >/dev/null
}

row() {
	local round_s unarchived_s

	round_s=$(cpu_s 50 sw-round state)
	: "${first_s:=$round_s}"
	cat state/latest/jobs.tsv all >unarchived.tsv
	unarchived_s=$(cpu_s 5 sw-plan --jobs unarchived.tsv state/latest)
	tsv "$(wc -l <all)|$(ratio "$round_s" 0.001)|$(ratio "$round_s" "$first_s" %.2f)|$(
		ratio "$unarchived_s" 0.001)|$(find state/latest/ -type f -links 1 -exec cat {} + | wc -c)"
}

sw-init --local --gpus 8 state >/dev/null
for i in {1..50}; do sw-submit --dir state --gpus $((i % 4 + 1)) --limit $((600 * i)) -- true; done >/dev/null
sw-round state >/dev/null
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
	[ "$(wc -l <state/archive.tsv)" = 100001 ]
} | align
