#include <math.h>

#include "cli/cli.h"
#include "estimate/estimate.h"
#include "estimate/load.h"
#include "model/fit.h"
#include "model/leases.h"
#include "model/reservations.h"

struct options {
	const char *cluster, *reservations, *leases, *load;
};

static const struct sw_field options[] = {
    {SW_FIELD("cluster", SW_TEXT, struct options, cluster), .argument = "FILE",
	.help = "the nodes"},
    {SW_FIELD("reservations", SW_TEXT, struct options, reservations), .argument = "FILE",
	.help = "the GPUs that are reserved"},
    {SW_FIELD("leases", SW_TEXT, struct options, leases), .argument = "FILE",
	.help = "the leases, which tell who fills a quota"},
    {SW_FIELD("load", SW_TEXT, struct options, load), .argument = "FILE",
	.help = "the load of archived jobs"},
    {0},
};

static const struct sw_tool tool = {
    .name = "sw-estimate",
    .synopsis = "--cluster FILE --now TIME [OPTION ...] [TABLE]",
    .summary = "Estimate each job's finish-time fairness, and the cluster's makespan.",
    .options = options,
    .required = "cluster",
    .stages = SW_ESTIMATE,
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

	if (isnan(args.settings.now))
		sw_cli_usage(&tool, "--now is required");
	if (sw_cluster_read(&cluster, opt.cluster, &e) == 0 &&
	    sw_reservations_read(&cluster, opt.reservations, &warning, &e) == 0 &&
	    sw_jobs_read(&jobs, args.operand[0], SW_ESTIMATE, &e) == 0 &&
	    sw_leases_read(&jobs, opt.leases, &e) == 0 && sw_load_read(&jobs, opt.load, &e) == 0) {
		sw_fit_name_misspelt_type(&jobs, &cluster);
		sw_estimate(&jobs, &cluster, &args.settings);
		status = sw_jobs_write(&jobs, NULL, SW_ESTIMATE, &e);
	}
	sw_cli_warn(&tool, &warning);
	sw_jobs_free(&jobs);
	sw_cluster_free(&cluster);
	return sw_cli_finish(&tool, status, &e);
}
