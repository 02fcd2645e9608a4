#!/bin/sh
# layout.sh LIB: checks the layout of the library in that folder, and prints each fault.
# - A folder includes only itself and the folders on earlier lines of LAYERS.
# - No two modules include each other. A module is NAME.c together with NAME.h.
# - No tag of a struct, union or enum is defined twice, not even in two .c files.
set -eu

LAYERS='base
os
table
model
cli
fairshare
predict estimate budget solve place lease
plan
slurm-parse
slurm-sched
sim
gen
import
report
round
status
exec-local exec-slurm'
export LAYERS

cd "$1"
LC_ALL=C
# shellcheck disable=SC2016 # awk's own fields
exec awk -v lib="$1" '
function fault(text) {
	print lib "/" FILENAME ":" FNR ": " text
	failed = 1
}

function folder_of(path) {
	sub(/\/.*/, "", path)
	return path
}

function module_of(path) {
	sub(/\.[ch]$/, "", path)
	return path
}

BEGIN {
	for (i = split(ENVIRON["LAYERS"], line, "\n"); i > 0; i--)
		for (k = split(line[i], name, " "); k > 0; k--)
			layer[name[k]] = i
}

FNR == 1 {
	folder = folder_of(FILENAME)
	module = module_of(FILENAME)
	if (!(folder in layer))
		fault("the folder " folder " is not among the layers of t/layout.sh")
}

/^#[ \t]*include[ \t]*["<]/ {
	split($0, part, /["<>]/)
	header = part[2]
	used = folder_of(header)
	if (!(used in layer)) {
		if (/include[ \t]*"/)
			fault(header " does not start with a folder of the layout")
		next
	}
	if (used != folder && folder in layer && layer[used] >= layer[folder])
		fault(folder " may not include " header)
	other = module_of(header)
	if (other != module && (other, module) in includes && !((module, other) in includes))
		fault(module " and " other " include each other")
	includes[module, other] = 1
}

# clang-format puts the brace of a definition on the line of its tag.
match($0, /(^|[ \t])(struct|union|enum) [A-Za-z_][A-Za-z_0-9]* [{]/) {
	split(substr($0, RSTART, RLENGTH), word, " ")
	if (word[2] in defined)
		fault(word[1] " " word[2] " is also defined at " defined[word[2]])
	else
		defined[word[2]] = lib "/" FILENAME ":" FNR
}

END { exit failed }' [a-z]*/*.[ch]
