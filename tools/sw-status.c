#include "cli/cli.h"
#include "os/clock.h"
#include "os/files.h"
#include "round/alert.h"
#include "status/status.h"

struct options {
	bool show, all, prometheus, alert;
};

static const struct sw_field options[] = {
    {SW_FIELD("show", SW_FLAG, struct options, show), .help = "write the queue for a person"},
    {SW_FIELD("all", SW_FLAG, struct options, all),
	.help = "the same, with the jobs that have ended"},
    {SW_FIELD("prometheus", SW_FLAG, struct options, prometheus),
	.help = "write metrics for the node exporter's textfile collector"},
    {SW_FIELD("alert", SW_FLAG, struct options, alert),
	.help = "for the admin: call the alert hook if rounds have stopped"},
    {0},
};

static const struct sw_tool tool = {
    .name = "sw-status",
    .synopsis = "[--show | --all | --prometheus] [--alert] [DIR]",
    .summary = "Write the queue, and fail if the planner needs attention.",
    .options = options,
    .min_operands = 1,
    .max_operands = 1,
    .dir_operand = 1,
};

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
		if (sw_status_is_for_admin(view, &notes->note[i]))
			sw_cli_warn(&tool, &line);
	}
	return problem;
}

/* The hook is the admin's command, so nobody else may run it. */
static int
alert(const char *dir, struct sw_error *e)
{
	struct sw_state state;
	struct sw_record latest;
	bool failed = sw_state_open_admin(&state, dir, e) == -1 ||
	    sw_record_latest(&latest, &state, e) == -1 ||
	    sw_alert_if_stale(&state, &latest, sw_wallclock_now(), e) == -1;

	sw_state_close(&state);
	return failed ? -1 : 0;
}

static int
report(struct sw_view *view, const struct options *opt, struct sw_error *e)
{
	sw_status_check_health(view);
	if (opt->prometheus)
		return sw_status_prometheus(view, e);
	if ((opt->show || opt->all ? sw_status_show(view, opt->all, e)
				   : sw_status_write(view, e)) == -1)
		return -1;
	return print_problems(view) ? -1 : 0;
}

int
main(int argc, char *argv[])
{
	struct options opt = {0};
	struct sw_arguments args = sw_cli_parse(&tool, argc, argv, &opt);
	struct sw_view view;
	struct sw_error e = {""};

	if (opt.prometheus && (opt.show || opt.all))
		sw_cli_usage(&tool, "--prometheus does not go with --show or --all");
	if (opt.alert && alert(args.operand[0], &e) == -1)
		return sw_cli_finish(&tool, -1, &e);

	int status = sw_view_open(&view, args.operand[0], &e);

	if (status == 0) {
		status = report(&view, &opt, &e);
	} else if (opt.prometheus && view.state.dir != NULL &&
	    sw_files_exist(sw_state_path(&view.state, "history"))) {
		/* A failure would leave the collector with the last, healthy metrics. */
		sw_cli_warn(&tool, &e);
		status = sw_status_prometheus_unreadable(&e);
	}
	sw_view_close(&view);
	return sw_cli_finish(&tool, status, &e);
}
