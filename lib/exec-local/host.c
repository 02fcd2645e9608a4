#include "exec-local/host.h"

#include <math.h>
#include <string.h>
#include <unistd.h>

#include "exec-local/nvidia_smi.h"
#include "exec-local/request.h"
#include "os/files.h"
#include "round/damage.h"
#include "table/keyvalue.h"
#include "table/writer.h"

#define KEY(name, type, member) SW_FIELD(name, type, struct sw_host_options, member)

static const struct sw_field fields[] = {
    {KEY("nvidia-smi", SW_TEXT, nvidia_smi),
	.help = "the program that shows who uses the GPUs; empty for pretend ones"},
    {KEY("retries", SW_INT, retries), 0, 1000, .help = "most runs of a job after a failure"},
    {KEY("retry-failed", SW_BOOL, retry_failed),
	.help = "whether a job that fails by itself runs again without --retries"},
    {KEY("cpu-jobs", SW_INT, cpu_jobs), 0, SW_MAX_INT,
	.help = "most jobs without a GPU that run at once"},
    {KEY("max-grace", SW_SECONDS, max_grace_s), 0, 1e7,
	.help = "most seconds from a job's signal to the kill"},
    {KEY("max-log", SW_REAL, max_log_mb), 0.01, 1e9,
	.help = "most megabytes in a job's log; empty for no limit"},
    {KEY("keep-jobs", SW_SECONDS, keep_jobs_s), 0, SW_MAX_SECONDS,
	.help = "how long an ended job's log is kept; empty for ever"},
    {0},
};

/* For keys that the file lacks. A new folder's file says retry-failed no. */
static const struct sw_host_options defaults = {.retries = 2,
    .retry_failed = true,
    .max_grace_s = 300,
    .cpu_jobs = 4,
    .max_log_mb = NAN,
    .keep_jobs_s = NAN};

/* With only a root, each user has one share. */
static const char equal_shares[] = "account\tuser\tshares\nroot\t\t1\n";

static int
write_cluster(struct sw_state *state, int gpus, struct sw_error *e)
{
	char hostname[SW_REQUEST_NAME + 1] = "";
	struct sw_writer w;

	gethostname(hostname, sizeof hostname - 1);
	hostname[strcspn(hostname, ".")] = '\0';
	if (sw_writer_open(&w, sw_state_path(state, "cluster.tsv"), e) == -1)
		return -1;
	sw_writef(&w, "node\tgpus\tstate\n%s\t%d\tup\n",
	    sw_request_name_ok(hostname) ? hostname : "localhost", gpus);
	return sw_writer_close(&w, e);
}

/* Makes those of our folders that are missing, and the file that wakes a round. */
static int
make_folders(struct sw_state *state, bool reporting, struct sw_error *e)
{
	/* Only root can run others' jobs. They may add to the spool, but not list it. */
	const struct {
		const char *name;
		mode_t mode;
	} folder[] = {{"spool", geteuid() == 0 ? 01733 : 0700}, {"jobs", 0755}, {"exec", 0700},
	    {"exec/queue", 0700}, {"exec/refused", 0700}};
	const char *bell = sw_state_path(state, SW_HOST_WAKEUP);

	for (size_t i = 0; i < SW_COUNT(folder); i++) {
		const char *path = sw_state_path(state, folder[i].name);

		if (reporting && sw_files_exist(path))
			continue;
		if (sw_files_folder(path, folder[i].mode, e) == -1)
			return -1;
		if (reporting)
			sw_damage_report(
			    state, path, (struct sw_content){0}, "was missing, and is made anew");
	}
	return sw_files_exist(bell) ? 0 : sw_files_create(bell, 0600, "", 0, e);
}

static int
create_files(struct sw_state *state, int gpus, struct sw_error *e)
{
	struct sw_host_options options = defaults;

	if (gpus == 0 && sw_smi_find(state, &options.nvidia_smi, &gpus, e) == -1)
		return sw_fail_in(e, "no GPUs found (--gpus N pretends)");
	if (make_folders(state, false, e) == -1 ||
	    sw_files_create(sw_state_path(state, "accounts.tsv"), 0644, equal_shares,
		strlen(equal_shares), e) == -1 ||
	    write_cluster(state, gpus, e) == -1)
		return -1;
	options.retry_failed = false;
	return sw_keyvalue_write(fields, sw_state_path(state, "executor.tsv"), &options, e);
}

int
sw_host_init(const char *dir, int gpus, struct sw_error *e)
{
	struct sw_state state;
	int status =
	    sw_state_open_executor(&state, dir, e) == -1 ? -1 : create_files(&state, gpus, e);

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

	*host = (struct sw_host){.lock = -1};
	if (sw_state_open_executor(state, dir, e) == -1 ||
	    sw_host_options_read(&host->options, state, e) == -1 ||
	    sw_cluster_read(&host->cluster, sw_state_path(state, "cluster.tsv"), e) == -1)
		return -1;
	if (host->cluster.nodes != 1)
		return sw_fail(e, "%s/cluster.tsv: it has %zu nodes, and this machine is one",
		    state->dir, host->cluster.nodes);
	if ((host->boot = sw_files_line(boot_id, &state->arena)) == NULL)
		return sw_files_fail(boot_id, e);
	umask(022);
	if (make_folders(state, true, e) == -1)
		return -1;
	host->lock = sw_files_lock(sw_state_path(state, "exec/lock"), state->config.timeout_s, e);
	return host->lock == -1 ? -1 : 0;
}

void
sw_host_close(struct sw_host *host)
{
	if (host->lock != -1)
		close(host->lock);
	sw_cluster_free(&host->cluster);
	sw_state_close(&host->state);
}
