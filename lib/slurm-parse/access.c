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
sw_access_rights(const struct sw_slurm_config *config, double timeout_s, struct sw_error *e)
{
	const struct passwd *me = getpwuid(geteuid());

	if (geteuid() == 0 || is_slurm_user(config))
		return SW_ADMINISTRATOR;
	if (me == NULL || !sw_access_has_database(config))
		return SW_PLAIN_USER;

	struct sw_arena arena = {0};
	const char *level = sw_slurm_output(
	    SW_ARGV("sacctmgr", "--noheader", "--parsable2", "show", "user",
		sw_arena_printf(&arena, "name=%s", me->pw_name), "format=AdminLevel"),
	    timeout_s, &arena, e);
	int rights = level == NULL              ? -1
	    : strstr(level, "Admin") != NULL    ? SW_ADMINISTRATOR
	    : strstr(level, "Operator") != NULL ? SW_OPERATOR
						: SW_PLAIN_USER;

	sw_arena_free(&arena);
	return rights;
}

bool
sw_access_is_private(const struct sw_slurm_config *config)
{
	return sw_lists_overlap(
	    sw_slurm_config_value(config, "PrivateData"), "jobs,usage,accounts,users");
}

/* `source` is the configuration whose PrivateData counts. */
static int
check_private(const struct sw_slurm_config *config, const struct sw_slurm_config *source,
    const char *what, double timeout_s, struct sw_error *e)
{
	int allowed = sw_slurm_config_contains(source, "PrivateData", what)
	    ? sw_access_rights(config, timeout_s, e)
	    : SW_OPERATOR;

	if (allowed == SW_PLAIN_USER)
		return sw_fail(
		    e, "PrivateData=%s hides other users' %s from all but Operators", what, what);
	return allowed == -1 ? -1 : 0;
}

int
sw_access_check(
    const struct sw_slurm_config *config, const char *what, double timeout_s, struct sw_error *e)
{
	return check_private(config, config, what, timeout_s, e);
}

/* sacctmgr prints slurmdbd's parameters after the controller's, so its PrivateData wins. */
int
sw_access_check_database(
    const struct sw_slurm_config *config, bool *is_private, double timeout_s, struct sw_error *e)
{
	struct sw_slurm_config database = {0};
	int status = sw_slurm_config_query(
	    &database, SW_ARGV("sacctmgr", "show", "configuration"), timeout_s, e);

	if (status == 0 && check_private(config, &database, "jobs", timeout_s, e) == -1)
		status = sw_fail_in(e, "slurmdbd");
	*is_private |= sw_access_is_private(&database);
	sw_slurm_config_free(&database);
	return status;
}
