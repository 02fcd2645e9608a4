#include "slurm-parse/scontrol.h"

#include <pwd.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/number.h"
#include "slurm-parse/command.h"

static void
read_line(struct sw_scontrol *site, char *line)
{
	char *value = strchr(line, '=');

	if (value == NULL)
		return;
	*value++ = '\0';
	line[strcspn(line, " ")] = '\0';
	site->value = sw_grow(site->value, &site->room, site->count + 1, sizeof *site->value);
	site->value[site->count] = sw_arena_text(&site->arena, value + strspn(value, " "));
	sw_index_add(&site->index, sw_arena_text(&site->arena, line), site->count++);
}

int
sw_scontrol_ask(struct sw_scontrol *site, double timeout_s, struct sw_error *e)
{
	static const char *const argv[] = {"scontrol", "show", "config", NULL};
	struct sw_call call = {.argv = argv, .timeout_s = timeout_s};
	int status = sw_call_run(&call, e);
	char *rest;

	*site = (struct sw_scontrol){0};
	for (char *line = strtok_r(call.out.data, "\n", &rest); line != NULL;
	     line = strtok_r(NULL, "\n", &rest))
		read_line(site, line);
	sw_call_free(&call);
	if (status == 0 && *sw_scontrol_value(site, "SLURM_VERSION") == '\0')
		return sw_fail(e, "scontrol: its configuration has no SLURM_VERSION");
	return status;
}

const char *
sw_scontrol_value(const struct sw_scontrol *site, const char *name)
{
	size_t i = sw_index_find(&site->index, name);

	return i == SW_NONE ? "" : site->value[i];
}

double
sw_scontrol_number(const struct sw_scontrol *site, const char *name)
{
	double value;

	return sw_number_scan(sw_scontrol_value(site, name), &value) != NULL ? value : 0;
}

bool
sw_scontrol_says(const struct sw_scontrol *site, const char *name, const char *text)
{
	return strstr(sw_scontrol_value(site, name), text) != NULL;
}

bool
sw_scontrol_accounts(const struct sw_scontrol *site)
{
	return sw_scontrol_says(site, "AccountingStorageType", "slurmdbd");
}

/* SlurmUser is given as name(uid). */
static bool
runs_slurm(const struct sw_scontrol *site)
{
	const char *open = strchr(sw_scontrol_value(site, "SlurmUser"), '(');
	double uid;

	return open != NULL && sw_number_scan(open + 1, &uid) != NULL && uid == geteuid();
}

int
sw_scontrol_operator(
    const struct sw_scontrol *site, bool *yes, double timeout_s, struct sw_error *e)
{
	const struct passwd *me = getpwuid(geteuid());

	if ((*yes = geteuid() == 0 || runs_slurm(site)) || me == NULL ||
	    !sw_scontrol_accounts(site))
		return 0;

	struct sw_arena arena = {0};
	const char *const argv[] = {"sacctmgr", "--noheader", "--parsable2", "show", "user",
	    sw_arena_printf(&arena, "name=%s", me->pw_name), "format=AdminLevel", NULL};
	struct sw_call call = {.argv = argv, .timeout_s = timeout_s};
	int status = sw_call_run(&call, e);

	*yes = strstr(call.out.data, "Operator") != NULL || strstr(call.out.data, "Admin") != NULL;
	sw_call_free(&call);
	sw_arena_free(&arena);
	return status;
}

static int
check_hidden(const struct sw_scontrol *site, bool hidden, const char *what, double timeout_s,
    struct sw_error *e)
{
	bool allowed = !hidden;

	if (hidden && sw_scontrol_operator(site, &allowed, timeout_s, e) == -1)
		return -1;
	return allowed
	    ? 0
	    : sw_fail(e, "PrivateData=%s hides other users' %s from all but Operators", what, what);
}

int
sw_scontrol_reveals(
    const struct sw_scontrol *site, const char *what, double timeout_s, struct sw_error *e)
{
	return check_hidden(site, sw_scontrol_says(site, "PrivateData", what), what, timeout_s, e);
}

int
sw_scontrol_reveals_runs(const struct sw_scontrol *site, double timeout_s, struct sw_error *e)
{
	static const char *const argv[] = {"sacctmgr", "show", "configuration", NULL};
	struct sw_call call = {.argv = argv, .timeout_s = timeout_s};
	int status = sw_call_run(&call, e);
	bool hidden = false;
	char *rest;

	for (char *line = strtok_r(call.out.data, "\n", &rest); line != NULL;
	     line = strtok_r(NULL, "\n", &rest))
		hidden |= strstr(line, "PrivateData") == line && strstr(line, "jobs") != NULL;
	sw_call_free(&call);
	if (status == 0 && check_hidden(site, hidden, "jobs", timeout_s, e) == -1)
		return sw_fail_in(e, "slurmdbd");
	return status;
}

void
sw_scontrol_free(struct sw_scontrol *site)
{
	free(site->value);
	sw_index_free(&site->index);
	sw_arena_free(&site->arena);
	*site = (struct sw_scontrol){0};
}
