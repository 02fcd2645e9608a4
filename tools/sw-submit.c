#include <limits.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "cli/cli.h"
#include "exec-local/interactive.h"
#include "exec-local/submit.h"
#include "exec-local/sweep.h"
#include "exec-local/verbs.h"
#include "table/writer.h"

enum { MOST_OPTIONS = 48 };

/* The request comes first, so that its fields serve as options too. */
struct options {
	struct sw_request request;
	const char *dir, *each, *on_end, *output, *begin, *gpu_mem, *mem;
	bool cancel, wait, hold;
};

static const struct sw_field own_options[] = {
    {SW_FIELD("dir", SW_TEXT, struct options, dir), .argument = "DIR",
	.help = "the state folder ($SW_DIR)"},
    {SW_FIELD("cancel", SW_FLAG, struct options, cancel), .help = "cancel the named jobs"},
    {SW_FIELD("name", SW_TEXT, struct options, request.job.label), .argument = "NAME",
	.help = "what the job's name begins with"},
    {SW_FIELD("each", SW_TEXT, struct options, each), .argument = "FILE",
	.help = "a job for each row of this table, with {column} replaced"},
    {SW_FIELD("wait", SW_FLAG, struct options, wait), .help = "wait, and fail unless all are done"},
    {SW_FIELD("on-end", SW_TEXT, struct options, on_end), .argument = "COMMAND",
	.help = "a shell command to run as you when the job ends"},
    {SW_FIELD("output", SW_TEXT, struct options, output), .argument = "FILE",
	.help = "add its output to this file, and not to its log"},
    {SW_FIELD("begin", SW_NAME, struct options, begin), .argument = "TIME",
	.help = "hold it until this local time"},
    {SW_FIELD("gpu-mem", SW_NAME, struct options, gpu_mem), .argument = "SIZE",
	.help = "share one GPU, and use at most so much of its memory, as 6G"},
    {SW_FIELD("mem", SW_NAME, struct options, mem), .argument = "SIZE",
	.help = "the most RAM that it uses, as 16G"},
    {SW_FIELD("hold", SW_FLAG, struct options, hold), .help = "hold it until sw-job releases it"},
    {SW_FIELD("priority", SW_REAL, struct options, request.changes.priority), -SW_MAX_INT,
	SW_MAX_INT, .argument = "N", .help = "of your jobs, the highest starts first (0)"},
};

static void
list_options(struct sw_field options[MOST_OPTIONS])
{
	size_t n = 0;

	for (; n < SW_COUNT(own_options); n++)
		options[n] = own_options[n];
	for (const struct sw_field *f = sw_request_fields; f->name != NULL; f++)
		if (f->help != NULL && n + 1 < MOST_OPTIONS)
			options[n++] = *f;
}

static int
times_given(const char *option, char *const *word, int count)
{
	size_t length = strlen(option);
	int times = 0;

	for (int i = 0; i < count; i++)
		times += strcspn(word[i], "=") == length && strncmp(word[i], option, length) == 0;
	return times;
}

/* In "python train.py --epochs 9", the option must not be taken for ours and kept from the job. */
static struct sw_arguments
parse(const struct sw_tool *tool, int argc, char *argv[], struct options *opt)
{
	char **typed = memcpy(sw_alloc((size_t)argc, sizeof *argv), argv, argc * sizeof *argv);
	struct sw_arguments args = sw_cli_parse(tool, argc, argv, opt);
	bool whole = typed[argc - args.operands] == args.operand[0];
	int afters = times_given("--after", typed, argc - args.operands);
	int any_afters = times_given("--after-any", typed, argc - args.operands);
	int tables = times_given("--each", typed, argc - args.operands);

	free(typed);
	if (!whole && !opt->cancel)
		sw_cli_usage(tool, "put -- between the options and the command");
	if (afters > 1 || any_afters > 1)
		sw_cli_usage(tool, "give --after%s once, with commas between the jobs",
		    afters > 1 ? "" : "-any");
	if (tables > 1)
		sw_cli_usage(tool, "give --each once, with a row for each job");
	if (opt->request.interactive &&
	    (opt->each != NULL || opt->wait || opt->output != NULL || opt->request.job.preemptible))
		sw_cli_usage(tool,
		    "--interactive does not go with --each, --wait, --output or --preemptible");
	if ((opt->request.max_running > 0 || opt->request.max_fails > 0) && opt->each == NULL)
		sw_cli_usage(tool, "--max-running and --max-fails go with --each");
	if (opt->output != NULL && opt->output[0] == '\0')
		sw_cli_usage(tool, "--output: name a file");
	opt->request.begin = sw_cli_local_time(tool, "begin", opt->begin);
	opt->request.job.shape.gpu_mem_gib = sw_cli_size_gib(tool, "gpu-mem", opt->gpu_mem);
	opt->request.job.shape.mem_gib = sw_cli_size_gib(tool, "mem", opt->mem);
	opt->request.changes.held = opt->hold ? SW_YES : SW_UNCHANGED;
	/* An interactive shell ignores TERM. */
	if (opt->request.signal == -1)
		opt->request.signal = opt->request.interactive ? SW_SIGNAL_HUP : SW_SIGNAL_TERM;
	return args;
}

