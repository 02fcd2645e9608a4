/* For syncfs. */
#define _GNU_SOURCE /* NOLINT(bugprone-reserved-identifier) */

#include "exec-local/host.h"

#include <fcntl.h>
#include <limits.h>
#include <math.h>
#include <stdio.h>
#include <string.h>
#include <sys/file.h>
#include <unistd.h>

#include "exec-local/devices.h"
#include "exec-local/upgrade.h"
#include "os/files.h"
#include "round/damage.h"
#include "table/keyvalue.h"

enum { SINGLE_SYNCS = 32 };

#define KEY(name, type, member) SW_FIELD(name, type, struct sw_host_options, member)

static const struct sw_field fields[] = {
    {KEY("nvidia-smi", SW_TEXT, nvidia_smi),
	.help = "the program that shows who uses the GPUs; empty for pretend ones"},
    {KEY("amd-smi", SW_TEXT, amd_smi), .help = "the same for AMD's GPUs"},
    {KEY("ignore-processes", SW_TEXT, ignore_processes),
	.help = "programs that withhold no GPU, as patterns with commas between"},
    {KEY("retries", SW_INT, retries), 0, 1000, .help = "most runs of a job after a failure"},
    {KEY("retry-failed", SW_BOOL, retry_failed),
	.help = "whether a job that fails by itself runs again without --retries"},
    {KEY("cpu-jobs", SW_INT, cpu_jobs), 0, SW_MAX_INT,
	.help = "most jobs without a GPU that run at once"},
    {KEY("max-grace", SW_SECONDS, max_grace_s), 0, 1e7,
	.help = "most seconds from a job's signal to the kill"},
    {KEY("on-end-limit", SW_SECONDS, on_end_limit_s), 1e-3, SW_MAX_SECONDS,
	.help = "most seconds for the command of --on-end"},
    {KEY("max-log", SW_REAL, max_log_mb), 0.01, 1e9,
	.help = "most megabytes in a job's log; empty for no limit"},
    {KEY("keep-jobs", SW_SECONDS, keep_jobs_s), 0, SW_MAX_SECONDS,
	.help = "how long an ended job's log is kept; empty for ever"},
    {KEY("default-limit", SW_SECONDS, default_limit_s), 1e-3, SW_MAX_SECONDS,
	.help = "the time limit of a job that gives none; empty for max-limit"},
    {KEY("max-limit", SW_SECONDS, max_limit_s), 1e-3, SW_MAX_SECONDS,
	.help = "the greatest time limit; empty for any"},
    {KEY("user-gpus", SW_REAL, user_gpus), 0, SW_MAX_NODE_GPUS,
	.help = "most GPUs that one user's jobs hold at once; empty for all"},
    {KEY("idle-limit", SW_SECONDS, idle_limit_s), 1, SW_MAX_SECONDS,
	.help = "how long a job may leave its GPUs idle while another waits; empty for ever"},
    {KEY("cgroup", SW_TEXT, cgroup),
	.help = "a delegated cgroup v2 in which the kernel enforces --mem; empty to watch only"},
    {0},
};

/* For keys that the file lacks. A new folder's file says retry-failed no. */
static const struct sw_host_options defaults = {.retries = 2,
    .retry_failed = true,
    .ignore_processes = "nvidia-cuda-mps-server,X,Xorg,Xwayland,gnome-*,nautilus,ptyxis,kgx,loupe,"
			"papers,kwin*,plasmashell,xdg-desktop-portal*,snapd-desktop-*",
    .max_grace_s = 300,
    .on_end_limit_s = 600,
    .cpu_jobs = 4,
    .max_log_mb = NAN,
    .keep_jobs_s = NAN,
    .default_limit_s = NAN,
    .max_limit_s = NAN,
    .idle_limit_s = NAN,
    .user_gpus = NAN};

/* With only a root, each user has one share. */
static const char equal_shares[] = "account\tuser\tshares\nroot\t\t1\n";

/* Makes those of our folders that are missing, and the file that wakes a round. */
static int
make_folders(struct sw_state *state, bool fresh, struct sw_error *e)
{
	/* Only root can run others' jobs. They may add to the spool, but not list it. */
	const struct {
		const char *name;
		mode_t mode;
	} folder[] = {{"spool", geteuid() == 0 ? 01733 : 0700}, {"jobs", 0755}, {"exec", 0700},
	    {"exec/jobs", 0700}, {"exec/running", 0700}, {"exec/requests", 0700},
	    {"exec/refused", 0700}};
	const char *bell = sw_state_path(state, SW_HOST_WAKEUP);

	for (size_t i = 0; i < SW_COUNT(folder); i++) {
		const char *path = sw_state_path(state, folder[i].name);

		if (!fresh && sw_files_exist(path))
			continue;
		if (sw_files_folder(path, folder[i].mode, e) == -1)
			return -1;
		if (!fresh && !sw_upgrade_is_due(state))
			sw_damage_report(
			    state, path, (struct sw_content){0}, "was missing, and is made anew");
	}
	return sw_files_exist(bell) ? 0 : sw_files_create(bell, 0600, "", 0, e);
}

