#!/usr/bin/env bats
# The pipeline on the Shockwave authors' workload.

load ../helper

@test "the authors' snapshot is planned to a proven gap, with every GPU given once" {
	for limit in shockwave:3e-3 paper:1e-3; do
		sw-plan --objective ${limit%:*} --stats stats.tsv "$SW_SHARED/snapshots/32gpus" >actions.tsv
		columns jobs opening <stats.tsv | same '105|market'
		holds "$(columns gap <stats.tsv) <= ${limit#*:}"
		columns action place <actions.tsv | sed -n 's/^\(create\|extend\)|//p' | tr , '\n' | sort >gpus
		uniq gpus | wc -l | same 32
		wc -l <gpus | same 32
	done
}

@test "the gap is at most 0.1% with round 0 free, and the simulator makes the same decision" {
	for size in '2400 1' '2400 2' '3360 3'; do
		"$SW_SHARED/bin/snapshot" "$SW_SHARED/traces/shockwave-900.tsv" D --gpus 256 \
			--at "${size% *}" --copies "${size#* }"
		sw-plan --stats stats.tsv --keep out D >/dev/null
		columns opening <stats.tsv | same market
		holds "$(columns gap <stats.tsv) <= 1e-3"
	done
	sw-sim --snapshot D --schedule schedule.tsv >/dev/null
	columns round job place <schedule.tsv | awk -F '|' 'NR == 1 { first = $1 } $1 == first { print $2 "|" $3 }' |
		sort | diff - <(columns job place <out/place.tsv | grep -v '|$' | sort)
}
