/* What sshare, sacctmgr, squeue and sprio print, and our own tables that stand in for them. */
#include "harness.h"
#include "slurm-parse/limits.h"
#include "slurm-parse/sshare.h"
#include "slurm-sched/batch.h"

void
fuzz_parse(struct fuzz_input *in)
{
	const char *path = fuzz_file(in, 0), *second = fuzz_file(in, 1);
	struct sw_tree tree = {0};
	struct sw_qos_list qos;
	struct sw_assoc_limits limits = {0};
	struct sw_batch queue = {0};
	struct sw_error e;

	sw_sshare_load(&tree,
	    &(struct sw_tree_source){.sshare = path, .assoc = second, .follow_ties = true}, &e);
	sw_tree_free(&tree);
	sw_qos_read(&qos, path, &e);
	sw_qos_free(&qos);
	sw_assoc_limits_read(&limits, second, "lab", &e);
	sw_assoc_limits_free(&limits);
	if (sw_batch_read_squeue(&queue, path, "JOBID STATE/ST", 2e9, &e) == 0 && second != NULL)
		sw_batch_read_sprio(&queue, second, &e);
	sw_batch_free(&queue);
	if (sw_batch_read(&queue, path, "job submit?", &e) == 0)
		sw_batch_write(&queue, sw_priority_columns, &e);
	sw_batch_free(&queue);
}
