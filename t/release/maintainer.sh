#!/bin/sh
# Prints who builds the package, as "NAME <ADDRESS>", from the variables that Debian's tools read.
set -eu

name=${DEBFULLNAME:-}
address=${DEBEMAIL:-}
case $address in *'<'*'>')
	[ -n "$name" ] || name=$(printf %s "${address%%<*}" | sed 's/ *$//')
	address=${address#*<}
	address=${address%>}
	;;
esac
if ! printf '%s <%s>\n' "$name" "$address" | tr '\n' '\t' |
	grep -Eqx '[^<>[:cntrl:]]+ <[^<>@[:space:]]+@[^<>@[:space:]]+>.'; then
	echo 'make deb: a package names its builder: set DEBFULLNAME and DEBEMAIL to your name and address' >&2
	exit 1
fi
printf '%s <%s>\n' "$name" "$address"
