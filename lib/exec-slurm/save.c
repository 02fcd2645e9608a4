/* A capture that stands alone, as a snapshot folder. */

#include <errno.h>
#include <math.h>
#include <string.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#include "exec-slurm/capture.h"
#include "os/files.h"
#include "plan/snapshot.h"
#include "table/keyvalue.h"

#define MARKER "slurm.tsv"

struct capture_origin {
	const char *cluster, *version;
};

static int
check_folder(const char *folder, struct sw_arena *arena, struct sw_error *e)
{
	struct sw_dir_entries files;

	if (access(folder, F_OK) == -1 && errno == ENOENT)
		return 0;
	if (sw_files_list(&files, folder, arena, e) == -1)
		return -1;
	if (files.count > 0 && !sw_files_exist(sw_files_path(arena, folder, MARKER)))
		return sw_fail(e, "%s: it is neither empty nor an earlier capture", folder);
	return 0;
}

static int
check_events(const char *events, struct sw_error *e)
{
	struct stat status;

	if (stat(events, &status) == -1)
		return sw_files_fail(events, e);
	return S_ISDIR(status.st_mode) ? 0 : sw_fail(e, "%s: %s", events, strerror(ENOTDIR));
}

static bool
is_captured(const struct sw_settings *settings, const char *key)
{
	(void)settings;
	return sw_list_has("format,now", key);
}

static int
store(struct sw_capture *c, const char *folder, struct sw_error *e)
{
	static const struct sw_field fields[] = {
	    {SW_FIELD("cluster", SW_TEXT, struct capture_origin, cluster)},
	    {SW_FIELD("version", SW_TEXT, struct capture_origin, version)}, {0}};
	struct capture_origin origin = {sw_slurm_config_value(&c->slurm.conf, "ClusterName"),
	    sw_slurm_config_value(&c->slurm.conf, "SLURM_VERSION")};
	struct sw_settings settings = sw_settings_default;
	const char *stale[] = {sw_files_path(&c->arena, folder, "jobs.tsv"),
	    sw_files_path(&c->arena, folder, "accounts.tsv")};

	if (sw_snapshot_folder(folder, e) == -1)
		return -1;
	if (c->slurm.is_private && chmod(folder, 0700) == -1)
		return sw_files_fail(folder, e);
	/* jobs.tsv goes first and is written last, so no reader mixes old and new tables. */
	for (size_t i = 0; i < SW_COUNT(stale); i++)
		if (unlink(stale[i]) == -1 && errno != ENOENT)
			return sw_files_fail(stale[i], e);
	settings.now = c->now;
	if (sw_keyvalue_write(fields, sw_files_path(&c->arena, folder, MARKER), &origin, e) == -1 ||
	    sw_settings_write_some(
		&settings, is_captured, sw_files_path(&c->arena, folder, "settings.tsv"), e) == -1)
		return -1;
	return sw_capture_write(c, folder, e);
}

int
sw_capture_save(const char *folder, const struct sw_exec_config *config, struct sw_error *e)
{
	struct sw_capture c = {
	    .now = NAN, .since = (double)time(NULL) - SW_SLURM_PAST_S, .events = config->events};
	int status = -1;

	if (check_folder(folder, &c.arena, e) == 0 &&
	    (c.events == NULL || check_events(c.events, e) == 0) &&
	    sw_capture_make(&c, config, e) == 0)
		status = store(&c, folder, e);
	sw_capture_free(&c);
	return status;
}
