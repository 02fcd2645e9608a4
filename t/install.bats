#!/usr/bin/env bats
# make install.

load helper

@test "install honours PREFIX and DESTDIR, and uninstall undoes it" {
	where=(-s -C "$ROOT" BUILD="$SW_BUILD" DESTDIR="$PWD/stage dir" PREFIX=/opt/sw -o all)
	MAKEFLAGS='' make "${where[@]}" install
	"stage dir/opt/sw/bin/sw-plan" "stage dir/opt/sw/share/shockwave/examples/snapshot" | grep -q create
	[ -s "stage dir/opt/sw/share/man/man1/sw-plan.1" ]
	[ -s "stage dir/opt/sw/share/man/man5/sw-jobs.5" ]
	MAKEFLAGS='' make "${where[@]}" uninstall
	find "stage dir" -type f | same
}
