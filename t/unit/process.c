/* The runner of child processes, and the layer for Slurm's commands on top of it. */
#define _DEFAULT_SOURCE /* NOLINT(bugprone-reserved-identifier) */

#include <fcntl.h>
#include <math.h>
#include <signal.h>
#include <string.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "check.h"
#include "slurm-parse/command.h"

#define SHELL(script) ((const char *const[]){"sh", "-c", (script), NULL})

enum { LOCK_FD = 9, BIG = 1 << 20 };

static bool unkillable;
static pid_t killed;

/* This replaces the C library's, to stand for a child that hangs in a driver and cannot die. */
int
kill(pid_t pid, int sig)
{
	killed = pid;
	return unkillable ? 0 : (int)syscall(SYS_kill, pid, sig);
}

static void
expect(struct sw_process p, const char *out, const char *error)
{
	struct sw_error e = {""};
	int status = sw_process_run(&p, &e);

	CHECK(status == (error[0] == '\0' ? 0 : -1), "%s", e.text);
	CHECK(strcmp(e.text, error) == 0, "%s", e.text);
	CHECK(strcmp(p.out.data, out) == 0, "%.80s", p.out.data);
	sw_process_free(&p);
}

static void
expect_slurm(const char *script, const char *error)
{
	struct sw_process call = {.argv = SHELL(script), .timeout_s = 60};
	struct sw_error e = {""};

	CHECK(sw_slurm_command_run(&call, &e) == (error[0] == '\0' ? 0 : -1), "%s: %s", script,
	    e.text);
	CHECK(strcmp(e.text, error) == 0, "%s", e.text);
	sw_process_free(&call);
}

static void
test_streams(void)
{
	char *big = memset(sw_alloc(BIG + 1, 1), 'x', BIG);

	expect((struct sw_process){SHELL("cat"), .input = big, .timeout_s = INFINITY}, big, "");
	expect((struct sw_process){SHELL("exit 127"), .input = big, .timeout_s = 60}, "",
	    "sh: exit status 127");
	expect((struct sw_process){SHELL("echo a; kill -9 $$"), .timeout_s = 60}, "a\n",
	    "sh: killed by signal 9");
	expect((struct sw_process){(const char *const[]){"/dev/null/x", NULL}, .timeout_s = 60}, "",
	    "/dev/null/x: cannot run it: Not a directory");
	/* The grandchild writes until its pipe is closed. */
	expect((struct sw_process){SHELL("yes >&2 & echo a"), .timeout_s = INFINITY,
		   .capture_stderr = true},
	    "a\n", "");
	free(big);
}

static void
test_inheritance(void)
{
	const char *const *argv = SHELL("test -e /dev/fd/9");
	int fd = open("/dev/null", O_RDONLY);

	CHECK(fd != -1 && dup2(fd, LOCK_FD) == LOCK_FD, "no descriptor");
	expect((struct sw_process){argv, .timeout_s = 60, .inherit_files = true}, "", "");
	expect((struct sw_process){argv, .timeout_s = 60}, "", "sh: exit status 1");
	expect_slurm("test ! -e /dev/fd/9", "");
}

static void
test_timeout(void)
{
	struct sw_process hang = {SHELL("exec sleep 600"), .timeout_s = 0.1};
	int status = 0;

	expect(hang, "", "sh: no answer in 0.1 s");
	CHECK(waitpid(killed, &status, 0) == -1 || WIFSIGNALED(status), "it was not killed");
	unkillable = true;
	expect(hang, "", "sh: no answer in 0.1 s");
	unkillable = false;
	CHECK(waitpid(killed, NULL, WNOHANG) == 0, "the runner waited for its end");
	kill(killed, SIGKILL);
}

/* The pipe ends only when every process that inherited it has gone. */
static void
test_group(void)
{
	int end[2];
	char byte;

	CHECK(pipe(end) == 0, "no pipe");
	expect((struct sw_process){SHELL("sleep 600 | sleep 600"), .timeout_s = 0.2,
		   .inherit_files = true, .own_group = true},
	    "", "sh: no answer in 0.2 s");
	close(end[1]);
	CHECK(read(end[0], &byte, 1) == 0, "the pipe has not ended");
}

int
main(void)
{
	test_streams();
	test_inheritance();
	test_timeout();
	test_group();
	setenv("SQUEUE_USERS", "ann", 1);
	expect_slurm("test \"$SQUEUE_USERS,$SLURM_TIME_FORMAT\" = ,%s", "");
	expect_slurm("printf 'a\\nb\\n\\n' >&2; exit 3", "sh: exit status 3: a;b");
	expect_slurm("printf 'error: x is defunct\\nerror: no\\n' >&2", "error: no");
	return 0;
}
