#include "cli/cli.h"
#include "status/status.h"

static const struct sw_tool tool = {
    .name = "sw-why",
    .synopsis = "DIR JOB",
    .summary = "Say when a job will run, and why not now.",
    .min_operands = 2,
    .max_operands = 2,
};

int
main(int argc, char *argv[])
{
	struct sw_arguments args = sw_cli_parse(&tool, argc, argv, NULL);
	struct sw_view view;
	struct sw_error e;
	int status = sw_view_open(&view, args.operand[0], &e);

	if (status == 0)
		status = sw_why(&view, args.operand[1], &e);
	sw_view_close(&view);
	return sw_cli_finish(&tool, status, &e);
}
