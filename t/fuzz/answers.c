/* What a round gets from squeue, sinfo and sacct, with '|' for the delimiter that ends each field.
 */
#include "harness.h"
#include "slurm-parse/sacct.h"
#include "slurm-parse/sinfo.h"

void
fuzz_parse(struct fuzz_input *in)
{
	struct sw_squeue queue = {0};
	struct sw_nodes nodes = {0};
	struct sw_sacct_runs runs = {0};
	struct sw_listing a;
	struct sw_listing s;
	struct sw_error e;

	if (sw_listing_open_text(&a, "squeue", sw_squeue_fields, in->text[0], "|", &e) == 0)
		sw_squeue_parse(&queue, &a, 2e9, &e);
	sw_listing_close(&a);
	sw_nodes_read(&nodes, &a,
	    sw_listing_open_text(&a, "sinfo", sw_nodes_fields, in->text[1], "|", &e), &e);
	if (sw_listing_open_text(&s, "sacct", sw_sacct_fields, in->text[2], "|", &e) == 0)
		sw_sacct_runs_read(&runs, &s, &e);
	sw_listing_close(&s);
	sw_squeue_free(&queue);
	sw_nodes_free(&nodes);
	sw_sacct_runs_free(&runs);
}
