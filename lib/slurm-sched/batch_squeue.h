/* A batch queue from the saved output of squeue and sprio. */
#ifndef SW_SLURM_SCHED_BATCH_SQUEUE_H
#define SW_SLURM_SCHED_BATCH_SQUEUE_H

#include "slurm-sched/batch.h"

/* As sw_batch_read, from squeue with delimiters. `required` is as for sw_listing_open. */
int sw_batch_read_squeue(
    struct sw_batch *queue, const char *path, const char *required, double now, struct sw_error *e);

/* Adds what only sprio shows: site factors, and which priorities were set by hand. */
int sw_batch_read_sprio(struct sw_batch *queue, const char *path, struct sw_error *e);

#endif
