#!/usr/bin/env bats
# Which processes of a job get its stop signal. t/frameworks has the real loaders and launchers.
# shellcheck disable=SC2016,SC2154 # jobs expand their own scripts; submit sets variables

load helper
load live

setup() {
	cd "$BATS_TEST_TMPDIR" || return
	box 1
	# usage: saver.py [fork | spawn | rank | crash]. It prints as it saves, and needs its
	# helper until then.
	cat >saver.py <<-'END'
		import multiprocessing, os, signal, sys, time

		def help_out():
		    # As a loader's worker does, it catches the signal only to die.
		    if how == "fork":
		        signal.signal(signal.SIGTERM, lambda *_: os._exit(1))
		    open("helping", "w").close()
		    time.sleep(300)

		def save(name, helper=None):
		    told = []
		    signal.signal(signal.SIGTERM, lambda *_: told.append(1))
		    open(name + ".ready", "w").close()
		    while not told:
		        time.sleep(0.02)
		    time.sleep(0.3)
		    print("saving", flush=True)
		    if helper is None or helper.is_alive():
		        open(name, "w").write(f"{len(told)}\n")
		    if helper is not None:
		        helper.kill()

		how = (sys.argv + [""])[1]
		if __name__ == "__main__":
		    helper = None
		    if how in ("fork", "spawn"):
		        helper = multiprocessing.get_context(how).Process(target=help_out)
		        helper.start()
		        while not os.path.exists("helping"):
		            time.sleep(0.02)
		    if how == "rank":
		        multiprocessing.get_context("spawn").Process(target=save, args=["rank"]).start()
		        while not os.path.exists("rank.ready"):
		            time.sleep(0.02)
		    save("saved", helper)
		    sys.exit(3 if how == "crash" else 75)
	END
}

# stops COMMAND ...: runs it until it is ready, and cancels it. It must end within its grace.
stops() {
	job=$(sw-submit --grace "${GRACE:-60}" -- "$@")
	round
	soon test -e saved.ready
	sw-job cancel "$job"
	rounds_until archived "$job"
	sw-job log "$job" | tee log
	run -1 grep 'killed after' log
}

