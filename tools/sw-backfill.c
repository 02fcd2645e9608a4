#include <math.h>

#include "cli/cli.h"
#include "slurm-sched/backfill_queue.h"
#include "slurm-sched/nodes.h"

struct options {
	const char *cluster, *config, *squeue;
	double now;
	int reserve; /* enum sw_reserve */
};

static const char *const reserves[] = {"nodes", "gpus", NULL};

#define OPTION(name, type, member) SW_FIELD(name, type, struct options, member)

static const struct sw_field options[] = {
    {OPTION("cluster", SW_TEXT, cluster), .argument = "FILE",
	.help = "the nodes; by default those of --config"},
    {OPTION("now", SW_TIME, now), 0, SW_MAX_SECONDS, .argument = "TIME",
	.help = "the moment to plan from, in seconds"},
    {OPTION("config", SW_TEXT, config), .argument = "FILE",
	.help = "slurm.conf, or what scontrol shows of it"},
    {OPTION("squeue", SW_TEXT, squeue), .argument = "FILE",
	.help = "the jobs, from squeue in place of a table"},
    {OPTION("reserve", SW_WORD, reserve), .words = reserves,
	.help = "reserve whole nodes, as Slurm does, or only GPUs"},
    {0},
};

static const struct sw_tool tool = {
    .name = "sw-backfill",
    .synopsis = "{--cluster FILE | --config FILE} --now TIME [OPTION ...] [--squeue FILE | QUEUE]",
    .summary = "Say which jobs start now, by priority with backfill, and when the others will.",
    .options = options,
    .max_operands = 1,
};

static int
read_nodes(const struct options *opt, const struct sw_slurm_config *config,
    struct sw_cluster *cluster, struct sw_error *e)
{
	if (opt->cluster != NULL)
		return sw_cluster_read(cluster, opt->cluster, e);
	if (sw_nodes_of_config(cluster, config, e) == -1)
		return -1;
	return cluster->nodes > 0
	    ? 0
	    : sw_fail(e, "%s: no node has GPUs: add scontrol show node to it", config->file);
}

static int
read_queue(const struct options *opt, const char *path, struct sw_batch *queue, struct sw_error *e)
{
	static const char fields[] =
	    "JOBID STATE/ST PRIORITY TIME_LIMIT NODES TRES_ALLOC/TRES_PER_NODE START_TIME NODELIST";

	return opt->squeue != NULL ? sw_batch_read_squeue(queue, opt->squeue, fields, opt->now, e)
				   : sw_batch_read(queue, path, "job priority? gpus?", e);
}

int
main(int argc, char *argv[])
{
	struct sw_cluster cluster = {0};
	struct sw_slurm_config config = {0};
	struct options opt = {.now = NAN};
	struct sw_arguments args = sw_cli_parse(&tool, argc, argv, &opt);
	struct sw_batch queue = {0};
	struct sw_error e;
	int status = -1;

	if (isnan(opt.now))
		sw_cli_usage(&tool, "--now is required");
	if (opt.cluster == NULL && opt.config == NULL)
		sw_cli_usage(&tool, "give --cluster or --config");
	if (opt.squeue != NULL && args.operands > 0)
		sw_cli_usage(&tool, "give either --squeue or a table");
	if (sw_slurm_config_read(&config, opt.config, &e) == 0 &&
	    read_nodes(&opt, &config, &cluster, &e) == 0 &&
	    read_queue(&opt, args.operand[0], &queue, &e) == 0 &&
	    sw_backfill_queue(&queue, &cluster, &config, opt.now, opt.reserve, &e) == 0)
		status = sw_batch_write(&queue, sw_backfill_columns, &e);
	sw_batch_free(&queue);
	sw_slurm_config_free(&config);
	sw_cluster_free(&cluster);
	return sw_cli_finish(&tool, status, &e);
}
