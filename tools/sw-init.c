#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <strings.h>

#include "cli/cli.h"
#include "model/cluster.h"
#include "os/files.h"
#include "os/process.h"
#include "round/round.h"

struct options {
	bool local, slurm;
	int gpus;
	const char *gpu_mem;
};

static const struct sw_field options[] = {
    {SW_FIELD("local", SW_FLAG, struct options, local), .help = "run jobs on this machine"},
    {SW_FIELD("gpus", SW_INT, struct options, gpus), 1, SW_MAX_NODE_GPUS, .argument = "N",
	.help = "with so many pretend GPUs, and not those of nvidia-smi or amd-smi"},
    {SW_FIELD("gpu-mem", SW_NAME, struct options, gpu_mem), .argument = "SIZE",
	.help = "the memory of each pretend GPU, as 24G"},
    {SW_FIELD("slurm", SW_FLAG, struct options, slurm), .help = "plan a Slurm cluster"},
    {0},
};

static const struct sw_tool tool = {
    .name = "sw-init",
    .synopsis = "[OPTION ...] --local [--gpus N [--gpu-mem SIZE]] DIR |\n"
		"       [OPTION ...] --slurm DIR [-- ARGUMENT ...]",
    .summary = "Make a state folder, and print the crontab line that runs it.",
    .options = options,
    .stages = SW_PIPELINE,
    .min_operands = 1,
    .max_operands = INT_MAX,
    .dir_operand = 1,
};

/* The last setting counts. The file's comment shows the default, which differs between systems. */
static bool
logind_removes_ipc(void)
{
	static const char key[] = "RemoveIPC";
	const char *const argv[] = {"systemd-analyze", "cat-config", "systemd/logind.conf", NULL};
	struct sw_process p = {argv, .timeout_s = 10, .capture_stderr = true};
	struct sw_error ignored;
	bool removes = true, set = false;
	char *rest;

	if (!sw_files_exist("/run/systemd/system"))
		return false;
	sw_process_run(&p, &ignored);
	for (char *line = p.out.data; (line = strtok_r(line, "\n", &rest)) != NULL; line = NULL) {
		bool comment = *(line += strspn(line, " \t")) == '#';

		if (strncmp(line + comment, key, strlen(key)) != 0 || (comment && set))
			continue;
		line += comment + strlen(key);
		line += strspn(line, " \t=");
		removes = strchr("0nNfF", *line) == NULL && strncasecmp(line, "off", 3) != 0;
		set = !comment;
	}
	sw_process_free(&p);
	return removes;
}

int
main(int argc, char *argv[])
{
	struct options opt = {0};
	struct sw_arguments args = sw_cli_parse(&tool, argc, argv, &opt);
	const char *dir = args.operand[0];
	const char *const *argument = (const char *const *)args.operand + 1;
	char gpus[32];
	const char *const pretend[] = {
	    gpus, opt.gpu_mem != NULL ? "--gpu-mem" : NULL, opt.gpu_mem, NULL};
	struct sw_error e;

	if (opt.local == opt.slurm)
		sw_cli_usage(&tool, "give one of --local and --slurm");
	if (opt.slurm && opt.gpus != 0)
		sw_cli_usage(&tool, "--gpus goes with --local");
	if (sw_cli_size_gib(&tool, "gpu-mem", opt.gpu_mem) > 0 && opt.gpus == 0)
		sw_cli_usage(&tool, "--gpu-mem goes with --gpus; the memory of real GPUs is found");
	if (opt.local && args.operands > 1)
		sw_cli_usage(&tool, "%.80s: one operand too many", args.operand[1]);
	snprintf(gpus, sizeof gpus, "--gpus=%d", opt.gpus);

	int status = sw_init(dir, opt.local ? "local" : "slurm", opt.gpus != 0 ? pretend : argument,
	    &args.settings, &e);

	if (status == 0 && opt.local && logind_removes_ipc())
		fputs("sw-init: when a user logs out, systemd-logind removes the shared memory of "
		      "their jobs; set RemoveIPC=no in /etc/systemd/logind.conf, and restart it\n",
		    stderr);
	return sw_cli_finish(&tool, status == 0 ? sw_init_crontab(dir, &e) : -1, &e);
}
