#!/bin/sh
# run.sh PROGRAM SECONDS: fuzzes one target, and keeps its corpus and any finding beside it.
set -eu

program=$1
name=$(basename "$program")
seeds=$(cd "$(dirname "$0")/seeds" && pwd)

mkdir -p "$program.run/corpus"
cd "$program.run"

# A seed file has an input between each two lines of ====, and a line of ---- between its parts.
awk 'BEGIN { n = 1 } /^====$/ { n++; next } { printf "%s", ($0 == "----" ? "\f" : $0 "\n") >("corpus/seed" n) }' \
	"$seeds/$name"
for seed in corpus/seed[0-9]; do
	# Options, such as a map, are parts that have no line end.
	sed -z -i 's/\\\n//g' "$seed"
done
if [ "$name" = table ]; then
	gzip <corpus/seed1 >corpus/gzipped
	iconv -f UTF-8 -t UTF-16 corpus/seed2 >corpus/wide
fi

if "$program" -max_total_time="$2" -max_len=4096 -timeout=60 -close_fd_mask=1 corpus >log 2>&1; then
	echo "ok - fuzz $name: $(tail -n 1 log)"
else
	tail -n 60 log
	echo "not ok - fuzz $name: the input is in $PWD"
	exit 1
fi
