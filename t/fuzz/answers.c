/* What a round gets from squeue, sinfo and sacct, with '|' for the mark that ends each field. */
#include "harness.h"
#include "slurm-parse/sacct_runs.h"
#include "slurm-parse/sinfo.h"

void
fuzz_parse(struct fuzz_input *in)
{
	struct sw_squeue queue = {0};
	struct sw_nodes nodes = {0};
	struct sw_sacct_runs runs = {0};
	struct sw_query a;
	struct sw_error e;

	if (sw_query_open(&a, "squeue", sw_squeue_fields, in->text[0], "|", &e) == 0)
		sw_squeue_parse(&queue, &a, 2e9, &e);
	sw_query_close(&a);
	if (sw_query_open(&a, "sinfo", sw_nodes_fields, in->text[1], "|", &e) == 0)
		sw_nodes_read(&nodes, &a, &e);
	sw_query_close(&a);
	if (sw_query_open(&a, "sacct", sw_sacct_runs_fields, in->text[2], "|", &e) == 0)
		sw_sacct_runs_read(&runs, &a, &e);
	sw_query_close(&a);
	sw_squeue_free(&queue);
	sw_nodes_free(&nodes);
	sw_sacct_runs_free(&runs);
}
