#include "slurm-parse/command.h"

#include <string.h>

#include "slurm-parse/values.h"

extern char **environ;

/* The beginnings of the variables that silently filter or reformat a Slurm command's output. */
static const char unwanted[] = "SQUEUE_,SINFO_,SACCT_,SPRIO_,SSHARE_,SCONTROL_,SLURM_TIME_FORMAT=,"
			       "SLURM_BITSTR_LEN=,SLURM_CLUSTERS=,SLURM_JSON=,SLURM_YAML=,LC_ALL=";

static const char **
make_environment(struct sw_arena *arena)
{
	size_t count = sw_list_count((const char *const *)environ), kept = 0;
	const char **variable = sw_arena_alloc(arena, (count + 4) * sizeof *variable);

	for (size_t i = 0; i < count; i++)
		if (!sw_list_has_prefix_of(unwanted, environ[i]))
			variable[kept++] = environ[i];
	variable[kept++] = "SLURM_TIME_FORMAT=%s";
	variable[kept++] = "SLURM_BITSTR_LEN=0";
	variable[kept] = "LC_ALL=C";
	return variable;
}

/* The first "error:" line. Those about an old slurm.conf are skipped: every command has them. */
static const char *
first_error(const char *text, struct sw_arena *arena)
{
	for (const char *line; (line = sw_list_take(&text, "\n", arena)) != NULL;)
		if (strstr(line, "error: ") != NULL && strstr(line, ".conf") == NULL &&
		    strstr(line, "obsolete") == NULL && strstr(line, "defunct") == NULL &&
		    strstr(line, "deprecated") == NULL && strstr(line, "Ignoring") == NULL)
			return line;
	return NULL;
}

int
sw_slurm_command_run(struct sw_process *p, struct sw_error *e)
{
	struct sw_arena arena = {0};
	const char *error = NULL;

	p->environment = make_environment(&arena);
	p->capture_stderr = true;

	int status = sw_process_run(p, e);

	if (p->exit_status > 0) {
		for (const char *rest = p->err.data, *line;
		     (line = sw_list_take(&rest, "\n", &arena)) != NULL;)
			error = sw_list_append(error, ";", line, &arena);
		sw_error_set(e, "%s: exit status %d: %.600s", p->argv[0], p->exit_status,
		    error != NULL ? error : "");
	} else if (status == 0 && (error = first_error(p->err.data, &arena)) != NULL) {
		status = sw_fail(e, "%.600s", error);
	}
	p->environment = NULL;
	sw_arena_free(&arena);
	return status;
}

char *
sw_slurm_output(
    const char *const *argv, double timeout_s, struct sw_arena *arena, struct sw_error *e)
{
	struct sw_process call = {.argv = argv, .timeout_s = timeout_s};
	char *output =
	    sw_slurm_command_run(&call, e) == 0 ? sw_arena_text(arena, call.out.data) : NULL;

	sw_process_free(&call);
	return output;
}
