#include <math.h>
#include <string.h>

#include "cli/cli.h"
#include "exec-local/executor.h"
#include "exec-local/interactive.h"
#include "os/clock.h"

struct options {
	int gpus;
	double now;
};

static const struct sw_field options[] = {
    {SW_FIELD("gpus", SW_INT, struct options, gpus), 1, SW_MAX_NODE_GPUS, .argument = "N",
	.help = "for init: so many pretend GPUs"},
    {SW_FIELD("now", SW_TIME, struct options, now), 0, SW_MAX_SECONDS, .argument = "TIME",
	.help = "for gather: the moment to plan from, in seconds"},
    {0},
};

static const struct sw_tool tool = {
    .name = "sw-exec-local",
    .synopsis = "init DIR | gather DIR OUT | act DIR [ACTIONS]",
    .summary = "Start and stop the jobs of one machine.",
    .options = options,
    .min_operands = 2,
    .max_operands = 3,
};

static int
act(struct sw_host *host, const char *actions, struct sw_error *e)
{
	struct sw_results results = {0};
	int status = sw_local_act(host, actions, &results, e);

	if (status == 0)
		status = sw_results_write(&results, NULL, e);
	sw_results_free(&results);
	return status;
}

int
main(int argc, char *argv[])
{
	struct options opt = {.now = NAN};
	struct sw_arguments args = sw_cli_parse(&tool, argc, argv, &opt);
	const char *verb = args.operand[0], *dir = args.operand[1], *file = args.operand[2];
	bool gathering = strcmp(verb, "gather") == 0 && file != NULL;
	struct sw_host host;
	struct sw_error e;

	if (strcmp(verb, "init") == 0 && file == NULL)
		return sw_cli_finish(&tool, sw_host_init(dir, opt.gpus, &e), &e);
	if (strcmp(verb, "attend") == 0 && file != NULL) {
		int exit_status = sw_interactive_attend(dir, file, &e);

		return exit_status == -1 ? sw_cli_finish(&tool, -1, &e) : exit_status;
	}
	if (!gathering && strcmp(verb, "act") != 0)
		sw_cli_usage(&tool, "%.80s: no such verb, or not with these operands", verb);

	int status = sw_host_open(&host, dir, &e);

	if (status == 0 && gathering)
		status =
		    sw_local_gather(&host, isnan(opt.now) ? sw_wallclock_now() : opt.now, file, &e);
	else if (status == 0)
		status = act(&host, file, &e);
	sw_host_close(&host);
	return sw_cli_finish(&tool, status, &e);
}
