#include "slurm-parse/command.h"

#include <stdlib.h>
#include <string.h>

#include "slurm-parse/values.h"

extern char **environ;

/* The beginnings of the variables that silently filter or reformat a Slurm command's output. */
static const char unwanted[] = "SQUEUE_,SINFO_,SACCT_,SPRIO_,SSHARE_,SCONTROL_,SLURM_TIME_FORMAT=,"
			       "SLURM_BITSTR_LEN=,SLURM_CLUSTERS=,SLURM_JSON=,SLURM_YAML=,LC_ALL=";

static const char **
make_environment(void)
{
	size_t count = 0, kept = 0;

	while (environ[count] != NULL)
		count++;

	const char **variable = sw_alloc(count + 4, sizeof *variable);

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
first_error(char *text)
{
	char *rest;

	for (char *line = strtok_r(text, "\n", &rest); line != NULL;
	     line = strtok_r(NULL, "\n", &rest))
		if (strstr(line, "error: ") != NULL && strstr(line, ".conf") == NULL &&
		    strstr(line, "obsolete") == NULL && strstr(line, "defunct") == NULL &&
		    strstr(line, "deprecated") == NULL && strstr(line, "Ignoring") == NULL)
			return line;
	return NULL;
}

int
sw_slurm_command_run(struct sw_process *p, struct sw_error *e)
{
	const char **environment = make_environment(), *error;

	p->environment = environment;
	p->capture_stderr = true;

	int status = sw_process_run(p, e);
	/* A copy, because the caller may read standard error too. */
	char *errors = memcpy(sw_alloc(p->err.length + 1, 1), p->err.data, p->err.length);

	if (p->exit_status > 0) {
		for (size_t n = p->err.length; n > 0 && errors[n - 1] == '\n'; n--)
			errors[n - 1] = '\0';
		for (char *end = errors; (end = strchr(end, '\n')) != NULL;)
			*end = ';';
		sw_error_set(e, "%s: exit status %d: %.600s", p->argv[0], p->exit_status, errors);
	} else if (status == 0 && (error = first_error(errors)) != NULL) {
		status = sw_fail(e, "%.600s", error);
	}
	p->environment = NULL;
	free(errors);
	free(environment);
	return status;
}
