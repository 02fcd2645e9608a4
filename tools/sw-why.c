#include <stdlib.h>

#include "cli/cli.h"
#include "exec-local/job_set.h"
#include "os/files.h"
#include "plan/snapshot.h"
#include "status/owners.h"
#include "status/why.h"

static const struct sw_field options[] = {
    {SW_FIELD("history", SW_FLAG, struct sw_why_options, history),
	.help = "say where its time went, period by period"},
    {SW_FIELD("prices", SW_FLAG, struct sw_why_options, prices),
	.help = "add its bid, and the price of a GPU"},
    {0},
};

static const struct sw_tool tool = {
    .name = "sw-why",
    .synopsis = "[--history | --prices] [DIR | SNAPSHOT] JOB",
    .summary = "Say when a job will run, and why not now.",
    .options = options,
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

/* A state folder answers for its latest record, and for any record's history. */
static const char *
resolve(const char *dir, bool history, struct sw_arena *arena)
{
	char *state = realpath(sw_files_path(arena, dir, "../.."), NULL);
	struct stat record, latest;

	if (state != NULL && sw_files_exist(sw_files_path(arena, dir, "round.tsv")) &&
	    sw_files_exist(sw_files_path(arena, state, "config.tsv")) && stat(dir, &record) == 0 &&
	    stat(sw_files_path(arena, state, "latest"), &latest) == 0 &&
	    (history || record.st_ino == latest.st_ino))
		dir = sw_arena_text(arena, state);
	free(state);
	return dir;
}

int
main(int argc, char *argv[])
{
	struct sw_why_options opt = {0};
	struct sw_arguments args = sw_cli_parse(&tool, argc, argv, &opt);
	const char *dir = args.operands == 2 ? args.operand[0] : getenv("SW_DIR");
	const char *job = args.operand[args.operands - 1];
	struct sw_arena paths = {0};
	struct sw_view view;
	struct sw_error e;

	if (dir == NULL)
		sw_cli_usage(&tool, "name the state folder or the snapshot, or set SW_DIR");
	if (opt.history && opt.prices)
		sw_cli_usage(&tool, "give --history or --prices, not both");
	dir = resolve(dir, opt.history, &paths);

	int status = opt.history ? 1 : sw_owners_why(dir, job, &e);

	if (status != 1)
		return sw_cli_finish(&tool, status, &e);

	const char *jobs = NULL;
	bool snapshot = !sw_files_exist(sw_files_path(&paths, dir, "config.tsv")) &&
	    sw_snapshot_find(&jobs, dir, "jobs", &paths, &e) == 0 && jobs != NULL;

	sw_warn_as(snapshot ? tool.name : NULL);
	status = (snapshot ? sw_view_open_snapshot : sw_view_open)(&view, dir, &e);
	if (status == 0)
		status = sw_why(&view, snapshot ? job : full_name(dir, job, &paths), opt, &e);
	sw_arena_free(&paths);
	sw_view_close(&view);
	return sw_cli_finish(&tool, status, &e);
}
