#include <math.h>
#include <string.h>

#include "cli/cli.h"
#include "exec-local/executor.h"
#include "exec-local/interactive.h"
#include "exec-local/monitor.h"
#include "exec-local/reserve.h"
#include "os/clock.h"

struct options {
	int gpus;
	double now;
	const char *place, *from, *to, *users, *gpu_mem;
	double for_s;
};

static const struct sw_field options[] = {
    {SW_FIELD("gpus", SW_INT, struct options, gpus), 1, SW_MAX_NODE_GPUS, .argument = "N",
	.help = "for init: so many pretend GPUs"},
    {SW_FIELD("gpu-mem", SW_NAME, struct options, gpu_mem), .argument = "SIZE",
	.help = "for init: the memory of each"},
    {SW_FIELD("now", SW_TIME, struct options, now), 0, SW_MAX_SECONDS, .argument = "TIME",
	.help = "for gather: the moment to plan from, in seconds"},
    {SW_FIELD("place", SW_NAME, struct options, place), .argument = "LIST",
	.help = "for reserve: these GPUs, such as 0,1, and not the whole machine"},
    {SW_FIELD("from", SW_NAME, struct options, from), .argument = "TIME",
	.help = "for reserve: from this local time, and not from now"},
    {SW_FIELD("to", SW_NAME, struct options, to), .argument = "TIME",
	.help = "for reserve: until this local time, and not for ever"},
    {SW_FIELD("for", SW_SECONDS, struct options, for_s), 1, 1e9, .argument = "S",
	.help = "for reserve: or for so long"},
    {SW_FIELD("users", SW_NAME, struct options, users), .argument = "LIST",
	.help = "for reserve: for these users, and not out of service"},
    {0},
};

static const struct sw_tool tool = {
    .name = "sw-exec-local",
    .synopsis = "reserve [DIR] NAME [OPTION ...] | unreserve [DIR] NAME |\n"
		"       init DIR | gather DIR OUT | act DIR [ACTIONS]",
    .summary = "Start and stop the jobs of one machine, or reserve its GPUs.",
    .options = options,
    .min_operands = 2,
    .max_operands = 3,
    .dir_operand = 2,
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

static struct sw_reservation
reservation_of(const char *name, const struct options *opt)
{
	struct sw_reservation r = {.name = name,
	    .place = opt->place,
	    .start = sw_cli_local_time(&tool, "from", opt->from),
	    .end = sw_cli_local_time(&tool, "to", opt->to),
	    .users = opt->users};

	if (opt->for_s > 0 && opt->to != NULL)
		sw_cli_usage(&tool, "give either --to or --for");
	if (opt->for_s > 0)
		r.end = fmin(
		    (isnan(r.start) ? sw_wallclock_now() : r.start) + opt->for_s, SW_MAX_SECONDS);
	return r;
}

static bool
needs_third_operand(const char *verb)
{
	return strcmp(verb, "gather") == 0 || strcmp(verb, "reserve") == 0 ||
	    strcmp(verb, "unreserve") == 0;
}

int
main(int argc, char *argv[])
{
	struct options opt = {.now = NAN};
	struct sw_tool usage = tool;

	usage.min_operands += argc > 1 && needs_third_operand(argv[1]);

	struct sw_arguments args = sw_cli_parse(&usage, argc, argv, &opt);
	const char *verb = args.operand[0], *dir = args.operand[1], *last = args.operand[2];
	bool reserving = strcmp(verb, "reserve") == 0;
	struct sw_reservation reservation = reservation_of(last, &opt);
	struct sw_host host;
	struct sw_error e;

	if (!reserving && (opt.place || opt.from || opt.to || opt.users || opt.for_s > 0))
		sw_cli_usage(&tool, "--place, --from, --to, --for and --users go with reserve");
	if (strcmp(verb, "init") == 0 && last == NULL)
		return sw_cli_finish(&tool,
		    sw_host_init(dir, opt.gpus, sw_cli_size_gib(&tool, "gpu-mem", opt.gpu_mem), &e),
		    &e);
	if (strcmp(verb, "attend") == 0 && last != NULL) {
		int exit_status = sw_interactive_attend(dir, last, &e);

		return exit_status == -1 ? sw_cli_finish(&tool, -1, &e) : exit_status;
	}
	if (strcmp(verb, "act") != 0 && !(needs_third_operand(verb) && last != NULL))
		sw_cli_usage(&tool, "%.80s: no such verb, or not with these operands", verb);

	int status = sw_host_open(&host, dir, &e);

	if (status == 0 && strcmp(verb, "gather") == 0)
		status =
		    sw_local_gather(&host, isnan(opt.now) ? sw_wallclock_now() : opt.now, last, &e);
	else if (status == 0 && strcmp(verb, "act") == 0)
		status = act(&host, last, &e);
	else if (status == 0)
		status = reserving ? sw_reserve_add(&host, reservation, &e)
				   : sw_reserve_remove(&host, last, &e);
	if (status == 0)
		sw_monitor_start(&host);
	sw_host_close(&host);
	return sw_cli_finish(&tool, status, &e);
}
