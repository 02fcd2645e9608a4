/* Backfill of a batch queue, with its partitions, node lists and reasons. See sw-backfill(1). */
#ifndef SW_SLURM_SCHED_BACKFILL_QUEUE_H
#define SW_SLURM_SCHED_BACKFILL_QUEUE_H

#include "slurm-sched/backfill.h"
#include "slurm-sched/batch.h"

/* Sorts the queue, and sets each job's decision, expected start and nodes, and reason. */
int sw_backfill_queue(struct sw_batch *queue, const struct sw_cluster *cluster,
    const struct sw_slurm_config *config, double now, enum sw_reserve reserve, struct sw_error *e);

#endif
