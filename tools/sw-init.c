#include <limits.h>
#include <stdio.h>

#include "cli/cli.h"
#include "model/cluster.h"
#include "round/round.h"

struct options {
	bool local, slurm;
	int gpus;
};

static const struct sw_field options[] = {
    {SW_FIELD("local", SW_FLAG, struct options, local), .help = "run jobs on this machine"},
    {SW_FIELD("gpus", SW_INT, struct options, gpus), 1, SW_MAX_NODE_GPUS, .argument = "N",
	.help = "with so many pretend GPUs, and not those of nvidia-smi"},
    {SW_FIELD("slurm", SW_FLAG, struct options, slurm), .help = "plan a Slurm cluster"},
    {0},
};

static const struct sw_tool tool = {
    .name = "sw-init",
    .synopsis = "[OPTION ...] --local [--gpus N] DIR | [OPTION ...] --slurm DIR [-- ARGUMENT ...]",
    .summary = "Make a state folder, and print the crontab line that runs it.",
    .options = options,
    .stages = SW_PIPELINE,
    .min_operands = 1,
    .max_operands = INT_MAX,
    .dir_operand = 1,
};

int
main(int argc, char *argv[])
{
	struct options opt = {0};
	struct sw_arguments args = sw_cli_parse(&tool, argc, argv, &opt);
	const char *dir = args.operand[0];
	const char *const *argument = (const char *const *)args.operand + 1;
	char gpus[32];
	const char *const pretend[] = {gpus, NULL};
	struct sw_error e;

	if (opt.local == opt.slurm)
		sw_cli_usage(&tool, "give one of --local and --slurm");
	if (opt.slurm && opt.gpus != 0)
		sw_cli_usage(&tool, "--gpus goes with --local");
	if (opt.local && args.operands > 1)
		sw_cli_usage(&tool, "%.80s: one operand too many", args.operand[1]);
	snprintf(gpus, sizeof gpus, "--gpus=%d", opt.gpus);

	int status = sw_init(dir, opt.local ? "local" : "slurm", opt.gpus != 0 ? pretend : argument,
	    &args.settings, &e);

	return sw_cli_finish(&tool, status == 0 ? sw_init_crontab(dir, &e) : -1, &e);
}
