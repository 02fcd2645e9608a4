#include "cli/cli.h"
#include "model/fit.h"
#include "model/leases.h"
#include "model/reservations.h"
#include "place/place.h"

struct options {
	const char *cluster, *reservations, *leases;
};

static const struct sw_field options[] = {
    {SW_FIELD("cluster", SW_TEXT, struct options, cluster), .argument = "FILE",
	.help = "the nodes"},
    {SW_FIELD("reservations", SW_TEXT, struct options, reservations), .argument = "FILE",
	.help = "the GPUs that are reserved"},
    {SW_FIELD("leases", SW_TEXT, struct options, leases), .argument = "FILE",
	.help = "the leases; without them nothing has run"},
    {0},
};

static const struct sw_tool tool = {
    .name = "sw-place",
    .synopsis = "--cluster FILE [--leases FILE] [OPTION ...] [TABLE]",
    .summary = "Choose the GPUs of the jobs that run in the first round.",
    .options = options,
    .required = "cluster",
    .stages = SW_PLACE,
    .max_operands = 1,
};

int
main(int argc, char *argv[])
{
	struct options opt = {0};
	struct sw_arguments args = sw_cli_parse(&tool, argc, argv, &opt);
	struct sw_cluster cluster = {0};
	struct sw_jobs jobs = {0};
	struct sw_error e, warning = {""};
	int status = -1;

	if (sw_cluster_read(&cluster, opt.cluster, &e) == 0 &&
	    sw_reservations_read(&cluster, opt.reservations, &warning, &e) == 0 &&
	    sw_jobs_read(&jobs, args.operand[0], SW_PLACE, &e) == 0 &&
	    sw_reservations_need_now(&cluster, &jobs, &e) == 0 &&
	    sw_leases_read(&jobs, opt.leases, &e) == 0 &&
	    sw_place(&jobs, &cluster, &args.settings, &e) == 0) {
		sw_fit_check_leases(&jobs, &cluster, &warning);
		sw_cli_warn(&tool, &warning);
		status = sw_jobs_write(&jobs, NULL, SW_PLACE, &e);
	}
	sw_jobs_free(&jobs);
	sw_cluster_free(&cluster);
	return sw_cli_finish(&tool, status, &e);
}
