#include "cli/cli.h"
#include "model/reservations.h"
#include "plan/snapshot.h"
#include "solve/solve.h"

struct options {
	const char *snapshot;
	struct sw_snapshot_files files;
	struct sw_solve_files written;
	const char *stats;
};

static const struct sw_field options[] = {
    SW_SNAPSHOT_OPTION(struct options, snapshot),
    {SW_FIELD("cluster", SW_TEXT, struct options, files.cluster), .argument = "FILE",
	.help = "the nodes"},
    {SW_FIELD("reservations", SW_TEXT, struct options, files.reservations), .argument = "FILE",
	.help = "the GPUs that are reserved"},
    {SW_FIELD("leases", SW_TEXT, struct options, files.leases), .argument = "FILE",
	.help = "the leases; without them nothing has run"},
    {SW_FIELD("plan", SW_TEXT, struct options, files.plan), .argument = "FILE",
	.help = "the last plan, for --replan lazy"},
    {SW_FIELD("lp", SW_TEXT, struct options, written.lp), .argument = "FILE",
	.help = "write the problem in CPLEX LP format"},
    {SW_FIELD("prices", SW_TEXT, struct options, written.prices), .argument = "FILE",
	.help = "write the price of a GPU in each round"},
    {SW_FIELD("stats", SW_TEXT, struct options, stats), .argument = "FILE",
	.help = "write the objective, bound, gap and time"},
    {0},
};

static const struct sw_tool tool = {
    .name = "sw-solve",
    .synopsis = "{--snapshot DIR | --cluster FILE} [OPTION ...] [TABLE]",
    .summary = "Solve the market: which jobs run in each of the next rounds.",
    .options = options,
    .required = "cluster",
    .stages = SW_SOLVE,
    .max_operands = 1,
};

static int
run(struct sw_snapshot *s, const struct options *opt, struct sw_error *e)
{
	struct sw_stats stats;

	sw_jobs_shed(&s->jobs, false);
	if (sw_reservations_need_now(&s->cluster, &s->jobs, e) == -1 ||
	    sw_solve(&s->jobs, &s->cluster, &s->settings, opt->written, &stats, e) == -1 ||
	    (opt->stats != NULL && sw_stats_write(&stats, opt->stats, e) == -1))
		return -1;
	return sw_jobs_write(&s->jobs, NULL, SW_SOLVE, e);
}

int
main(int argc, char *argv[])
{
	struct options opt = {0};
	struct sw_arguments args = sw_cli_parse(&tool, argc, argv, &opt);
	struct sw_snapshot s;
	struct sw_error e;

	opt.files.jobs = args.operand[0];

	int status =
	    sw_snapshot_read_stage(&s, opt.snapshot, &opt.files, SW_SOLVE, &args.settings, &e);

	if (status == 0) {
		sw_cli_warn(&tool, &s.warning);
		status = run(&s, &opt, &e);
	}
	sw_snapshot_free(&s);
	return sw_cli_finish(&tool, status, &e);
}
