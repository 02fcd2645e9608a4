#!/usr/bin/env bats
# Two real users on one machine, and a real full disk. `make check-users` runs this as root in a
# mount namespace of its own, where /etc/passwd and /etc/group have the users and nothing is shared.
# shellcheck disable=SC2016,SC2154 # jobs expand their own scripts; run sets variables
# shellcheck disable=SC2030,SC2031 # each test has its own SW_DIR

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
	install -D -t bin "$SW_BUILD"/bin/sw-{submit,job,event,why,status,report,round,exec-local,exec-slurm,init}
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

@test "an ordinary user's working day goes as the manual says, twice in a row" {
	working_day ann as ann bash
}

@test "a user can name each job at once, before any round, and yesterday's is not taken for it" {
	for day in 1 2; do
		as ann sw-submit --name train -- sh -c "sleep 0.3; echo $day >model"
		tsv n 1 2 | as ann sw-submit --name grid --each - -- touch ran
		as ann sw-submit --name judge --after train -- cp model "judged$day"
		as ann sw-job cancel grid
		during_rounds as ann sw-job wait judge
		same $day <"ann/judged$day"
	done
	# The note of her submissions stays small, and another cannot keep her from having one.
	seq 20000 >>box/spool/61001.names
	for name in a b; do as ann sw-submit --name $name -- touch ran; done
	holds "$(wc -c <box/spool/61001.names) < 100"
	as ann sw-job cancel --mine
	as ann touch "$SW_DIR/spool/61002.names"
	as bob sw-submit -- true 2>&1 | has 'until the next round, give true-.* by its full name'
	round
	as bob sw-submit -- true 2>&1 >/dev/null | same
	[ ! -e ann/ran ]
}