static void
print_notes(const struct sw_tool *tool, struct sw_notes *notes)
{
	struct sw_error line;

	for (size_t i = 0; i < notes->count; i++) {
		sw_error_set(&line, "%s", sw_notes_line(notes, i));
		sw_cli_warn(tool, &line);
	}
	sw_notes_free(notes);
}

static int
prepare(const struct sw_tool *tool, struct sw_host *host, struct options *opt,
    const char *const *command, struct sw_error *e)
{
	struct sw_request *request = &opt->request;
	struct sw_arena *arena = &host->state.arena;
	struct sw_notes notes = {0};

	if (opt->on_end != NULL)
		request->on_end = sw_request_pack_one(opt->on_end, arena);
	if (opt->output != NULL)
		request->output = sw_request_pack_one(opt->output, arena);
	sw_warn_as(tool->name);

	bool failed =
	    (opt->each != NULL &&
		sw_sweep_read_table(request, opt->each, command, &notes, arena, e) == -1) ||
	    sw_verb_resolve_after(host, request, e) == -1;

	sw_warn_as(NULL); /* the other tables are the admin's */
	failed = failed || sw_submit_prepare(&host->state, request, command, &notes, e) == -1;

	if (!failed && request->interactive)
		sw_notes_add(&notes, request->job.name, SW_NOTE, "waiting for its turn");
	print_notes(tool, &notes);
	return failed ? -1 : 0;
}

static int
submit(struct sw_state *state, struct sw_request *request, struct sw_error *e)
{
	struct sw_sweep sweep;
	struct sw_writer w;

	if (sw_sweep_open(&sweep, request, &state->arena, e) == -1 ||
	    sw_submit_send(state, request, e) == -1 || sw_writer_open(&w, NULL, e) == -1)
		return -1;
	for (size_t row = 0; row < sweep.rows; row++)
		sw_writef(&w, "%s\n", sw_sweep_row(&sweep, row, &state->arena).job.name);
	return sw_writer_close(&w, e);
}

static int
wait_for(const struct sw_tool *tool, struct sw_host *host, const char *job, struct sw_error *e)
{
	struct sw_job_set s = {host};
	struct sw_notes notes = {0};
	int status = sw_job_set_make(&s, (const char *const[]){job, NULL}, e);

	if (status == 0)
		status = sw_verb_wait(&s, false, NAN, &notes, e);
	print_notes(tool, &notes);
	sw_job_set_free(&s);
	return status;
}

/* One job that cannot be cancelled does not spare the others. */
static int
cancel(const struct sw_tool *tool, struct sw_host *host, const char *const *job, struct sw_error *e)
{
	int status = 0;

	for (; *job != NULL; job++) {
		struct sw_job_set s = {host};

		if (sw_job_set_make(&s, (const char *const[]){*job, NULL}, e) == -1 ||
		    sw_verb_cancel(&s, e) == -1) {
			sw_cli_warn(tool, e);
			status = -1;
		}
		sw_job_set_free(&s);
	}
	e->text[0] = '\0';
	return status;
}

/* Returns 0, -1, or an interactive command's exit status. */
static int
run(const struct sw_tool *tool, struct sw_host *host, struct options *opt,
    const char *const *operand, struct sw_error *e)
{
	if (opt->cancel)
		return cancel(tool, host, operand, e);
	if (prepare(tool, host, opt, operand, e) == -1)
		return -1;
	sw_warn_as(tool->name);
	if (opt->request.interactive)
		return sw_interactive_run(host, &opt->request, e);
	if (submit(&host->state, &opt->request, e) == -1)
		return -1;
	return opt->wait ? wait_for(tool, host, opt->request.job.name, e) : 0;
}

int
main(int argc, char *argv[])
{
	struct sw_field options[MOST_OPTIONS] = {0};
	const struct sw_tool tool = {.name = "sw-submit",
	    .synopsis = "--dir DIR [OPTION ...] -- COMMAND ... | --dir DIR --cancel JOB ...",
	    .summary = "Add a job and print its name, or cancel jobs.",
	    .options = options,
	    .required = "dir",
	    .min_operands = 1,
	    .max_operands = INT_MAX};
	struct options opt = {.request = sw_request_blank(), .dir = getenv("SW_DIR")};
	struct sw_host host = {0};
	struct sw_error e;

	list_options(options);
	opt.request.signal = -1;

	struct sw_arguments args = parse(&tool, argc, argv, &opt);
	int status = sw_state_open_requester(&host.state, opt.dir, &e);

	if (status == 0)
		status = run(&tool, &host, &opt, (const char *const *)args.operand, &e);
	sw_job_free(&opt.request.job);
	sw_state_close(&host.state);
	return status > 0 ? status : sw_cli_finish(&tool, status, &e);
}
