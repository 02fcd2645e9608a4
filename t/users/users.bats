#!/usr/bin/env bats
# Two real users on one machine, and a real full disk. `make check-users` runs this as root in a
# mount namespace of its own, where /etc/passwd and /etc/group have the users and nothing is shared.
# shellcheck disable=SC2016,SC2154 # jobs expand their own scripts; run sets variables

load ../helper
load ../live

setup_file() {
	[ "$(readlink /proc/self/ns/mnt)" != "$(readlink /proc/1/ns/mnt)" ]
	cd "$BATS_FILE_TMPDIR" || return
	{ cat /etc/passwd; printf '%s:x:%d:%d::/:/bin/sh\n' ann 61001 61001 bob 61002 61002; } >passwd
	{ cat /etc/group; printf '%s:x:%d:%s\n' ann 61001 '' bob 61002 '' vision 61003 ann; } >group
	chmod 644 passwd group
	mount --bind passwd /etc/passwd
	mount --bind group /etc/group
}

teardown_file() {
	umount /etc/passwd /etc/group
}

# The folders of bats and of the build may be closed to users, so each test has a small disk.
setup() {
	disk=$(mktemp -d /tmp/sw-users.XXXXXX)
	mount -t tmpfs -o size=32m,mode=755 none "$disk"
	cd "$disk" || return
	install -D -t bin "$SW_BUILD"/bin/sw-{submit,event,why,status,round,exec-local,init}
	PATH=$disk/bin:/usr/sbin:/usr/bin:/sbin:/bin:$SW_BUILD/bin
	for user in ann bob; do install -d -o $user -g $user $user; done
	box 2
}

teardown() {
	stop_jobs
	cd /
	umount -l "$disk"
	rmdir "$disk"
}

# as USER COMMAND ...: in that user's folder.
as() {
	(cd "$1" && setpriv --reuid "$1" --regid "$1" --init-groups env WHO="$1" "${@:2}")
}

# A request of bob's, taken out of the spool to be edited, is put back under this name.
repost() {
	as bob sh -c 'sed "$2" "$1" >edited; rm "$1"; chmod 600 edited; mv edited "$3"' sh "$@"
}

@test "a job runs with its owner's uid, groups, folder and environment, and its log is private" {
	for user in ann bob; do
		job=$(as $user sw-submit -- sh -c 'echo "$(id -un)|$(id -Gn)|$WHO|${ADMIN:-}" >who; echo secret')
		ADMIN=leak rounds_until archived "$job"
		cell "$job" user <box/archive.tsv | same $user
	done
	cat ann/who bob/who | same 'ann|ann vision|ann|' 'bob|bob|bob|'
	as bob grep -qx secret "$SW_DIR/jobs/$job/log"
	run -1 as ann cat "$SW_DIR/jobs/$job/log"
	as ann sw-why "$SW_DIR" "$job"
	as ann sw-status "$SW_DIR"
}

@test "a job inherits none of the planner's files, and its environment is shown to nobody else" {
	job=$(as ann TOKEN=hunter2 sw-submit -- sh -c 'ls /proc/$$/fd; true')
	run as bob grep -rs hunter2 "$SW_DIR" "$SW_DIR/spool/$job.job"
	[ -z "$output" ]
	rounds_until archived "$job"
	grep -v ^sw-exec-local "box/jobs/$job/log" | same 0 1 2
	run as bob grep -rs hunter2 "$SW_DIR"
	[ -z "$output" ]
}

