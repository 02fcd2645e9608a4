#!/usr/bin/env bats
# Reservations on one machine: sw-exec-local reserve and unreserve.
# shellcheck disable=SC2016,SC2154 # jobs expand their own scripts; submit and run set variables

load helper
load live

setup() {
	cd "$BATS_TEST_TMPDIR" || return
	box 4 --restart 0 --learn no
	node=$(columns node <box/cluster.tsv)
}

@test "a GPU out of service is given to no job, until it is back" {
	sw-exec-local reserve fan --place 1
	submit wide true --gpus 4
	submit a 'echo $CUDA_VISIBLE_DEVICES >got' --gpus 3
	rounds_until archived "$a"
	same 0,2,3 <got
	sw-status --show | has -x "fan: $node:1 is out of service"
	sw-status --prometheus | has -x 'shockwave_gpus_reserved 1'
	run -1 archived "$wide"
	sw-exec-local unreserve fan
	round --watch 0.1
	logged "$wide" 'started on'
	replays
}

@test "before maintenance, only a job that ends in time starts" {
	sw-exec-local reserve drivers --from $(($(date +%s) + 3600)) --for 2h
	submit long "$IDLE" --limit 90m
	submit open "$IDLE"
	submit short "$IDLE" --limit 30m
	round
	columns job action <box/latest/actions.tsv | same "$short|create"
	sw-status
	replays
}

@test "GPUs that are reserved for a user go to that user alone" {
	sw-exec-local reserve theirs --place "$node:0,1" --users nobody
	sw-exec-local reserve mine --place 2,3 --users "nobody,$(id -un)"
	submit a "$IDLE" --gpus 2
	submit b "$IDLE" --gpus 2
	round
	columns job place <box/latest/actions.tsv | same "$a|$node:2,$node:3"
	sw-status --show | has -x "theirs: $node:0,1 is reserved for nobody"
}

@test "a job that cannot be stopped runs on into a reservation, and the admin is told" {
	submit a "$IDLE" --gpus 4
	round
	sw-exec-local reserve fan --place 3
	round
	is "$a" running
	run -0 --separate-stderr sw-status
	[ "$stderr" = "sw-status: $a still runs on GPUs of the reservation fan" ]
}

@test "times are local, and a wrong reservation changes nothing" {
	export TZ=XXX-2
	sw-exec-local reserve box move --from '2100-01-01 02:00' --to 2100-01-02
	columns reservation place start end <box/reservations.tsv | same "move|$node|4102444800|4102524000"
	round
	sw-status --show | has -x "move: $node is out of service from 2100-01-01 02:00 until 2100-01-02 00:00"
	cp box/reservations.tsv before
	for place in 4 other:0 1,1 x "$node:"; do
		refuses "is not a list of GPUs from $node:0 to $node:3" sw-exec-local reserve x --place "$place"
	done
	refuses "there is no user 'no such'" sw-exec-local reserve x --users 'root,no such'
	refuses "must end after its start, and after now" sw-exec-local reserve x --to 2001-01-01
	refuses "must end after its start" sw-exec-local reserve x --from 2100-01-02 --to 2100-01-01
	refuses "the name is taken" sw-exec-local reserve move
	refuses "control character" sw-exec-local reserve $'a\tb'
	refuses "x: no such reservation" sw-exec-local unreserve x
	run -2 sw-exec-local reserve x --from noon
	run -2 sw-exec-local reserve x --to 2100-01-01 --for 1h
	run -2 sw-exec-local unreserve move --place 1
	cmp before box/reservations.tsv
}

@test "a table written by hand is used, and a GPU that it misnames is reported" {
	tsv 'reservation|place' "typo|$node:0,4" >box/reservations.tsv
	submit a "$IDLE" --gpus 3
	round
	columns place <box/latest/actions.tsv | same "$node:1,$node:2,$node:3"
	sw-status 2>&1 | has "reservations.tsv:2: place: '$node:4' is not in the cluster"
}
