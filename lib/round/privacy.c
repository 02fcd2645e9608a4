#include "round/privacy.h"

#include <errno.h>
#include <unistd.h>

#include "base/list.h"
#include "os/files.h"

/* Any other folder is the admin's, or that of the jobs' events. */
#define CLOSED_FOLDERS "history,work,exec,backup,damaged"
#define OPEN_FILES "config.tsv,settings.tsv,executor.tsv"

bool
sw_privacy_is_on(struct sw_state *state)
{
	return sw_files_exist(sw_state_path(state, SW_OWNERS));
}

bool
sw_privacy_excludes_caller(struct sw_state *state)
{
	return sw_privacy_is_on(state) && access(sw_state_path(state, "history"), X_OK) == -1 &&
	    errno == EACCES;
}

int
sw_privacy_turn_on(struct sw_state *state, struct sw_error *e)
{
	return sw_files_folder(sw_state_path(state, SW_OWNERS), 0711, e) == -1
	    ? -1
	    : sw_privacy_enforce(state, e);
}

/* A table that the admin has handed to another user is that user's to close. */
int
sw_privacy_enforce(struct sw_state *state, struct sw_error *e)
{
	struct sw_dir_entries all;

	if (!sw_privacy_is_on(state))
		return 0;
	umask(077);
	if (sw_files_list(&all, state->dir, &state->arena, e) == -1)
		return -1;
	for (size_t i = 0; i < all.count; i++) {
		const char *path = sw_state_path(state, all.name[i]);
		struct stat file;

		if (lstat(path, &file) == -1 || file.st_uid != geteuid() || !(file.st_mode & 077))
			continue;
		if ((S_ISDIR(file.st_mode)
			    ? sw_list_has(CLOSED_FOLDERS, all.name[i])
			    : S_ISREG(file.st_mode) && !sw_list_has(OPEN_FILES, all.name[i])) &&
		    chmod(path, file.st_mode & 0700) == -1)
			return sw_files_fail(path, e);
	}
	return 0;
}