@test "only the owner and the admin can cancel" {
	first=$(as ann sw-submit -- sleep 300)
	second=$(as ann sw-submit -- sleep 300)
	run -1 as bob rm -f "$SW_DIR/spool/$first.job"
	round
	refuses "only its owner or the admin may cancel it" as bob sw-submit --cancel "$first"

	own=$(as bob sw-submit -- true)
	as bob sw-submit --cancel "$own"
	request=$(echo "$SW_DIR"/spool/*.cancel)
	repost "$request" "s/$own/$first/" "$request"
	run -0 round
	[[ $output == *"user 61002 may not cancel a job of user 61001" ]]
	is "$first" running

	as ann sw-submit --cancel "$first"
	sw-submit --cancel "$second"
	rounds_until archived "$first" "$second"
}

@test "only the owner can report for a job" {
	job=$(as ann sw-submit --epochs 9 -- sh -c 'sw-event --epoch 1 --batch 8; exec sleep 300')
	round
	events=$SW_DIR/jobs/$job/events
	soon test -s "$events"
	refuses "Permission denied" as bob sw-event --epoch 9 --batch 1 --seconds 0 "$events"
	run -1 as bob ln -sf /dev/null "$events"
	run -1 as ann ln -sf /dev/null "$events"
	run -1 as ann ln -sf /dev/null "$SW_DIR/jobs/$job/log"
	round
	gzip -dc box/latest/epochs.tsv.gz | columns job epoch batch | same "$job|1|8"
}

@test "no column, link or name makes a job another user's" {
	job=$(as bob sw-submit -- touch ran)
	repost "$SW_DIR/spool/$job.job" '$a user\tann' "$SW_DIR/spool/$job.job"
	run -0 round
	[[ $output == *"key: 'user' is not known" ]]

	# A sound request of ann's lies in her folder. Root makes the hard links that Linux denies bob.
	job=$(as ann sw-submit -- touch ran)
	as ann mv "$SW_DIR/spool/$job.job" draft
	as bob ln -s "$disk/ann/draft" "$SW_DIR/spool/$job.job"
	run -0 round
	[[ $output == *"it is not a regular file" ]]
	ln ann/draft "box/spool/$job.job"
	run -0 round
	[[ $output == *"it has another hard link"* ]]
	[ ! -e ann/ran ]
	[ ! -e bob/ran ]

	# Nor can bob take over a job of hers by its name, or cancel it through a link.
	hers=$(as ann sw-submit -- sleep 300)
	round
	job=$(as bob sw-submit -- touch ran)
	repost "$SW_DIR/spool/$job.job" "s/$job/$hers/" "$SW_DIR/spool/$hers.job"
	as ann sw-submit --cancel "$hers"
	mv box/spool/*.cancel ann/second-thoughts
	as bob ln -s "$disk/ann/second-thoughts" "$SW_DIR/spool/soft.cancel"
	ln ann/second-thoughts box/spool/hard.cancel
	run -0 round
	[ "$(grep -c 'is refused' <<<"$output")" = 3 ]
	{ sw-status box 2>/dev/null || [ $? = 1 ]; } | columns job user state | same "$hers|ann|running"
	[ "$(stat -c %U "box/jobs/$hers/log")" = ann ]
}

@test "users can neither run a round nor pause one" {
	refuses "only its owner, user 0, may run rounds here" as bob sw-round --act "$SW_DIR"
	run -1 as bob sw-exec-local act "$SW_DIR" /dev/null
	run -1 as bob touch "$SW_DIR/paused"
}

@test "an ordinary user's own folder runs that user's jobs, and takes no other's" {
	as ann sw-init --local --gpus 1 mine
	job=$(as ann sw-submit --dir mine -- touch ran)
	as ann sw-round --act mine
	soon grep -qs 'exit status 0' "ann/mine/jobs/$job/log"
	refuses "it takes only its owner's jobs" as bob sw-submit --dir ../ann/mine -- true
}

@test "on a full disk rounds fail and say so, jobs run on, and nothing is lost" {
	steady=$(as ann sw-submit -- sh -c 'until [ -e go ]; do sleep 0.1; done')
	round
	waiting=$(as bob sw-submit -- sh -c 'echo once >>starts')
	run -1 dd if=/dev/zero of=filler bs=4k
	for _ in 1 2; do refuses "No space left on device" round; done
	refuses "No space left on device" as bob sw-submit -- true
	run -1 sw-status box
	[[ $output == *"the last round failed"* ]]
	touch ann/go
	sleep 0.5
	rm filler
	rounds_until archived "$steady" "$waiting"
	columns outcome starts <box/archive.tsv | same 'done|1' 'done|1'
	same once <bob/starts
	sw-status box
}
