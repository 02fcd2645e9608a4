/* The policy that is a user's own filter, run by the shell in sw-solve's place. */
#include <errno.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "model/leases.h"
#include "os/process.h"
#include "os/tmpdir.h"
#include "sim/policy.h"

struct policy_files {
	struct sw_tmpdir scratch;
	const char *cluster, *leases, *settings, *input, *output;
};

static void
release(void *state)
{
	sw_tmpdir_remove(&((struct policy_files *)state)->scratch);
	free(state);
}

static int
prepare(struct sw_sim *sim, struct sw_error *e)
{
	struct policy_files *f = sim->state = sw_alloc(1, sizeof *f);

	if (sw_tmpdir_open(&f->scratch, e) == -1)
		return -1;
	f->cluster = sw_tmpdir_path(&f->scratch, "cluster.tsv");
	f->leases = sw_tmpdir_path(&f->scratch, "leases.tsv");
	f->settings = sw_tmpdir_path(&f->scratch, "settings.tsv");
	f->input = sw_tmpdir_path(&f->scratch, "estimate.tsv");
	f->output = sw_tmpdir_path(&f->scratch, "output.tsv");
	if (setenv("SW_CLUSTER", f->cluster, 1) == -1 || setenv("SW_LEASES", f->leases, 1) == -1 ||
	    setenv("SW_SETTINGS", f->settings, 1) == -1)
		return sw_fail(e, "cannot set the environment: %s", strerror(errno));
	return sw_cluster_write(&sim->snapshot.cluster, f->cluster, e);
}

static int
run(const char *command, const struct policy_files *f, struct sw_error *e)
{
	const char *argv[] = {"/bin/sh", "-c", "exec /bin/sh -c \"$1\" sh <\"$2\" >\"$3\"", "sh",
	    command, f->input, f->output, NULL};
	struct sw_process p = {.argv = argv, .timeout_s = INFINITY, .inherit_files = true};
	int status = sw_process_run(&p, e);

	if (p.exit_status > 0)
		sw_error_set(e, "it exited with %d", p.exit_status);
	sw_process_free(&p);
	return status;
}

static int
read_decisions(struct sw_jobs *jobs, const char *path, struct sw_error *e)
{
	struct sw_jobs output;
	int status = sw_jobs_read(&output, path, SW_PLACE, e);

	for (struct sw_job *job = jobs->job; status == 0 && job < jobs->job + jobs->count; job++) {
		const struct sw_job *row = sw_jobs_find(&output, job->name);

		if (row == NULL) {
			status = sw_fail(e, "its output has no row for '%.80s'", job->name);
			break;
		}
		job->request = row->request;
		job->rank = row->rank;
		job->firm = row->firm;
		job->width = row->width;
		job->pool = row->pool == NULL ? NULL : sw_arena_text(&jobs->notes, row->pool);
		job->reason = row->reason == NULL ? NULL : sw_arena_text(&jobs->notes, row->reason);
	}
	sw_jobs_free(&output);
	return status;
}

static int
decide(struct sw_sim *sim, struct sw_error *e)
{
	struct sw_snapshot *w = &sim->snapshot;

	if (sim->state == NULL && prepare(sim, e) == -1)
		return -1;

	const struct policy_files *f = sim->state;
	unsigned stages =
	    SW_INPUT | SW_PREDICT | SW_ESTIMATE | (w->ledger.listed > 0 ? SW_BUDGET : 0);

	if (sw_jobs_write(&w->jobs, f->input, stages, e) == -1 ||
	    sw_leases_write(&w->jobs, f->leases, e) == -1 ||
	    sw_settings_write(&w->settings, f->settings, e) == -1 ||
	    run(sim->options.command, f, e) == -1 || read_decisions(&w->jobs, f->output, e) == -1)
		return sw_fail_in(e, "--policy-cmd: round %lld", sim->round);
	return 0;
}

const struct sw_policy sw_policy_command = {
    "command", decide, release, .forecasts = true, .elastic = true};
