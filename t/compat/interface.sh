#!/usr/bin/env bash
# interface.sh FILES: lists what scripts may rely on in the tools on PATH, one name to a line.
# FILES is a folder with the examples and the trace of store.sh.
# Options are found by themselves. Add a command for each new table, and keep the old commands.
set -eu -o pipefail
export LC_ALL=C

# options TOOL: each option, whether it takes a value, and the words that the value may be.
options() {
	echo "$1"
	"$1" --help | awk -v tool="$1" '/^  --[a-z]/ && !/^  --help/ {
		takes_value = substr($0, length($1) + 3, 2) ~ /^ [^ ]/
		print tool, $1, takes_value ? "VALUE" : "FLAG"
		if (takes_value && $2 ~ /^[{]?[a-z0-9-]+[|,]/)
			for (n = split($2, word, /[{}|,]/); n > 0; n--)
				if (word[n] != "") print tool, $1, word[n]
	}'
}

# words PREFIX: each word of standard input.
words() {
	tr -s ' \t,.' '\n' | sed -n "s|^.|$1 &|p"
}

# table NAME: the columns of the table on standard input, and its keys if it has keys and values.
table() {
	gzip -dcf | awk -F '\t' -v name="$1" '/^#/ { next }
		!rows++ {
			for (i = 1; i <= NF; i++) print name, "column", $i
			has_keys = $0 == "key\tvalue"
			next
		}
		has_keys { print name, "key", $1 }'
}

# output COMMAND ...: the table that it writes, named by the command.
output() {
	"$@" | table "$*:"
}

# tables TOOL FILE ...
tables() {
	local file

	for file in "${@:2}"; do
		table "$1 $file:" <"$file"
	done
}

command_lines() {
	local tool

	for tool in "$(dirname "$(command -v sw-plan)")"/sw-*; do
		options "${tool##*/}"
	done
	for tool in sw-exec-local sw-exec-slurm; do
		$tool --help | sed -n '/^usage/,/[^|]$/p' | grep -oE '(^ *|[|] |: [a-z-]* )[a-z]+ \[?[-D]' |
			awk '{ print $(NF - 1) }' | words $tool
	done
	{ sw-sim --gpus 1 --policy '?' 2>&1 || true; } | sed -n 's/.* is not one of //p' |
		words 'sw-sim --policy'
	sw-plot --help | sed -n 's/^  PLOT  *//p' | words sw-plot
	sw-study --help | sed -n 's/^The studies: //p' | words sw-study
}

stages() {
	cp examples/snapshot/* .
	sw-predict --jobs jobs.tsv --leases leases.tsv --now 3600 epochs.tsv >predict.tsv
	sw-estimate --cluster cluster.tsv --now 3600 predict.tsv >estimate.tsv
	sw-budget --accounts examples/accounts.tsv --cluster cluster.tsv estimate.tsv >budget.tsv
	sw-solve --cluster cluster.tsv --leases leases.tsv --stats stats.tsv budget.tsv >solve.tsv
	sw-place --cluster cluster.tsv --leases leases.tsv solve.tsv >place.tsv
	sw-lease --leases leases.tsv --now 3600 --next next.tsv place.tsv >lease.tsv
	tables pipeline {predict,estimate,budget,solve,place,lease,stats,next}.tsv
	output sw-predict --jobs jobs.tsv --now 3600 --long epochs.tsv
	output sw-plan --keep kept examples/snapshot
	tables sw-plan kept/*
}

simulator() {
	local group

	output sw-gen --count 5
	output sw-gen --catalog bigfleet --count 20 --write-cluster nodes.tsv
	tables sw-gen nodes.tsv
	sw-sim --gpus 4 --schedule schedule.tsv --forecasts forecasts.tsv --record round --at 5 \
		trace.tsv >results.tsv
	tables sw-sim {results,schedule,forecasts}.tsv round/*
	for group in run user account model job; do
		output sw-report --by $group results.tsv
	done
	output sw-study --seeds 1 budgets
	output sw-import --from csv --map job=name,submit=queued,gpus=cards,run_s=hours:h \
		examples/import/bookings.csv
	output sw-import --from ultralytics --job a --batch 16 examples/import/results.csv
}

slurm_filters() {
	cp examples/slurm/* .
	output sw-import --from sacct sacct.txt
	output sw-share --sshare sshare.txt
	output sw-share --sshare sshare.txt --algorithm agave --user ben --target 0.9
	sw-prio --config slurm.conf --sshare sshare.txt --qos qos.txt --now 3600 queue.tsv >prio.tsv
	tables sw-prio prio.tsv
	output sw-backfill --config slurm.conf --now 3600 prio.tsv
	sw-compare --plot no sacct.txt compared >/dev/null
	tables sw-compare compared/*.tsv
}

live() {
	local job

	sw-init --local --gpus 1 state >/dev/null
	cp examples/accounts.tsv state
	job=$(sw-submit --dir state -- true)
	for _ in {1..600}; do
		sw-round --act state
		if grep -qs "^$job" state/archive.tsv; then break; fi
		sleep 0.1
	done
	output sw-status state
	output sw-report --history state
	tables sw-round state/*.tsv state/latest/*
	output sw-round state
}

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cp -R "$1/examples" "$1/trace.tsv" "$work"
cd "$work"
{ command_lines; stages; simulator; slurm_filters; live; } | sort -u
