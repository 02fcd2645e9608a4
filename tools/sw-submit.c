#include <limits.h>
#include <stdlib.h>
#include <string.h>

#include "cli/cli.h"
#include "exec-local/submit.h"
#include "table/writer.h"

enum { MOST_OPTIONS = 32 };

/* The request comes first, so that its fields serve as options too. */
struct options {
	struct sw_request request;
	const char *dir, *name;
	bool cancel;
};

static const struct sw_field own_options[] = {
    {SW_FIELD("dir", SW_TEXT, struct options, dir), .argument = "DIR",
	.help = "the state folder ($SW_DIR)"},
    {SW_FIELD("cancel", SW_FLAG, struct options, cancel), .help = "cancel the named jobs"},
    {SW_FIELD("name", SW_TEXT, struct options, name), .argument = "NAME",
	.help = "what the job's name begins with"},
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

/* In "python train.py --epochs 9", the option must not be taken for ours and kept from the job. */
static struct sw_arguments
parse(const struct sw_tool *tool, int argc, char *argv[], struct options *opt)
{
	char **typed = memcpy(sw_alloc((size_t)argc, sizeof *argv), argv, argc * sizeof *argv);
	struct sw_arguments args = sw_cli_parse(tool, argc, argv, opt);
	bool whole = typed[argc - args.operands] == args.operand[0];

	free(typed);
	if (!whole && !opt->cancel)
		sw_cli_usage(tool, "put -- between the options and the command");
	return args;
}

static int
submit(const struct sw_tool *tool, struct sw_state *state, struct options *opt, char **command,
    struct sw_error *e)
{
	struct sw_notes warnings = {0};
	struct sw_error line;
	struct sw_writer w;
	int status = sw_submit_job(
	    state, &opt->request, opt->name, (const char *const *)command, &warnings, e);

	for (size_t i = 0; i < warnings.count; i++) {
		sw_error_set(&line, "%s", warnings.note[i].text);
		sw_cli_warn(tool, &line);
	}
	sw_notes_free(&warnings);
	if (status == -1 || sw_writer_open(&w, NULL, e) == -1)
		return -1;
	sw_writef(&w, "%s\n", opt->request.job.name);
	return sw_writer_close(&w, e);
}

/* One job that cannot be cancelled does not spare the others. */
static int
cancel(const struct sw_tool *tool, struct sw_state *state, char **job, struct sw_error *e)
{
	int status = 0;

	for (; *job != NULL; job++)
		if (sw_submit_cancel(state, *job, e) == -1) {
			sw_cli_warn(tool, e);
			e->text[0] = '\0';
			status = -1;
		}
	return status;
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
	struct sw_state state;
	struct sw_error e;

	list_options(options);

	struct sw_arguments args = parse(&tool, argc, argv, &opt);
	int status = sw_state_open(&state, opt.dir, &e);

	if (status == 0 && opt.cancel)
		status = cancel(&tool, &state, args.operand, &e);
	else if (status == 0)
		status = submit(&tool, &state, &opt, args.operand, &e);
	sw_job_free(&opt.request.job);
	sw_state_close(&state);
	return sw_cli_finish(&tool, status, &e);
}
