/* For initgroups and setgroups. */
#define _DEFAULT_SOURCE /* NOLINT(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp) */

#include "os/user.h"

#include <errno.h>
#include <grp.h>
#include <pwd.h>
#include <string.h>
#include <unistd.h>

#include "os/files.h"

int
sw_user_become(uid_t uid, gid_t gid, struct sw_error *e)
{
	if (geteuid() != 0)
		return 0;

	const struct passwd *user = getpwuid(uid);
	gid_t group = user != NULL ? user->pw_gid : gid;
	int grouped = user != NULL ? initgroups(user->pw_name, group) : setgroups(0, NULL);

	/* Root in a user namespace may not set groups. That is harmless for root's own job. */
	if ((grouped == -1 && uid != 0) || setgid(group) == -1 || setuid(uid) == -1)
		return sw_fail(
		    e, "cannot become user %lu: %s", (unsigned long)uid, strerror(errno));
	return 0;
}

int
sw_user_become_owner(const char *folder, struct sw_error *e)
{
	struct stat status;

	if (stat(folder, &status) == -1)
		return sw_files_fail(folder, e);
	return status.st_uid == 0 ? 0 : sw_user_become(status.st_uid, status.st_gid, e);
}