static int
create_files(struct sw_state *state, int gpus, double gpu_mem_gib, struct sw_error *e)
{
	struct sw_host_options options = defaults;
	struct sw_machine_gpu *gpu = sw_arena_alloc(&state->arena, (size_t)gpus * sizeof *gpu);

	for (int i = 0; i < gpus; i++)
		gpu[i].mem_gib = gpu_mem_gib;
	if (gpus == 0 && (gpu = sw_devices_find(state, &options, &gpus, e)) == NULL)
		return sw_fail_in(e, "no GPUs found (--gpus N pretends)");
	if (make_folders(state, true, e) == -1 ||
	    sw_files_create(sw_state_path(state, "accounts.tsv"), 0644, equal_shares,
		strlen(equal_shares), e) == -1 ||
	    sw_machine_write(state, gpu, gpus, e) == -1)
		return -1;
	options.retry_failed = false;
	return sw_keyvalue_write(fields, sw_state_path(state, "executor.tsv"), &options, e);
}

int
sw_host_init(const char *dir, int gpus, double gpu_mem_gib, struct sw_error *e)
{
	struct sw_state state;
	int status = sw_state_open_executor(&state, dir, e) == -1
	    ? -1
	    : create_files(&state, gpus, gpu_mem_gib, e);

	sw_state_close(&state);
	return status;
}

int
sw_host_options_read(struct sw_host_options *options, struct sw_state *state, struct sw_error *e)
{
	*options = defaults;
	return sw_state_read(state, "executor.tsv", fields, options, e);
}

int
sw_host_open(struct sw_host *host, const char *dir, struct sw_error *e)
{
	static const char boot_id[] = "/proc/sys/kernel/random/boot_id";
	struct sw_state *state = &host->state;

	*host = (struct sw_host){.lock = -1, .syncs_left = SINGLE_SYNCS};
	if (sw_state_open_executor(state, dir, e) == -1 ||
	    sw_host_options_read(&host->options, state, e) == -1 ||
	    sw_machine_read(&host->cluster, state, e) == -1)
		return -1;
	if ((host->boot = sw_files_line(boot_id, &state->arena)) == NULL)
		return sw_files_fail(boot_id, e);
	umask(022);
	if (make_folders(state, false, e) == -1)
		return -1;
	host->lock = sw_files_lock(sw_state_path(state, "exec/lock"), state->config.timeout_s, e);
	return host->lock == -1 ? -1 : 0;
}

void
sw_host_lock(struct sw_host *host)
{
	char path[PATH_MAX];

	if (host->journal_locks++ > 0)
		return;
	snprintf(path, sizeof path, "%s/exec/running", host->state.dir);
	if ((host->journal_lock = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC)) != -1)
		flock(host->journal_lock, LOCK_EX);
}

void
sw_host_unlock(struct sw_host *host)
{
	if (--host->journal_locks == 0 && host->journal_lock != -1)
		close(host->journal_lock);
}

static int
sync_with(int (*sync)(int), const char *path, struct sw_error *e)
{
	int fd = open(path, O_RDONLY | O_CLOEXEC);

	return sw_files_close(fd, fd != -1 && sync(fd) == 0, path, e);
}

int
sw_host_sync(struct sw_host *host, const char *path, struct sw_error *e)
{
	return host->syncs_left-- > 0 ? sync_with(fsync, path, e) : 0;
}

int
sw_host_flush(struct sw_host *host, struct sw_error *e)
{
	bool put_off = host->syncs_left < 0;

	host->syncs_left = SINGLE_SYNCS;
	return put_off ? sync_with(syncfs, host->state.dir, e) : 0;
}

void
sw_host_detached(struct sw_host *host)
{
	host->lock = -1;
	host->journal_locks = 0;
	host->syncs_left = INT_MAX;
}

void
sw_host_close(struct sw_host *host)
{
	if (host->lock != -1)
		close(host->lock);
	sw_cluster_free(&host->cluster);
	sw_state_close(&host->state);
}
