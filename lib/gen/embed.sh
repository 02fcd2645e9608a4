#!/bin/sh
# Writes the C source of sw_builtin_catalogs from the named tables.
set -eu

echo '#include "gen/catalog.h"'
echo 'const struct sw_builtin_catalog sw_builtin_catalogs[] = {'
for file; do
	echo "{\"$(basename "$file" .tsv)\", (const unsigned char[]){"
	od -An -v -tu1 "$file" | sed 's/[0-9][0-9]*/&,/g'
	echo '0}},'
done
echo '{0}};'
