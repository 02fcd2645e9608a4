#include "cli/cli.h"
#include "status/status.h"

static const struct sw_tool tool = {
    .name = "sw-status",
    .synopsis = "DIR",
    .summary = "Write the queue, and fail if the planner needs attention.",
    .min_operands = 1,
    .max_operands = 1,
};

/* A warning about a user's job is for that user, who has it from sw-why. */
static bool
is_for_admin(struct sw_view *view, const struct sw_note *note)
{
	const struct sw_job *job = note->job != NULL ? sw_jobs_find(&view->jobs, note->job) : NULL;

	return note->kind == SW_PROBLEM ||
	    (note->kind == SW_WARNING && (job == NULL || job->user == NULL));
}

/* Prints the warnings and problems, and returns whether there was a problem. */
static bool
print_problems(struct sw_view *view)
{
	struct sw_notes *notes = &view->notes;
	bool problem = false;
	struct sw_error line;

	for (size_t i = 0; i < notes->count; i++) {
		problem |= notes->note[i].kind == SW_PROBLEM;
		sw_error_set(&line, "%s", sw_notes_line(notes, i));
		if (is_for_admin(view, &notes->note[i]))
			sw_cli_warn(&tool, &line);
	}
	return problem;
}

int
main(int argc, char *argv[])
{
	struct sw_arguments args = sw_cli_parse(&tool, argc, argv, NULL);
	struct sw_view view;
	struct sw_error e = {""};
	int status = sw_view_open(&view, args.operand[0], &e);

	if (status == 0 && (status = sw_status_write(&view, &e)) == 0) {
		sw_status_check_health(&view);
		status = print_problems(&view) ? -1 : 0;
	}
	sw_view_close(&view);
	return sw_cli_finish(&tool, status, &e);
}
