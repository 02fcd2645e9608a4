#include "exec-slurm/save.h"

#include <dirent.h>
#include <errno.h>
#include <string.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#include "exec-slurm/capture.h"
#include "os/files.h"
#include "plan/snapshot.h"

#define MARKER "slurm.tsv"

static int
check_folder(const char *folder, struct sw_error *e)
{
	DIR *dir = opendir(folder);
	bool empty = true, ours = false;

	if (dir == NULL)
		return errno == ENOENT ? 0 : sw_fail(e, "%s: %s", folder, strerror(errno));
	for (const struct dirent *entry; (entry = readdir(dir)) != NULL;) {
		empty &= strcmp(entry->d_name, ".") == 0 || strcmp(entry->d_name, "..") == 0;
		ours |= strcmp(entry->d_name, MARKER) == 0;
	}
	closedir(dir);
	return empty || ours ? 0
			     : sw_fail(e, "%s: it is neither empty nor an earlier capture", folder);
}

static int
check_events(const char *events, struct sw_error *e)
{
	struct stat status;

	if (stat(events, &status) == -1)
		return sw_fail(e, "%s: %s", events, strerror(errno));
	return S_ISDIR(status.st_mode) ? 0 : sw_fail(e, "%s: %s", events, strerror(ENOTDIR));
}

/* Writes a table of keys and values that has two rows. */
static int
write_keys(const char *path, const char *const cell[4], struct sw_error *e)
{
	struct sw_writer w;

	if (sw_writer_open(&w, path, e) == -1)
		return -1;
	sw_writef(&w, "key\tvalue\n");
	for (int i = 0; i < 4; i += 2) {
		sw_put_text(&w, cell[i]);
		sw_put_text(&w, cell[i + 1]);
		sw_put_end(&w);
	}
	return sw_writer_close(&w, e);
}

static int
store(struct sw_capture *c, const char *folder, struct sw_error *e)
{
	const struct sw_slurm_config *site = &c->census->site;
	const char *const origin[] = {"cluster", sw_slurm_config_value(site, "ClusterName"),
	    "version", sw_slurm_config_value(site, "SLURM_VERSION")};
	const char *const settings[] = {"format", sw_arena_printf(&c->arena, "%d", SW_FORMAT),
	    "now", sw_arena_printf(&c->arena, "%.0f", c->now)};
	const char *stale[] = {sw_files_path(&c->arena, folder, "jobs.tsv"),
	    sw_files_path(&c->arena, folder, "accounts.tsv")};

	if (sw_snapshot_folder(folder, e) == -1)
		return -1;
	/* Without its jobs a folder is no snapshot, so old and new tables are never read together.
	 */
	for (size_t i = 0; i < SW_COUNT(stale); i++)
		if (unlink(stale[i]) == -1 && errno != ENOENT)
			return sw_files_fail(stale[i], e);
	if (write_keys(sw_arena_printf(&c->arena, "%s/" MARKER, folder), origin, e) == -1 ||
	    write_keys(sw_arena_printf(&c->arena, "%s/settings.tsv", folder), settings, e) == -1)
		return -1;
	return sw_capture_write(c, folder, e);
}

int
sw_capture_save(const char *folder, const struct sw_exec_config *how, struct sw_error *e)
{
	const char *events = how->events;
	struct sw_cluster_state census = {0};
	struct sw_capture c = {.census = &census, .since = (double)time(NULL) - SW_SLURM_PAST_S};
	int status = -1;

	if (check_folder(folder, e) == -1 || (events != NULL && check_events(events, e) == -1) ||
	    sw_cluster_state_ask(&census, c.since, NULL, how->call_timeout_s, e) == -1 ||
	    (how->fair_share && sw_cluster_state_shares(&census, how->call_timeout_s, e) == -1))
		goto out;
	c.now = census.queue.now;
	if (sw_capture_make(&c, e) == -1)
		goto out;
	if (events != NULL)
		sw_capture_events(&c, events);
	status = store(&c, folder, e);
out:
	sw_capture_free(&c);
	sw_cluster_state_free(&census);
	return status;
}
