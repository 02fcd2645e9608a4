# shellcheck shell=bash
# What the benchmarks share. `make bench` puts the tools on PATH, and sets SW_BUILD and SW_SHARED.
# A benchmark runs in a scratch folder, and prints tables for a person.

set -eu -o pipefail
export LC_ALL=C

# The tests' helpers for tables, without bats.
bats_require_minimum_version() { :; }
# shellcheck source=t/helper.bash
. "$(dirname "${BASH_SOURCE[0]}")/../helper.bash"

scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"

heading() {
	printf '\n%s\n' "$*"
}

# Ends the benchmark quietly if the outside data is not there.
need_shared() {
	[ -d "$SW_SHARED/traces" ] || { echo "skipped: this needs $SW_SHARED"; exit 0; }
}

# cpu_s RUNS COMMAND ...: the mean processor time of a command and its children, in seconds.
cpu_s() {
	local runs=$1 i TIMEFORMAT='%3U %3S'

	shift
	{ time for ((i = 0; i < runs; i++)); do "$@" >/dev/null 2>&3; done; } 3>&2 2>.time
	awk -v runs="$runs" '{ printf "%.4f\n", ($1 + $2) / runs }' .time
}

# peak_mb COMMAND ...: the most memory that one of its processes held.
peak_mb() {
	env time -f %M -o .peak "$@" >/dev/null
	awk '{ printf "%.0f\n", $1 / 1024 }' .peak
}

# ratio A B [FORMAT]
ratio() {
	awk -v a="$1" -v b="$2" -v format="${3:-%.1f}" 'BEGIN { printf format "\n", a / b }'
}

# Lines up the tab-separated table on standard input.
align() {
	awk -F '\t' '{ row[NR] = $0; for (i = 1; i <= NF; i++) if (length($i) > w[i]) w[i] = length($i) }
		END { for (r = 1; r <= NR; r++) {
			n = split(row[r], cell, "\t")
			for (i = 1; i < n; i++) printf "%-" w[i] "s  ", cell[i]
			print cell[n] } }'
}
