/* What a round gets from squeue, sinfo and sacct, with '|' for the mark that ends each field. */
#include "harness.h"
#include "slurm/nodes.h"
#include "slurm/stints.h"

void
fuzz_parse(struct fuzz_input *in)
{
	struct sw_squeue queue = {0};
	struct sw_nodes nodes = {0};
	struct sw_stints runs = {0};
	struct sw_answer a;
	struct sw_error e;

	if (sw_answer_open(&a, "squeue", sw_squeue_fields, in->text[0], "|", &e) == 0)
		sw_squeue_parse(&queue, &a, 2e9, &e);
	sw_answer_close(&a);
	if (sw_answer_open(&a, "sinfo", sw_nodes_fields, in->text[1], "|", &e) == 0)
		sw_nodes_read(&nodes, &a, &e);
	sw_answer_close(&a);
	if (sw_answer_open(&a, "sacct", sw_stints_fields, in->text[2], "|", &e) == 0)
		sw_stints_read(&runs, &a, &e);
	sw_answer_close(&a);
	sw_squeue_free(&queue);
	sw_nodes_free(&nodes);
	sw_stints_free(&runs);
}
