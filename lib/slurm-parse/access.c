#include "slurm-parse/access.h"

#include <pwd.h>
#include <string.h>
#include <unistd.h>

#include "base/number.h"
#include "slurm-parse/command.h"

bool
sw_access_has_database(const struct sw_slurm_config *config)
{
	return sw_slurm_config_contains(config, "AccountingStorageType", "slurmdbd");
}

/* SlurmUser is given as name(uid). */
static bool
is_slurm_user(const struct sw_slurm_config *config)
{
	const char *open = strchr(sw_slurm_config_value(config, "SlurmUser"), '(');
	double uid;

	return open != NULL && sw_number_scan(open + 1, &uid) != NULL && uid == geteuid();
}

int
sw_access_is_operator(const struct sw_slurm_config *config, double timeout_s, struct sw_error *e)
{
	const struct passwd *me = getpwuid(geteuid());

	if (geteuid() == 0 || is_slurm_user(config))
		return 1;
	if (me == NULL || !sw_access_has_database(config))
		return 0;

	struct sw_arena arena = {0};
	const char *const argv[] = {"sacctmgr", "--noheader", "--parsable2", "show", "user",
	    sw_arena_printf(&arena, "name=%s", me->pw_name), "format=AdminLevel", NULL};
	struct sw_process call = {.argv = argv, .timeout_s = timeout_s};
	int status = sw_slurm_command_run(&call, e);

	if (status == 0)
		status = strstr(call.out.data, "Operator") != NULL ||
		    strstr(call.out.data, "Admin") != NULL;
	sw_process_free(&call);
	sw_arena_free(&arena);
	return status;
}

/* `source` is the configuration whose PrivateData counts. */
static int
check_private(const struct sw_slurm_config *config, const struct sw_slurm_config *source,
    const char *what, double timeout_s, struct sw_error *e)
{
	int allowed = sw_slurm_config_contains(source, "PrivateData", what)
	    ? sw_access_is_operator(config, timeout_s, e)
	    : 1;

	if (allowed == 0)
		return sw_fail(
		    e, "PrivateData=%s hides other users' %s from all but Operators", what, what);
	return allowed == 1 ? 0 : -1;
}

int
sw_access_check(
    const struct sw_slurm_config *config, const char *what, double timeout_s, struct sw_error *e)
{
	return check_private(config, config, what, timeout_s, e);
}

/* sacctmgr prints slurmdbd's parameters after the controller's, so its PrivateData wins. */
int
sw_access_check_database(const struct sw_slurm_config *config, double timeout_s, struct sw_error *e)
{
	struct sw_slurm_config database;
	int status = sw_slurm_config_query(&database, "sacctmgr", timeout_s, e);

	if (status == 0 && check_private(config, &database, "jobs", timeout_s, e) == -1)
		status = sw_fail_in(e, "slurmdbd");
	sw_slurm_config_free(&database);
	return status;
}
