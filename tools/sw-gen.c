#include <math.h>

#include "cli/cli.h"
#include "gen/gen.h"
#include "model/cluster.h"

struct options {
	struct sw_gen_options gen;
	const char *catalog;
	double rate;
};

#define OPTION(name, type, member, value)                                                          \
	SW_FIELD(name, type, struct options, member), .argument = (value)

static const char *const weights[] = {"pods", "machines", NULL};

static const struct sw_field options[] = {
    {OPTION("catalog", SW_TEXT, catalog, "NAME|FILE"), .help = "the kinds of job (shockwave)"},
    {OPTION("count", SW_INT, gen.count, "N"), .max = SW_MAX_GENERATED,
	.help = "jobs to draw (120)"},
    {OPTION("seed", SW_INT, gen.seed, "N"), .max = SW_MAX_INT,
	.help = "seed of anything random (1)"},
    {OPTION("rate", SW_REAL, rate, "X"), .min = 1e-3, .max = 1e12, .help = "jobs an hour (80)"},
    {OPTION("utilization", SW_REAL, gen.load, "X"), .min = 1e-3, .max = 1e6,
	.help = "instead of --rate: arriving work over the cluster's capacity"},
    {OPTION("contention", SW_REAL, gen.contention, "X"), .min = 1e-3, .max = 1e6,
	.help = "instead of --rate: mean jobs per GPU under equal sharing"},
    {OPTION("gpus", SW_INT, gen.gpus, "M"), .min = 1, .max = SW_MAX_GPUS,
	.help = "the cluster's GPUs, for --utilization and --contention"},
    {OPTION("gangs", SW_PAIRS, gen.gangs, "GPUS:WEIGHT,..."), .max = 1e12,
	.help = "the mix of widths"},
    {OPTION("sizes", SW_PAIRS, gen.sizes, "S:WEIGHT,..."), .max = 1e12,
	.help = "the mix of durations, by the top of each range"},
    {OPTION("shortest", SW_SECONDS, gen.min_s, "S"), .min = 1e-3, .max = SW_MAX_INT,
	.help = "the bottom of the first range"},
    {OPTION("static", SW_REAL, gen.mode_weight[0], "WEIGHT"), .max = 1e12,
	.help = "weight of static jobs"},
    {OPTION("accordion", SW_REAL, gen.mode_weight[1], "WEIGHT"), .max = 1e12,
	.help = "weight of Accordion jobs"},
    {OPTION("gns", SW_REAL, gen.mode_weight[2], "WEIGHT"), .max = 1e12,
	.help = "weight of GNS jobs"},
    {OPTION("jitter", SW_REAL, gen.jitter, "P"), .max = 1,
	.help = "vary the epochs of batch size changes by a factor of 1 +- P"},
    {OPTION("elastic", SW_REAL, gen.elastic, "F"), .max = 1,
	.help = "this fraction of the jobs may be resized"},
    {OPTION("users", SW_INT, gen.users, "N"), .max = SW_MAX_INT,
	.help = "spread the jobs over N users"},
    {OPTION("weights", SW_WORD, gen.weights, NULL), .words = weights,
	.help = "go by the catalog's shares of pods, or of machines (pods)"},
    {OPTION("bursts", SW_REAL, gen.bursts, "F"), .max = 1,
	.help = "this fraction of the rows comes in deploy bursts"},
    {OPTION("write-cluster", SW_TEXT, gen.cluster, "FILE"),
	.help = "also write nodes that suit the trace"},
    {OPTION("nodes", SW_INT, gen.nodes, "N"), .min = 1, .max = SW_MAX_NODES,
	.help = "the number of those nodes (as many as the trace needs)"},
    {0},
};

static const struct sw_tool tool = {
    .name = "sw-gen",
    .synopsis = "[--catalog NAME|FILE] [--count N] [--seed N] [OPTION ...]",
    .summary = "Write a trace of jobs drawn from a catalog.",
    .options = options,
};

int
main(int argc, char *argv[])
{
	struct options opt = {.gen = sw_gen_defaults, .catalog = "shockwave", .rate = NAN};
	struct sw_catalog catalog;
	struct sw_error e;

	sw_cli_parse(&tool, argc, argv, &opt);

	int targets = !isnan(opt.gen.load) + !isnan(opt.gen.contention);

	if (targets + !isnan(opt.rate) > 1)
		sw_cli_usage(&tool, "give one of --rate, --utilization and --contention");
	if (targets > 0 && opt.gen.gpus == 0)
		sw_cli_usage(&tool, "--utilization and --contention need --gpus");
	if (opt.gen.nodes != 0 && opt.gen.cluster == NULL)
		sw_cli_usage(&tool, "--nodes goes with --write-cluster");
	if (!isnan(opt.rate))
		opt.gen.jobs_per_hour = opt.rate;

	int status = sw_catalog_read(&catalog, opt.catalog, &e);

	if (status == 0)
		status = sw_gen_write(&catalog, &opt.gen, NULL, &e);
	sw_catalog_free(&catalog);
	sw_pairs_free(&opt.gen.gangs);
	sw_pairs_free(&opt.gen.sizes);
	return sw_cli_finish(&tool, status, &e);
}