@test "an ordinary user has each verb of sw-job, and each file is written as that user" {
	as ann sw-submit --name a --hold --output out.txt -- echo hello
	as ann sw-job set --limit 100 a
	as ann sw-job release a
	as ann sw-job hold a
	round
	as ann sw-job show a | grep -e ^state -e ^limit | same 'state:       held' 'limit:       1m40s'
	as ann sw-job release a
	during_rounds as ann sw-job wait --any --timeout 60 a
	as ann sw-job log a | has 'exit status 0'
	as ann sw-job log --bare --follow a | same
	stat -c %U ann/out.txt | same ann
	as ann sw-job rerun a
	as ann sw-job cancel a
	during_rounds as ann sw-job wait a
	has ': cancelled$' <out
	same hello <ann/out.txt
	job=$(as bob sw-submit --output ../ann/out.txt -- echo his)
	rounds_until archived "$job"
	logged "$job" 'Permission denied'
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

@test "nobody else sees a job's command or parameters, before, during or after its run" {
	tsv token hunter2 hunter3 >ann/table
	row=$(as ann sw-submit --name s --each table --on-end ': hunter4' -- echo '{token}' | sed -n 1p)
	for stage in true round "rounds_until dropped $row"; do
		$stage
		as ann sw-job show s | has '^parameters: *token=hunter2'
		sw-job show "${row%.1}" | has '^command: *echo hunter3'
		for verb in show log; do
			run -1 as bob sw-job $verb "$row"
			[[ $output == *'only its owner or the admin'* || $stage == true ]]
			refuses 'no such job' as bob sw-job $verb "${row%.1}.*"
		done
		run as bob sh -c 'sw-job show --mine; sw-status --show --all; sw-why $SW_DIR "$0"
			find "$SW_DIR" -type f -exec gzip -dcf {} +; cat "$SW_DIR/spool/${0%.1}.job"' "$row"
		[[ $output != *hunter* ]]
	done
	as bob sw-job wait "$row"
}

@test "only the owner and the admin can change a job, and only the admin its weight and class" {
	hers=$(as ann sw-submit --gpus 3 -- true)
	his=$(as bob sw-submit --gpus 3 -- true)
	as ann sw-job set --limit 100 --mine
	round
	for verb in hold release 'set --limit 1' cancel; do
		# shellcheck disable=SC2086 # split on purpose
		refuses 'only its owner or the admin may' as bob sw-job $verb "$hers"
	done
	refuses 'only the admin may' as bob sw-job set --weight 9 "$his"

	# The executor goes by the request's owner, whatever it says.
	for edit in "s/$his/$hers/" "s/^jobs.*/jobs\t$hers;/" 's/^new-weight.*/&9/' 's/^new-class.*/&9/'; do
		as bob sw-job set --limit 1 "$his"
		request=$(echo "$SW_DIR"/spool/*.change)
		repost "$request" "$edit" "$request"
		run -0 round
		[[ $output == *'may not change a job of user 61001' || $output == *'only the admin may'* ]]
	done
	columns user limit_s weight priority_class <box/latest/jobs.tsv | sort | same 'ann|100|1|0' 'bob|1|1|0'
	sw-job set --weight 2 "$hers"
	as bob sw-job cancel --mine
	round
	columns user weight outcome <box/latest/jobs.tsv | sort | same 'ann|2|' 'bob|1|cancelled'
}

@test "only the owner can rerun a job, and it and its command for the end run as the owner" {
	job=$(as ann sw-submit --on-end 'id -un >>told' -- sh -c 'id -un >>who; false')
	rounds_until archived "$job"
	refuses 'only its owner may rerun it' as bob sw-job rerun "$job"
	refuses 'only its owner may rerun it' sw-job rerun "$job"
	again=$(as ann sw-job rerun --failed --mine)
	rounds_until archived "$again"
	soon sh -c '[ "$(wc -l <ann/told)" = 2 ]'
	cat ann/who ann/told | same ann ann ann ann
}

@test "a rerun waits for the latest rerun of another user's job, if that user made it" {
	data=$(as ann sw-submit --name data -- sh -c 'test -e fixed && sleep 1 && touch made')
	train=$(as bob sw-submit --after "$data" -- test -e ../ann/made)
	rounds_until archived "$data" "$train"
	forged=$(sw-submit --hold -- true)
	round
	echo "$data" >"box/jobs/$forged/replaces"
	refuses "it needs $data, which was not done" as bob sw-job rerun "$train"
	rounds_until archived "$(as ann sw-job rerun data)"
	touch ann/fixed
	data=$(as ann sw-job rerun data)
	round
	train=$(as bob sw-job rerun "$train")
	rounds_until archived "$train"
	cell "$train" outcome <box/archive.tsv | same 'done'
}

@test "a job that bears the name of another's sweep neither stands for it nor fills its cap" {
	row=$(tsv n 1 | as ann sw-submit --name s --each - --max-running 1 -- true)
	sweep=${row%.1}
	as ann sw-job hold s
	round
	his=$(tsv n 1 | as bob sw-submit --each - --max-running 1 -- sleep 300)
	repost "$SW_DIR/spool/${his%.1}.job" "s/${his%.1}/$sweep/; s/^sweep.*/&$sweep/" "$SW_DIR/spool/$sweep.job"
	round
	is "$sweep" running
	as ann sw-job release "$sweep"
	rounds_until archived "$row"
	as ann timeout 60 sw-job wait "$sweep"
}

@test "the executor never reads the copy of a request that its owner can edit" {
	job=$(as ann sw-submit -- touch ran)
	as ann sw-job hold "$job"
	round
	as ann sh -c 'chmod u+w "$0"; sed s/ran/edited/ "$0" >new; cat new >"$0"' "$SW_DIR/jobs/$job/request.tsv"
	as ann sw-job release "$job"
	rounds_until archived "$job"
	[ -e ann/ran ]
	[ ! -e ann/edited ]
}

@test "an interactive job runs as its owner, at a socket that is closed to others" {
	as ann sw-submit --interactive -- sh -c 'echo "$(id -un) $CUDA_VISIBLE_DEVICES"' >said 3>&- &
	soon compgen -G 'box/spool/*.job'
	socket=$(echo "$SW_DIR"/spool/*.tty)
	stat -c '%U %a' "$socket" | same 'ann 700'
	refuses 'its terminal has gone' as bob sw-exec-local attend "$SW_DIR" "$(basename "$socket" .tty)"
	run -1 as bob rm -f "$socket"
	rounds_until test -s said
	wait $!
	same 'ann 0' <said
}

@test "in a new folder a colleague's one job does not wait behind a sweep" {
	{ echo n; seq 20; } | as ann sw-submit --name s --each - --gpus 2 -- sh -c 'until [ -e go ]; do sleep 0.05; done'
	round
	his=$(as bob sw-submit --gpus 2 -- true)
	round
	touch ann/go
	rounds_until archived "$his"
	columns user <box/archive.tsv | sed -n 1,2p | same ann bob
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

# untrusted PATH CAUSE: every tool that would write to the folder or run its hook refuses, and says why.
untrusted() {
	local tool

	for tool in sw-round 'sw-round --act --watch 0.1' 'sw-status --alert' "sw-exec-local act $SW_DIR /dev/null" \
		'sw-exec-local gather out' "sw-exec-local init $SW_DIR" 'sw-exec-local reserve fan' \
		'sw-submit -- true' 'sw-job cancel --mine' "sw-exec-slurm gather --now 1 $SW_DIR out" \
		"sw-exec-slurm act $SW_DIR /dev/null" 'sw-exec-slurm undo'; do
		# shellcheck disable=SC2086 # split on purpose
		refuses "$disk/$1: $2" env PATH="$disk/bin" $tool
	done
}

BOBS='user 61002 owns it, and could change what is run; do without it, or inspect it and use chown -h 0'
OPEN='others could change what is run; use chmod go-w'

@test "root refuses a folder below one that another user controls, until the remedy is applied" {
	mkdir -p top/sub
	sw-init --local --gpus 1 top/sub/box
	SW_DIR=$disk/top/sub/box
	chown bob top
	untrusted top "$BOBS"
	refuses "$disk/top: $BOBS" env -C top/sub sw-round box
	refuses "$disk/top: $BOBS" sw-init --local --gpus 1 top/sub/new
	[ ! -e top/sub/new ]
	as bob sw-job show --mine
	chown -h 0 top
	chmod o+w top
	untrusted top "$OPEN, or chmod +t"
	chmod +t top
	sw-round
	chmod 775 top
	sw-round
	setfacl -m u:bob:rwx top
	untrusted top "$OPEN"
	setfacl -b top
	chmod 775 top
	chgrp vision top
	untrusted top "$OPEN"
}

@test "root follows only its own links to a folder, and only through its own folders" {
	mkdir -m 1777 public
	ln -s ../box public/ours
	ln -s "$disk/public/./ours" again
	sw-round again
	as bob ln -s ../box ../public/his
	SW_DIR=$disk/public/his untrusted public/his "$BOBS"
	ln -s ../box bob/ours
	ln -s bob/ours detour
	SW_DIR=$disk/detour untrusted bob "$BOBS"

	mkdir -m 700 empty
	as bob ln -s ../empty ../public/new
	refuses "$disk/public/new: $BOBS" sw-init --local --gpus 1 public/new
	stat -c %a empty | same 700
	rmdir empty
}

@test "a configuration that another user could change is not read, and its hook is not run" {
	configure config alert-hook 'touch hooked'
	round --now 1000000000
	echo nonsense >>box/config.tsv
	chown bob box/config.tsv
	untrusted box/config.tsv "$BOBS"
	chown 0 box/config.tsv
	sed -i /nonsense/d box/config.tsv
	for file in config.tsv executor.tsv; do
		chmod o+w box/$file
		untrusted box/$file "$OPEN"
		chmod o-w box/$file
		mv box/$file bob
		ln -s ../bob/$file box
		untrusted bob "$BOBS"
		mv bob/$file .
		ln -sf ../$file box
	done
	refuses 'only its owner, user 0' as bob sw-status --alert
	[ ! -e box/alerted-stale ]
	run -1 sw-status --alert
	soon test -e box/hooked
}

@test "root refuses folders of its state that are open or another's, and a table behind another's folder" {
	round
	for folder in exec history history/0000000001 jobs backup; do
		mode=$(stat -c %a box/$folder)
		chmod 0777 box/$folder
		refuses "$SW_DIR/$folder: $OPEN" round
		chmod "$mode" box/$folder
		chown bob box/$folder
		refuses "$SW_DIR/$folder: $BOBS" round
		chown 0 box/$folder
	done
	chown bob box/spool
	refuses "$SW_DIR/spool: $BOBS" round
	chown 0 box/spool
	sw-exec-local reserve later --from 4000000000
	for table in {accounts,cluster,settings,reservations}.tsv; do
		chown bob "box/$table"
		refuses "$SW_DIR/$table: $BOBS" round
		chown 0 "box/$table"
		chmod o+w "box/$table"
		refuses "$SW_DIR/$table: $OPEN" round
		chmod o-w "box/$table"
	done
	chown bob box/history/0000000001/priors.tsv
	refuses "priors.tsv: $BOBS" round
	chown 0 box/history/0000000001/priors.tsv
	mv box/accounts.tsv bob
	ln -s ../bob/accounts.tsv box
	refuses "$disk/bob: $BOBS" round
}

@test "the remedies for an open spool and an open folder leave users able to submit" {
	chmod 777 box/spool
	refuses "$SW_DIR/spool: others could change what is run; use chmod 1733" round
	chmod go-w box/spool
	refuses "$SW_DIR/spool: its mode does not let you write to it; the admin can use chmod 1733" \
		as bob sw-submit -- true
	chmod 1733 box/spool
	before=$(as bob sw-submit -- true)
	chmod -R a+rwX box
	run -1 round
	(cd box && eval "${output#*run this in "$SW_DIR": }")
	after=$(as bob sw-submit -- true)
	rounds_until archived "$before" "$after"
}

@test "no job runs from a queue that was open, nor from what another user left there" {
	job=$(as bob sw-submit -- sh -c 'id -un >who')
	sw-round >/dev/null
	request=$SW_DIR/exec/requests/61002-$job
	chmod 755 box/exec
	chmod 777 box/exec/jobs
	refuses "$SW_DIR/exec/jobs: $OPEN" round
	chmod go-w box/exec/jobs
	for path in "$SW_DIR"/{exec/jobs/"$job",jobs/"$job"{,/journal}} "$request"; do
		chown bob "$path"
		refuses "$path: $BOBS" round
		sw-exec-local act box box/latest/actions.tsv | has "failed.$path: $BOBS"
		chown 0 "$path"
	done
	mv "$request" bob/request
	ln -s "$disk/bob/request" "$request"
	refuses "$request: it is a link" round
	[ ! -e bob/who ]
	mv bob/request "$request"
	# A refused request stays its user's, and stops nothing.
	as bob mkdir -m 777 "$SW_DIR/spool/folder.job"
	as bob ln -s /etc "$SW_DIR/spool/link.job"
	rounds_until archived "$job"
	same bob <bob/who
}

@test "root does not rerun a command that another user could have written" {
	job=$(sw-submit -- true)
	rounds_until archived "$job"
	chown bob "box/jobs/$job/request.tsv"
	refuses "$SW_DIR/jobs/$job/request.tsv: $BOBS" sw-job rerun "$job"
}

@test "a service user's folder works below a group's, and root writes nothing there as root" {
	install -d -m 2775 -o bob -g vision lab
	as ann sh -c 'umask 002; mkdir ../lab/box; sw-init --local --gpus 1 ../lab/box'
	SW_DIR=$disk/lab/box
	job=$(as ann sw-submit -- true)
	as ann sh -c 'umask 002; sw-round --act'
	soon grep -qs 'exit status 0' "lab/box/jobs/$job/log"
	as ann sw-round --act
	for tool in sw-round 'sw-status --alert' 'sw-submit -- true' 'sw-job cancel --mine' \
		"sw-exec-local init $SW_DIR" 'sw-exec-local reserve fan' 'sw-init --local --gpus 1 ann'; do
		# shellcheck disable=SC2086 # split on purpose
		refuses 'only its owner, user 61001, may run rounds here; run this as that user' $tool
	done
	find lab/box ann ! -user ann | same
}

# No command of Slurm's is on this PATH, so each verb fails once it needs one.
@test "sw-exec-slurm becomes the folder's owner before it reads or writes" {
	as ann sh -c 'sw-init --local --gpus 1 state; mkdir out; touch state/paused
		sed -i s/local/slurm/ state/config.tsv; printf "key\tvalue\nlevel\tadvisory\n" >state/executor.tsv
		printf "time\tlevel\n1\tadvisory\n" >state/levels.tsv'
	run -1 env PATH="$disk/bin" sw-exec-slurm gather --now 1 ann/state ann/out
	[[ $output == *'cannot run it'* ]]
	columns level <ann/state/levels.tsv | same advisory report
	find ann ! -user ann | same
	rm ann/state/paused
	install -d -m 700 closed
	refuses 'Permission denied' env PATH="$disk/bin" sw-exec-slurm act ann/state closed/actions.tsv
}

@test "nothing is written through a link in a state folder, or through another user's link to events" {
	sw-exec-local reserve old
	mv box/reservations.tsv before
	for file in reservations.tsv lock exec/lock; do
		cp before target
		ln -sf "$disk/target" box/$file
		run -1 sh -c 'sw-round && sw-exec-local reserve fan'
		[[ $output == *"$SW_DIR/$file: it is a link, which is not followed here; put the file itself"* ]]
		cmp target before
		rm box/$file
	done

	mkdir -p box/work/deep
	as bob touch kept
	ln -s "$disk/bob" box/work/deep/link
	round
	[ -e bob/kept ]

	mkdir -m 777 events
	as ann touch notes
	as bob ln -s ../ann/notes ../events/7
	refuses 'events/7: it is a link' as ann sw-event --epoch 1 --batch 8 ../events/7
	refuses 'events/7: it is a link' sw-event --epoch 1 --batch 8 events/7
	[ ! -s ann/notes ]
	as ann ln -s ../ann/notes ../events/8
	as ann sw-event --epoch 1 --batch 8 ../events/8
	cut -f 1,2 ann/notes | same $'1\t8'
}

@test "a log that fills the disk is cut, and its job and the others go on" {
	job=$(as ann sw-submit -- sh -c 'echo first; until [ -e fill ]; do sleep 0.1; done
		cat /dev/zero; until [ -e go ]; do sleep 0.1; done')
	round
	touch ann/fill
	soon logged "$job" 'the log had filled the disk'
	next=$(as bob sw-submit -- true)
	rounds_until archived "$next"
	touch ann/go
	rounds_until archived "$job"
	columns job outcome <box/archive.tsv | same "$next|done" "$job|done"
	logged "$job" '^first$'
}

@test "a job that fills the disk is cancelled by its owner alone, and rounds then go on" {
	job=$(as ann sw-submit -- sh -c 'until [ -e fill ]; do sleep 0.1; done
		cat /dev/zero >big; exec sleep 300')
	round
	touch ann/fill
	pid=$(journal "$job" start pid)
	soon sh -c '[ "$(stat -f -c %a .)" = 0 ]'
	refuses "No space left" round
	run -1 as bob sw-job cancel "$job"
	alive "$pid"
	as ann sw-job cancel "$job"
	soon gone "$pid"
	rm ann/big
	next=$(as bob sw-submit -- true)
	rounds_until archived "$job" "$next"
	columns job outcome <box/archive.tsv | same "$job|cancelled" "$next|done"
}

@test "a waiting job whose new limit is cut stays in the queue" {
	configure executor max-limit 1h
	job=$(as ann sw-submit --hold -- true)
	round
	as ann sw-job set --limit 2h "$job" 2>&1 | has 'it is cut to 1h00m'
	round
	round
	shown limit "$job" | same 1h00m
	is "$job" held
}

@test "an owner can shorten a limit that the admin raised, and loses none of it by asking for more" {
	configure executor max-limit 1h
	job=$(as ann sw-submit --hold -- true)
	sw-job set --limit 4h "$job"
	round
	as ann sw-job set --limit 3h "$job" 2>&1 | same
	round
	shown limit "$job" | same 3h00m
	as ann sw-job set --limit 5h "$job" 2>&1 | has 'it is cut to 3h00m'
	round
	shown limit "$job" | same 3h00m
}

@test "the admin's limits hold for each user, and two users' parts share a GPU" {
	tsv 'node|gpus|gpu_mem_gib' 'box|2|24' >box/cluster.tsv
	configure executor user-gpus 0.5
	configure executor max-limit 1h
	first=$(as ann sw-submit --gpu-mem 12G -- sleep 300)
	second=$(as ann sw-submit --gpu-mem 12G -- sleep 300)
	other=$(as bob sw-submit --gpu-mem 12G --mem 20M -- \
		sh -c 'until [ -e go ]; do sleep 0.1; done; dd if=/dev/zero bs=60M count=1 | sleep 300')
	round
	is "$second" held
	for job in "$first" "$other"; do journal "$job" dispatch place; done | same box:0 box:0
	as ann sw-job set --limit 2h "$first"
	sw-job set --limit 2h "$second"
	touch bob/go
	rounds_until archived "$other"
	as bob sw-job show "$other" | has 'failed: stopped: it used .* of RAM, and had asked for 20M'
	is "$first" running
	shown limit "$first" "$second" | same 1h00m 2h00m
}
