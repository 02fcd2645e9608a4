#!/usr/bin/env bats
# make install.

load helper

@test "install honours PREFIX and DESTDIR, and uninstall undoes it" {
	where=(-s -C "$ROOT" BUILD="$SW_BUILD" DESTDIR="$PWD/stage dir" PREFIX=/opt/sw -o all)
	MAKEFLAGS='' make "${where[@]}" install
	"stage dir/opt/sw/bin/sw-plan" "stage dir/opt/sw/share/shockwave/examples/snapshot" | has create
	[ -s "stage dir/opt/sw/share/man/man1/sw-plan.1" ]
	[ -s "stage dir/opt/sw/share/man/man5/sw-jobs.5" ]
	MAKEFLAGS='' make "${where[@]}" uninstall
	find "stage dir" ! -type d | same
}

@test "bash completes options and their values, and leaves file names to itself" {
	MAKEFLAGS='' make -s -C "$ROOT" BUILD="$SW_BUILD" PREFIX="$PWD/usr" -o all install
	offers() {
		# shellcheck disable=SC2016 # for the inner shell
		bash -c '. "usr/share/bash-completion/completions/$1"; complete -p "$1" >/dev/null
			COMP_WORDS=("$@") COMP_CWORD=$(($# - 1)); _shockwave "$1"; echo "${COMPREPLY[*]}"' - "$@"
	}
	offers sw-plan --sh | same --show
	offers sw-plan --show --kee | same --keep
	offers sw-plan --objective '' | same 'paper shockwave'
	offers sw-plan --objective = | same 'paper shockwave'
	offers sw-plan --guard = n | same no
	offers sw-import --from ti | same timm
	offers sw-sim --policy ti | same tiresias
	offers sw-plot ga | same gantt
	offers sw-plot matrix --image s | same svg
	offers sw-study noi | same noise
	offers sw-plan --jobs '' | same ''
	offers sw-submit -- train --g | same ''
}
