#include "cli/cli.h"
#include "model/leases.h"
#include "model/reservations.h"
#include "solve/solve.h"

struct options {
	const char *cluster, *reservations, *leases, *plan, *stats;
	struct sw_solve_files files;
};

static const struct sw_field options[] = {
    {SW_FIELD("cluster", SW_TEXT, struct options, cluster), .argument = "FILE",
	.help = "the nodes"},
    {SW_FIELD("reservations", SW_TEXT, struct options, reservations), .argument = "FILE",
	.help = "the GPUs that are reserved"},
    {SW_FIELD("leases", SW_TEXT, struct options, leases), .argument = "FILE",
	.help = "the leases; without them nothing has run"},
    {SW_FIELD("plan", SW_TEXT, struct options, plan), .argument = "FILE",
	.help = "the last plan, for --replan lazy"},
    {SW_FIELD("lp", SW_TEXT, struct options, files.lp), .argument = "FILE",
	.help = "write the problem in CPLEX LP format"},
    {SW_FIELD("prices", SW_TEXT, struct options, files.prices), .argument = "FILE",
	.help = "write the price of a GPU in each round"},
    {SW_FIELD("stats", SW_TEXT, struct options, stats), .argument = "FILE",
	.help = "write the objective, bound, gap and time"},
    {0},
};

static const struct sw_tool tool = {
    .name = "sw-solve",
    .synopsis = "--cluster FILE [--leases FILE] [OPTION ...] [TABLE]",
    .summary = "Solve the market: which jobs run in each of the next rounds.",
    .options = options,
    .required = "cluster",
    .stages = SW_SOLVE,
    .max_operands = 1,
};

int
main(int argc, char *argv[])
{
	struct options opt = {0};
	struct sw_arguments args = sw_cli_parse(&tool, argc, argv, &opt);
	struct sw_cluster cluster = {0};
	struct sw_jobs jobs = {0};
	struct sw_stats stats;
	struct sw_error e, warning = {""};
	bool paper = args.settings.objective == SW_PAPER;
	int status = -1;

	if (sw_cluster_read(&cluster, opt.cluster, &e) == 0 &&
	    sw_reservations_read(&cluster, opt.reservations, &warning, &e) == 0 &&
	    sw_jobs_read(&jobs, args.operand[0], SW_SOLVE | (paper ? SW_PAPER_SOLVE : 0), &e) ==
		0 &&
	    sw_reservations_need_now(&cluster, &jobs, &e) == 0 &&
	    sw_leases_read(&jobs, opt.leases, &e) == 0 &&
	    sw_lastplan_read(&jobs.last, opt.plan, &e) == 0) {
		sw_jobs_shed(&jobs, paper);
		if (sw_solve(&jobs, &cluster, &args.settings, opt.files, &stats, &e) == 0 &&
		    (opt.stats == NULL || sw_stats_write(&stats, opt.stats, &e) == 0))
			status = sw_jobs_write(&jobs, NULL, SW_SOLVE, &e);
	}
	sw_cli_warn(&tool, &warning);
	sw_jobs_free(&jobs);
	sw_cluster_free(&cluster);
	return sw_cli_finish(&tool, status, &e);
}
