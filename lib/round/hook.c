#include "round/hook.h"

#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

#include "os/files.h"
#include "os/process.h"

int
sw_hook_start(struct sw_state *state, const char *command, const char *input, struct sw_error *e)
{
	if (command == NULL)
		return 0;

	int in = open(input, O_RDONLY | O_CLOEXEC);

	if (in == -1)
		return sw_files_fail(input, e);

	int side = sw_process_detach(&in, 1, e);

	if (side != 0) {
		close(in);
		return side == -1 ? -1 : 0;
	}

	/* An alert must go out even if the log cannot be made. */
	int log = open(
	    sw_state_path(state, "hooks.log"), O_WRONLY | O_APPEND | O_CREAT | O_CLOEXEC, 0600);

	dup2(in, STDIN_FILENO);
	if (log != -1) {
		dup2(log, STDOUT_FILENO);
		dup2(log, STDERR_FILENO);
	}
	if (chdir(state->dir) == 0 && setenv("SW_DIR", state->dir, 1) == 0)
		sw_process_exec((const char *const[]){"/bin/sh", "-c", command, NULL});
	_exit(EXIT_FAILURE);
}