# outlasts_signal COMMAND ...: the same, with a script as $0 that ends some time after the signal.
outlasts_signal() {
	stops "$@" 'touch saved.ready; until [ -e go ]; do sleep 0.05; done' &
	soon test -e saved.ready
	soon grep -qw cancel box/jobs/*/journal
	sleep 3
	touch go
	wait $!
}

@test "a program gets the signal once, and its helper is spared, whether forked or spawned" {
	for how in fork spawn; do
		rm -f saved* helping
		stops python3 saver.py $how
		same 1 <saved
	done
}

@test "a rank that a trainer started gets it too" {
	stops python3 saver.py rank
	same 1 <rank
}

@test "a script without exec lets its program save, and does not go on to its next command" {
	for shell in sh bash; do
		rm -f saved*
		stops $shell -c 'python3 saver.py fork; touch evaluated'
		same 1 <saved
		[ ! -e evaluated ]
		rm helping
	done
}

@test "a script cleans up on EXIT only after its program has saved, and has time for that" {
	stops bash -c 'trap "sleep 1.5 && cp saved kept" EXIT; python3 saver.py; touch evaluated'
	same 1 <kept
	[ ! -e evaluated ]
}

@test "the readers of a pipe stay, to the last line" {
	stops bash -c 'python3 saver.py | tee copy | { cat; sleep 1.5; echo closed; } >last'
	same 1 <saved
	same saving <copy
	same saving closed <last
}

@test "a launcher is spared, if it reads its program's output or would signal a whole group" {
	stops python3 -c 'import subprocess
print(subprocess.run(["sh", "-c", "python3 saver.py; true"], capture_output=True).stdout)
raise SystemExit(241)  # as conda does when its shell has died of SIGTERM'
	same 1 <saved
	has "b'saving" <log
	matching crashed log | same
	rm saved*
	stops timeout 300 python3 saver.py spawn
	same 1 <saved
}

@test "a program gets the signal once, whether or not its script's trap passes it on" {
	for trap in 'sleep 0.05; kill $p' :; do
		rm -f saved*
		stops bash -c 'trap "$0; wait \$p" TERM; python3 saver.py & p=$!; wait' "$trap"
		same 1 <saved
	done
}

@test "a program gets the signal once if the trap passes it on through timeout" {
	sed -i 's/time.sleep(0.3)/time.sleep(2)/' saver.py
	stops bash -c 'trap "kill \$p; wait \$p" TERM; timeout 300 python3 saver.py & p=$!; wait'
	same 1 <saved
}

@test "a trap ends in time though a script with no trap stands between it and the program" {
	for inner in '& p=$!; wait' ''; do
		rm -f saved*
		stops bash -c 'trap "kill \$p; wait; touch saved.too" TERM; sh -c "python3 saver.py; touch evaluated" '"$inner"
		same 1 <saved
		[ -e saved.too ]
		[ ! -e evaluated ]
	done
}

@test "a script with a trap may complete its present command" {
	outlasts_signal bash -c 'trap "stop=1" TERM; sh -c "$0"; echo "$? $stop" >saved'
	same '0 1' <saved
}

@test "a long command makes way for the trap, while what the script started with & still lives" {
	GRACE=16 stops sh -c 'sleep 300 & trap "sleep 0.3; grep -c State:.S /proc/$!/status >saved; exit" TERM
		sh -c "touch saved.ready; exec sleep 300"'
	same 1 <saved
}

@test "a job with no handler ends at once, even if a helper of its has one" {
	stops sh -c 'sleep 300 | sleep 300 & touch saved.ready; sleep 300; touch evaluated'
	[ ! -e evaluated ]
	rm saved.ready
	stops python3 -c 'import subprocess, time; subprocess.Popen(["python3", "saver.py"]); time.sleep(300)'
}

@test "a program that ignores the signal may complete, and its script with it" {
	outlasts_signal sh -c 'env --ignore-signal=TERM sh -c "$0" | cat; touch evaluated'
	[ -e evaluated ]
}

@test "a crash while saving is shown, though a script stands above the program" {
	stops bash -c 'python3 saver.py crash | tee copy; true'
	has 'exit status 3' <log
}

@test "a script goes on, and is done, if its program reports its last epoch and exits with 0" {
	cat >last.sh <<-'END'
		trap 'sw-event --epoch 1 --batch 8 --seconds 0.1; exit 0' TERM
		touch ready
		while :; do sleep 0.05; done
	END
	submit a 'sh last.sh; touch evaluated' --preemptible --epochs 1
	round
	soon test -e ready
	tsv 'job|action|place' "$a|lapse|" | sw-exec-local act box | columns result | same pending
	rounds_until archived "$a"
	cell "$a" outcome starts <box/archive.tsv | same 'done|1'
	[ -e evaluated ]
}

@test "a script is not done if the program that saved began after the last epoch" {
	sed 's/else 75/else 0/' saver.py >second.py
	for trap in '' 'trap "wait; exit 0" TERM;'; do
		rm -f saved saved.ready
		submit a "$trap"'[ -e saved ] && exit
			sw-event --epoch 1 --batch 8 --seconds 0.1; sleep 0.1; python3 second.py & wait' \
			--preemptible --epochs 1
		round
		soon test -e saved.ready
		tsv 'job|action|place' "$a|lapse|" | sw-exec-local act box | columns result | same pending
		rounds_until archived "$a"
		cell "$a" outcome starts <box/archive.tsv | same 'done|2'
	done
}

@test "the log tells of work that a script left running, but not of a reader that was about to end" {
	forgot=$(sw-submit -- sh -c 'sleep 300 & sleep 300 &')
	fine=$(sw-submit -- bash -c 'exec > >(tee copy); echo trained')
	rounds_until archived "$forgot" "$fine"
	sw-job log "$forgot" | has 'left 2 processes running, which had to be stopped'
	sw-job log "$fine" | matching left | same
	same trained <copy
}
