#include <math.h>
#include <stdlib.h>
#include <unistd.h>

#include "cli/cli.h"
#include "os/clock.h"
#include "os/files.h"
#include "round/events.h"

static const struct sw_field options[] = {
    {SW_FIELD("epoch", SW_INT, struct sw_epoch, epoch), 1, SW_MAX_INT, .argument = "N",
	.help = "the epoch, counted from 1"},
    {SW_FIELD("batch", SW_INT, struct sw_epoch, batch), 1, SW_MAX_INT, .argument = "N",
	.help = "batch size"},
    {SW_FIELD("seconds", SW_SECONDS, struct sw_epoch, seconds), 0, SW_MAX_SECONDS, .argument = "S",
	.help = "how long it took; without this, it has just begun"},
    {0},
};

static const struct sw_tool tool = {
    .name = "sw-event",
    .synopsis = "--epoch N --batch N [--seconds S] [FILE]",
    .summary = "Report an epoch or a new batch size to the job's file, by default $SW_EVENTS.",
    .options = options,
    .max_operands = 1,
};

int
main(int argc, char *argv[])
{
	struct sw_epoch row = {.seconds = NAN, .time = sw_wallclock_now()};
	struct sw_arguments args = sw_cli_parse(&tool, argc, argv, &row);
	const char *path = args.operands > 0 ? args.operand[0] : getenv("SW_EVENTS");
	struct sw_error e;
	struct stat file;

	if (row.epoch == 0 || row.batch == 0)
		sw_cli_usage(&tool, "--epoch and --batch are required");
	/* A script that reports must also run where there is no planner. */
	if (path == NULL || path[0] == '\0')
		return EXIT_SUCCESS;
	/* On Slurm all users' files share a folder, where another could have left a link. */
	if (lstat(path, &file) == -1 || (file.st_uid != geteuid() && file.st_uid != 0))
		sw_files_forbid_links();
	return sw_cli_finish(&tool, sw_events_append(path, &row, &e), &e);
}
