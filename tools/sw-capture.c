#include "cli/cli.h"
#include "exec-slurm/capture.h"

static const struct sw_tool base = {
    .name = "sw-capture",
    .synopsis = "[--events DIR] [--fair-share yes|no] [--same-class LIST] [--call-timeout S] DIR",
    .summary = "Take a read-only snapshot of a Slurm cluster.",
    .min_operands = 1,
    .max_operands = 1,
};

int
main(int argc, char *argv[])
{
	const struct sw_field options[] = {*sw_field_find(sw_exec_config_fields, "events"),
	    *sw_field_find(sw_exec_config_fields, "fair-share"),
	    *sw_field_find(sw_exec_config_fields, "same-class"),
	    *sw_field_find(sw_exec_config_fields, "call-timeout"), {0}};
	struct sw_exec_config config = sw_exec_config_default;
	struct sw_tool tool = base;
	struct sw_error e;

	tool.options = options;
	config.events = NULL;

	struct sw_arguments args = sw_cli_parse(&tool, argc, argv, &config);

	return sw_cli_finish(&tool, sw_capture_save(args.operand[0], &config, &e), &e);
}
