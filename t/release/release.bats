#!/usr/bin/env bats
# However it was installed, the product works once its sources are gone.

load ../helper

build() {
	MAKEFLAGS='' nice make -s -j "$(getconf _NPROCESSORS_ONLN)" "$@"
}

unpack_dist() {
	build -C "$ROOT" dist BUILD="$PWD/out"
	mkdir sources
	tar -x -f out/shockwave-*.tar.gz -C sources --strip-components 1
}

# works PREFIX: with the sources deleted, its tools plan, generate, simulate and plot.
works() {
	local PATH=$1/bin:/usr/bin:/bin tool

	rm -rf sources
	sw-plan "$1/share/shockwave/examples/snapshot" | columns action | has create
	sw-gen --count 20 >trace.tsv
	sw-sim --gpus 8 --schedule schedule.tsv trace.tsv | sw-report | columns jobs unfinished | same '20|0'
	sw-plot gantt --output gantt.png schedule.tsv
	[ "$(head -c 4 gantt.png | tail -c 3)" = PNG ]
	for tool in "$ROOT"/tools/sw-*; do
		tool=$(basename "${tool%.*}")
		[ "$(command -v "$tool")" = "$1/bin/$tool" ]
		gzip -dcf "$1/share/man/man1/$tool.1"* | has '^\.Sh NAME'
		grep -q "^complete .* $tool\b" "$1/share/bash-completion/completions/$tool"
	done
}

@test "the tarball installs, and is the same each time" {
	unpack_dist
	build -C "$ROOT" dist BUILD="$PWD/again"
	cmp out/*.tar.gz again/*.tar.gz
	build -C sources install PREFIX="$PWD/usr" CFLAGS=-O0
	works "$PWD/usr"
}

@test "the Debian package builds from the tarball, and names its libraries" {
	unpack_dist
	address=$(id -un)@$(uname -n)
	DEBFULLNAME="The test's \$build" DEBEMAIL=$address build -C sources deb
	mv sources/build/shockwave_*.deb package.deb
	dpkg-deb --field package.deb Maintainer | same "The test's \$build <$address>"
	for library in libglpk libcsv zlib; do
		dpkg-deb --field package.deb Depends | has $library
	done
	dpkg-deb --contents package.deb | awk '$2 != "root/root" || $1 !~ /^(l.*|.rw.r-.r-.)$/' | same
	dpkg-deb --extract package.deb root
	works "$PWD/root/usr"
}

@test "no package is built without its builder's name and address" {
	unset DEBFULLNAME DEBEMAIL
	for identity in A=b DEBFULLNAME=Test DEBEMAIL=test@localhost 'DEBEMAIL=Test <localhost>'; do
		run -2 env "$identity" MAKEFLAGS= make -s -C "$ROOT" deb BUILD="$PWD/out"
		[[ $output == *'set DEBFULLNAME and DEBEMAIL'* ]]
	done
	[ ! -e out ]
	DEBEMAIL='The test <test@localhost>' "$ROOT/t/release/maintainer.sh" | same 'The test <test@localhost>'
}

@test "a clone installs" {
	[ -e "$ROOT/.git" ] || skip 'this is no checkout'
	git -c safe.directory='*' clone -q "$ROOT" sources
	build -C sources install PREFIX="$PWD/usr" CFLAGS=-O0
	works "$PWD/usr"
}
