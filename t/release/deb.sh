#!/bin/sh
# deb.sh FOLDER VERSION OUTPUT: packs what is installed in FOLDER/debian/shockwave.
# Run from the top of the sources, with SOURCE_DATE_EPOCH set.
set -eu
umask 022

version=$2
output=$3
maintainer=$(t/release/maintainer.sh)
top=$PWD
cd "$1"
root=debian/shockwave
doc=$root/usr/share/doc/shockwave

mkdir -p $root/DEBIAN $doc
[ ! -e "$top/README.md" ] || gzip -9n <"$top/README.md" >$doc/README.md.gz
ln -s ../../shockwave/examples $doc/examples
find $root/usr/share/man -type f -exec gzip -9n {} +

set --
for tool in "$root"/usr/bin/*; do
	ln -sf ../../shockwave/completion.bash "$root/usr/share/bash-completion/completions/${tool##*/}"
	if [ "$(head -c 2 "$tool")" = '#!' ]; then
		sed -i '1s,/usr/bin/env python3,/usr/bin/python3,; 1s,/usr/bin/env bash,/bin/bash,' "$tool"
	else
		set -- "$@" "$tool"
	fi
done
strip --remove-section .comment --remove-section .note "$@"

cat >$doc/copyright <<END
Copyright (C) $(date -u -d "@$SOURCE_DATE_EPOCH" +%Y) The Shockwave maintainers

Shockwave is free software under the GNU General Public License, version 3.
On Debian its text is in /usr/share/common-licenses/GPL-3.
END

gzip -9n >$doc/changelog.gz <<END
shockwave ($version) unstable; urgency=medium

  * Release $version.

 -- $maintainer  $(date -u -R -d "@$SOURCE_DATE_EPOCH")
END

# dpkg-shlibdeps asks for the control file of a source package.
printf 'Source: shockwave\n\nPackage: shockwave\nArchitecture: any\n' >debian/control
libraries=$(dpkg-shlibdeps -O "$@")

cat >$root/DEBIAN/control <<END
Package: shockwave
Version: $version
Architecture: $(dpkg --print-architecture)
Maintainer: $maintainer
Installed-Size: $(du -sk --apparent-size $root/usr | cut -f 1)
Depends: ${libraries#shlibs:Depends=}
Recommends: python3, python3-matplotlib, jq
Suggests: bash-completion, slurm-client
Section: admin
Priority: optional
Description: fair and efficient planner for GPU clusters
 Unix filters that forecast training jobs, plan which of them run in each
 round, and place them on GPUs. They also simulate and compare policies, and
 run a small cluster from cron, on one machine or beside Slurm.
END

(cd $root && find usr -type f -print0 | LC_ALL=C sort -z | xargs -0 md5sum >DEBIAN/md5sums)
dpkg-deb --root-owner-group --build $root "$output"
