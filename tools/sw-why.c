#include <stdlib.h>

#include "cli/cli.h"
#include "exec-local/job_set.h"
#include "os/files.h"
#include "plan/snapshot.h"
#include "status/status.h"

static const struct sw_tool tool = {
    .name = "sw-why",
    .synopsis = "[DIR | SNAPSHOT] JOB",
    .summary = "Say when a job will run, and why not now.",
    .min_operands = 1,
    .max_operands = 2,
};

/* The first job that waits, or else the first that runs, or else the last. */
static const struct sw_task *
choose(const struct sw_job_set *s)
{
	const struct sw_task *running = NULL;

	for (size_t i = 0; i < s->count; i++) {
		const struct sw_task *task = &s->job[i].task;

		if (task->ending.outcome == SW_NO_OUTCOME && sw_task_open_run(task) == NULL)
			return task;
		if (task->ending.outcome == SW_NO_OUTCOME && running == NULL)
			running = task;
	}
	return running != NULL ? running : &s->job[s->count - 1].task;
}

/* The full name of the job that sw-job would take the word for, or else the word. */
static const char *
full_name(const char *dir, const char *word, struct sw_arena *arena)
{
	struct sw_host host = {0};
	struct sw_job_set s = {&host};
	struct sw_error e;
	const char *name = word;

	if (sw_state_open(&host.state, dir, &e) == 0 &&
	    sw_job_set_make(&s, (const char *const[]){word, NULL}, &e) == 0 && s.count > 0) {
		name = sw_arena_text(arena, choose(&s)->name);
		sw_error_set(&e, "%.80s means %zu jobs, of which this is one", word, s.count);
		if (s.count > 1)
			sw_cli_warn(&tool, &e);
	}
	sw_job_set_free(&s);
	sw_state_close(&host.state);
	return name;
}

int
main(int argc, char *argv[])
{
	struct sw_arguments args = sw_cli_parse(&tool, argc, argv, NULL);
	const char *dir = args.operands == 2 ? args.operand[0] : getenv("SW_DIR");
	const char *job = args.operand[args.operands - 1];
	struct sw_arena paths = {0};
	struct sw_view view;
	struct sw_error e;

	if (dir == NULL)
		sw_cli_usage(&tool, "name the state folder or the snapshot, or set SW_DIR");

	const char *jobs = NULL;
	bool snapshot = !sw_files_exist(sw_files_path(&paths, dir, "config.tsv")) &&
	    sw_snapshot_find(&jobs, dir, "jobs", &paths, &e) == 0 && jobs != NULL;

	if (snapshot)
		sw_warn_as(tool.name);

	int status = (snapshot ? sw_view_open_snapshot : sw_view_open)(&view, dir, &e);

	sw_warn_as(NULL); /* the expected start reads the same files again */
	if (status == 0)
		status = sw_why(&view, snapshot ? job : full_name(dir, job, &paths), &e);
	sw_arena_free(&paths);
	sw_view_close(&view);
	return sw_cli_finish(&tool, status, &e);
}
