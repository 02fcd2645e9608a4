# shellcheck shell=bash
# What the tests share. `make check` puts the tools on PATH, and sets SW_ROOT, SW_BUILD and
# SW_SHARED.

bats_require_minimum_version 1.5.0

# A command that fails inside a pipeline fails the test, and so does one whose reader leaves early.
# Write `| sed -n 1p` for `| head -n 1`, and `| has` for `| grep -q`.
set -o pipefail

ROOT=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
export ROOT

# Each test starts in an empty folder of its own. A file with its own setup does the same.
setup() {
	cd "$BATS_TEST_TMPDIR" || return
}

# tsv ROW ...: a table whose rows are given with '|' between their cells.
tsv() {
	printf '%s\n' "$@" | tr '|' '\t'
}

# columns NAME ...: those columns of standard input, without the header, with '|' between them.
columns() {
	awk -F '\t' -v names="$*" '
		NR == 1 {
			for (i = 1; i <= NF; i++) at[$i] = i
			n = split(names, name, " ")
			for (k = 1; k <= n; k++)
				if (!(name[k] in at)) { print "no column " name[k]; exit 1 }
			next
		}
		{ for (k = 1; k <= n; k++) printf "%s%s", $at[name[k]], k < n ? "|" : "\n" }'
}

# same LINE ...: standard input is exactly these lines.
same() {
	diff -u <([ $# -eq 0 ] || printf '%s\n' "$@") -
}

# has [OPTION ...] PATTERN: as grep -q, but it reads all of standard input.
has() {
	grep -c "$@" >/dev/null
}

# matching [OPTION ...] PATTERN: as grep, but it is no failure if no line matches.
matching() {
	grep "$@" || [ $? = 1 ]
}

# holds EXPRESSION: an awk condition on numbers, such as "$gap <= 1e-4".
holds() {
	awk "BEGIN { exit !($1) }" || { echo "not true: $1"; return 1; }
}

# near ACTUAL EXPECTED [RELATIVE]: two numbers agree, by default to a millionth.
near() {
	holds "(($1) - ($2))^2 <= (${3:-1e-6} * ($2))^2"
}

# refuses MESSAGE COMMAND ...: it exits with 1, writes no output, and says MESSAGE.
# shellcheck disable=SC2154 # run sets stderr
refuses() {
	local message=$1

	shift
	run -1 --separate-stderr "$@"
	[ -z "$output" ]
	[[ $stderr == *"$message"* ]] || { echo "said: $stderr"; return 1; }
}
