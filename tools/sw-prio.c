#include <math.h>

#include "cli/cli.h"
#include "slurm-parse/sshare.h"
#include "slurm-sched/batch.h"
#include "slurm-sched/multifactor.h"

struct options {
	struct sw_tree_source tree;
	const char *config, *qos, *squeue, *sprio;
	double now;
};

#define FILE_OPTION(name, member)                                                                  \
	SW_FIELD(name, SW_TEXT, struct options, member), .argument = "FILE"

static const struct sw_field options[] = {
    {FILE_OPTION("config", config), .help = "slurm.conf, or what scontrol shows of it"},
    {SW_FIELD("now", SW_TIME, struct options, now), 0, SW_MAX_SECONDS, .argument = "TIME",
	.help = "the moment of the calculation"},
    SW_TREE_OPTIONS(struct options),
    {FILE_OPTION("qos", qos), .help = "the output of sacctmgr -P show qos"},
    {FILE_OPTION("squeue", squeue), .help = "the jobs, from squeue in place of a table"},
    {FILE_OPTION("sprio", sprio), .help = "site factors and set priorities, from sprio"},
    {0},
};

static const struct sw_tool tool = {
    .name = "sw-prio",
    .synopsis = "--config FILE --now TIME [OPTION ...] [--squeue FILE | QUEUE]",
    .summary = "Work out Slurm's multifactor priority for each waiting job, term by term.",
    .options = options,
    .required = "config",
    .max_operands = 1,
};

static int
read_queue(const struct options *opt, const char *path, struct sw_batch *queue, struct sw_error *e)
{
	static const char fields[] = "JOBID STATE/ST USER ACCOUNT PARTITION QOS NICE ACCRUE_TIME "
				     "TIME_LIMIT TRES_ALLOC";

	if ((opt->squeue != NULL ? sw_batch_read_squeue(queue, opt->squeue, fields, opt->now, e)
				 : sw_batch_read(queue, path, "job submit?", e)) == -1)
		return -1;
	return opt->sprio != NULL ? sw_batch_read_sprio(queue, opt->sprio, e) : 0;
}

static void
warn_without_assoc(const struct options *opt, const struct sw_slurm_config *config)
{
	static const struct sw_error warning = {
	    "PriorityWeightAssoc counts for nothing without --assoc: sshare has no priorities"};

	if (config->assoc > 0 && opt->tree.sshare != NULL && opt->tree.assoc == NULL)
		sw_cli_warn(&tool, &warning);
}

int
main(int argc, char *argv[])
{
	struct options opt = {.now = NAN};
	struct sw_arguments args = sw_cli_parse(&tool, argc, argv, &opt);
	struct sw_slurm_config config = {0};
	struct sw_qos_list qos = {0};
	struct sw_tree tree = {0};
	struct sw_multifactor m = {.config = &config, .qos = &qos, .tree = &tree};
	struct sw_batch queue = {0};
	struct sw_error e;
	int status = -1;

	if (isnan(opt.now))
		sw_cli_usage(&tool, "--now is required");
	if (sw_sshare_usage_error(&opt.tree) != NULL)
		sw_cli_usage(&tool, "%s", sw_sshare_usage_error(&opt.tree));
	if (opt.squeue != NULL && args.operands > 0)
		sw_cli_usage(&tool, "give either --squeue or a table");
	if (sw_slurm_config_read(&config, opt.config, &e) == 0 &&
	    sw_qos_read(&qos, opt.qos, &e) == 0 && sw_sshare_load(&tree, &opt.tree, &e) == 0 &&
	    sw_multifactor_prepare(&m, &e) == 0 &&
	    read_queue(&opt, args.operand[0], &queue, &e) == 0 &&
	    sw_multifactor_queue(&m, &queue, opt.now, &e) == 0) {
		warn_without_assoc(&opt, &config);
		status = sw_batch_write(&queue, sw_priority_columns, &e);
	}
	sw_batch_free(&queue);
	if (status == 0 && tree.warning != NULL) {
		sw_error_set(&e, "%s", tree.warning);
		sw_cli_warn(&tool, &e);
	}
	sw_tree_free(&tree);
	sw_qos_free(&qos);
	sw_slurm_config_free(&config);
	return sw_cli_finish(&tool, status, &e);
}
