#!/bin/sh
# to-bats.sh SOURCE ...: writes a bats file with a test for each of these C test programs.
# A program exits with 0 when all is well.
set -eu

echo "load \"\$SW_ROOT/t/helper\""
for source; do
	name=$(basename "$source" .c)
	printf '\n@test "t/unit/%s.c passes" {\n\t%s\n}\n' "$name" "\"\$SW_BUILD/t/unit/$name\""
done
