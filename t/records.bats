#!/usr/bin/env bats
# Earlier records: their bound in bytes, and trust in them. t/round.bats has their bound in number.
# shellcheck disable=SC2154 # submit sets variables

load helper
load live

@test "the history keeps only so many bytes, but always its marked records and the last two" {
	box 1
	round
	touch box/latest/keep
	# Each record holds a table of 100 accounts, of 10 kB, that differs from the last one.
	configure config history-mb 0.1
	for i in {1..20}; do
		{ tsv 'account|user|shares' 'root||1'; printf "a%097d\t\t$i\n" {1..100}; } >box/accounts.tsv
		round
	done
	bytes=$(du -sb box/history | cut -f 1)
	records=(box/history/*)
	holds "${#records[@]} >= 4 && ${#records[@]} <= 13 && $bytes > 1e5 && $bytes < 2.5e5"
	configure config history-mb 0.001
	round
	(cd box/history && printf '%s\n' *) | same 0000000001 0000000021 0000000022
}

@test "rows that were cut from the archive are not put back from a record that others could change" {
	box 1
	for name in a b; do
		submit $name true
		rounds_until archived "${!name}"
	done
	round
	chmod o+w "$(grep -l "^$a	" box/history/*/finished.tsv)"
	truncate -s "$(sed -n 1p box/archive.tsv | wc -c)" box/archive.tsv
	round 2>/dev/null
	columns job <box/archive.tsv | same "$b"
}
