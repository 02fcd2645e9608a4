#!/usr/bin/env bats
# The C unit and property tests. Each is a program in t/unit that is silent when all is well.

load helper

@test "the C unit and property tests pass" {
	for source in "$ROOT"/t/unit/*.c; do
		name=$(basename "$source" .c)
		echo "$name"
		"$SW_BUILD/t/unit/$name"
	done
}
