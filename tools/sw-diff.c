#include <sys/stat.h>

#include "cli/cli.h"
#include "status/whatif.h"

struct options {
	bool show;
	double seconds;
};

static const struct sw_field options[] = {
    SW_WHATIF_OPTIONS(struct options),
    {0},
};

static const struct sw_tool tool = {
    .name = "sw-diff",
    .synopsis = "[--show] [--seconds S] A B",
    .summary = "Compare two runs, two plans, or the futures of two snapshots, job by job.",
    .options = options,
    .min_operands = 2,
    .max_operands = 2,
};

static int
read_side(struct sw_diff_side *side, const char *path, double seconds, struct sw_error *e)
{
	struct sw_record record;
	struct stat status;

	if (stat(path, &status) == -1 || !S_ISDIR(status.st_mode))
		return sw_diff_read(side, path, e);
	if (sw_whatif_source(&record, path, &side->arena, e) == -1)
		return -1;
	return sw_whatif_run(
	    side, &(struct sw_question){&record, sw_settings_default, .seconds = seconds}, e);
}

int
main(int argc, char *argv[])
{
	struct options opt = {.seconds = SW_WHATIF_S};
	struct sw_arguments args = sw_cli_parse(&tool, argc, argv, &opt);
	struct sw_diff_side a = {0}, b = {0};
	struct sw_error e;
	int status = -1;

	if (read_side(&a, args.operand[0], opt.seconds / 2, &e) == 0 &&
	    read_side(&b, args.operand[1], opt.seconds / 2, &e) == 0 &&
	    (status = sw_diff_write(&a, &b, opt.show, &e)) == 0)
		sw_whatif_name_horizon(&a, &b);
	sw_diff_free(&a);
	sw_diff_free(&b);
	return sw_cli_finish(&tool, status, &e);
}
