#!/usr/bin/env bats
# The manual is complete, and its examples work.

load helper

# The commands of a page's EXAMPLES: in a literal block, each line after "$ ", with the lines that
# continue it. A page shows what needs root, Slurm or a user's own files after "# " or "% ".
examples_of() {
	awk '/^\.Sh/ { inside = $2 == "EXAMPLES" }
		!inside { next }
		{ gsub(/\\&/, ""); gsub(/\\\(aq/, "\047"); gsub(/\\-/, "-"); gsub(/\\e/, "\\") }
		more || sub(/^\$ /, "") { print; more = /[|\\]$/ }' "$1"
}

tools() {
	local file

	for file in "$ROOT"/tools/sw-*; do
		file=${file##*/}
		echo "${file%.*}"
	done
}

@test "every tool has --help and --version, and refuses an unknown option with its usage" {
	for tool in $(tools); do
		run -0 "$tool" --help
		[[ $output == "usage: $tool "* ]]
		run -0 "$tool" --version
		[[ $output == "$tool (shockwave) "[0-9]* ]]
		run -2 --separate-stderr "$tool" --no-such-option
		[ -z "$output" ]
		# shellcheck disable=SC2154 # run sets stderr
		[[ $stderr == *"usage: $tool "* ]]
	done
}

@test "every tool has a page with its exit status, examples and each of its options" {
	for tool in $(tools); do
		page=$ROOT/man/$tool.1
		grep -q '^\.Sh EXIT STATUS' "$page"
		grep -q '^\.Sh EXAMPLES' "$page"
		for option in $("$tool" --help | sed -n 's/^  --\([a-z0-9-]*\) .*/\1/p'); do
			grep -Eq "Fl -$option( |$)" "$page" ||
				grep -Eq "^\.It Cm $option( |$)" "$ROOT/formats/sw-settings.5" ||
				{ echo "$tool.1 lacks --$option"; return 1; }
		done
	done
}

@test "every page that the manual refers to is there" {
	cat "$ROOT"/man/*.[17] "$ROOT"/formats/*.5 |
		sed -n 's/.*Xr \(sw-[a-z-]*\|shockwave\) \([157]\).*/\1.\2/p' | sort -u >wanted
	[ -s wanted ]
	while read -r page; do
		[ -e "$ROOT/man/$page" ] || [ -e "$ROOT/formats/$page" ] || echo "$page"
	done <wanted | same
}

@test "every page that the sources name, or that a release had, is installed" {
	MAKEFLAGS='' make -s -C "$ROOT" BUILD="$SW_BUILD" PREFIX="$PWD/usr" -o all install
	grep -rIohE '(sw-[a-z-]+|shockwave)\([157]\)' "$ROOT"/{README.md,examples,lib,tools} |
		sed 's/(/./; s/)//' >wanted
	has -x sw-cluster.5 <wanted
	# `man` would open sw-changes(5) in place of sw-changes(7).
	grep -hvx sw-changes.5 "$ROOT"/t/compat/*/pages.txt >>wanted
	sort -u wanted | while read -r name; do
		page=man${name##*.}/$name
		target=$(sed -n '1s/^\.so //p' "usr/share/man/$page" || true)
		grep -Eq "^\.Nm ${name%.*}( ,)?$" "usr/share/man/${target:-$page}" || echo "$name"
	done | same
}

@test "every column and key of a release, and every variable of ours, is in the manual" {
	cat "$ROOT"/man/*.[17] "$ROOT"/formats/*.5 >manual
	awk '$(NF - 1) ~ /^(column|key)$/ && $NF !~ /^r[0-9]+$/ { print $NF }' \
		"$ROOT"/t/compat/*/interface.txt >names
	grep -rohE '"SW_[A-Z_]+' "$ROOT"/{lib,tools} | tr -d '"' >>names
	has -x SW_DIR <names
	sort -u names | while read -r name; do
		grep -qwe "$name" manual || echo "$name"
	done | same
}

@test "the README's demonstration and its example are true" {
	sw-plan --show "$ROOT/examples/snapshot" >shown
	sed -n '/^job  *gpus/,/^```/p' "$ROOT/README.md" | sed '$d' >quoted
	[ -s quoted ]
	matching -vxFf shown quoted | same
	sed -n '/^sw-gen /,/^sw-report /p' "$ROOT/README.md" | bash -e -o pipefail
	[ -s compare.png ]
}

@test "the examples of every page run" {
	for page in "$ROOT"/man/*.[17] "$ROOT"/formats/*.5; do
		echo "$page"
		mkdir "${page##*/}"
		cp -R "$ROOT/examples" "${page##*/}"
		examples_of "$page" >script
		(cd "${page##*/}" && bash -e -o pipefail ../script </dev/null >/dev/null 3>&-)
	done
	[ -n "$(examples_of "$ROOT/man/sw-solve.1")" ]
}
