#include <stdlib.h>

#include "cli/cli.h"
#include "os/files.h"
#include "plan/snapshot.h"
#include "status/status.h"

static const struct sw_tool tool = {
    .name = "sw-why",
    .synopsis = "[DIR | SNAPSHOT] JOB",
    .summary = "Say when a job will run, and why not now.",
    .min_operands = 1,
    .max_operands = 2,
};

int
main(int argc, char *argv[])
{
	struct sw_arguments args = sw_cli_parse(&tool, argc, argv, NULL);
	const char *dir = args.operands == 2 ? args.operand[0] : getenv("SW_DIR");
	struct sw_arena paths = {0};
	struct sw_view view;
	struct sw_error e;

	if (dir == NULL)
		sw_cli_usage(&tool, "name the state folder or the snapshot, or set SW_DIR");

	const char *jobs = NULL;
	bool snapshot = !sw_files_exist(sw_files_path(&paths, dir, "config.tsv")) &&
	    sw_snapshot_find(&jobs, dir, "jobs", &paths, &e) == 0 && jobs != NULL;
	int status = (snapshot ? sw_view_open_snapshot : sw_view_open)(&view, dir, &e);

	if (status == 0)
		status = sw_why(&view, args.operand[args.operands - 1], &e);
	sw_arena_free(&paths);
	sw_view_close(&view);
	return sw_cli_finish(&tool, status, &e);
}
