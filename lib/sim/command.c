/* The policy that is a user's own filter, run by the shell in sw-solve's place. */
#include <errno.h>
#include <fcntl.h>
#include <spawn.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/number.h"
#include "model/leases.h"
#include "os/tmpdir.h"
#include "sim/policy.h"

extern char **environ;

struct files {
	struct sw_tmpdir scratch;
	const char *cluster, *leases, *settings, *input, *output;
};

static void
release(void *state)
{
	sw_tmpdir_remove(&((struct files *)state)->scratch);
	free(state);
}

static int
prepare(struct sw_sim *sim, struct sw_error *e)
{
	struct files *f = sim->state = sw_alloc(1, sizeof *f);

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
	return sw_cluster_write(&sim->world.cluster, f->cluster, e);
}

static int
run(const char *command, const struct files *f, struct sw_error *e)
{
	char *argv[] = {"sh", "-c", (char *)command, NULL};
	posix_spawn_file_actions_t actions;
	int status, error;
	pid_t child;

	posix_spawn_file_actions_init(&actions);
	posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, f->input, O_RDONLY, 0);
	posix_spawn_file_actions_addopen(
	    &actions, STDOUT_FILENO, f->output, O_WRONLY | O_CREAT | O_TRUNC, 0600);
	error = posix_spawn(&child, "/bin/sh", &actions, NULL, argv, environ);
	posix_spawn_file_actions_destroy(&actions);
	if (error != 0)
		return sw_fail(e, "cannot run it: %s", strerror(error));
	while (waitpid(child, &status, 0) == -1)
		if (errno != EINTR)
			return sw_fail(e, "cannot wait for it: %s", strerror(errno));
	if (WIFSIGNALED(status))
		return sw_fail(e, "it ended on signal %d", WTERMSIG(status));
	return WEXITSTATUS(status) == 0 ? 0 : sw_fail(e, "it exited with %d", WEXITSTATUS(status));
}

static int
take_answer(struct sw_jobs *jobs, const char *path, struct sw_error *e)
{
	struct sw_jobs answer;
	int status = sw_jobs_read(&answer, path, SW_PLACE, e);

	for (struct sw_job *job = jobs->job; status == 0 && job < jobs->job + jobs->count; job++) {
		const struct sw_job *row = sw_jobs_find(&answer, job->name);

		if (row == NULL) {
			status = sw_fail(e, "its output has no row for '%.80s'", job->name);
			break;
		}
		job->request = row->request;
		job->rank = row->rank;
		job->firm = row->firm;
		job->pool = row->pool == NULL ? NULL : sw_arena_text(&jobs->notes, row->pool);
		job->reason = row->reason == NULL ? NULL : sw_arena_text(&jobs->notes, row->reason);
	}
	sw_jobs_free(&answer);
	return status;
}

static int
decide(struct sw_sim *sim, struct sw_error *e)
{
	struct sw_snapshot *w = &sim->world;

	if (sim->state == NULL && prepare(sim, e) == -1)
		return -1;

	const struct files *f = sim->state;
	unsigned stages =
	    SW_INPUT | SW_PREDICT | SW_ESTIMATE | (w->ledger.listed > 0 ? SW_BUDGET : 0);

	if (sw_jobs_write(&w->jobs, f->input, stages, e) == -1 ||
	    sw_leases_write(&w->jobs, f->leases, e) == -1 ||
	    sw_settings_write(&w->settings, f->settings, e) == -1 ||
	    run(sim->options.command, f, e) == -1 || take_answer(&w->jobs, f->output, e) == -1)
		return sw_fail_in(e, "--policy-cmd: round %lld", sim->round);
	return 0;
}

const struct sw_policy sw_policy_command = {"command", decide, release, .forecasts = true};
