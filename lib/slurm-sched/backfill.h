/* Conservative backfill: each job in turn takes the first gap that delays none before it. */
#ifndef SW_SLURM_SCHED_BACKFILL_H
#define SW_SLURM_SCHED_BACKFILL_H

#include "model/availability.h"
#include "slurm-parse/config.h"
#include "slurm-sched/batch.h"

/* What a job that must wait keeps from those behind it. Slurm keeps whole nodes. */
enum sw_reserve { SW_RESERVE_NODES, SW_RESERVE_GPUS };

struct sw_backfill {
	const struct sw_cluster *cluster;
	const struct sw_slurm_config *config; /* for the partitions, of which it may have none */
	int reserve;                          /* enum sw_reserve */
	double now;
};

/* How long Slurm takes a job to be: its limit, else its partition's, else a year. */
double sw_backfill_length_s(double limit_s, const struct sw_partition *partition);

/* When it takes a running job to end. One that is over its limit may end at any moment. */
double sw_backfill_end(double start, double length_s, double now);

/* Books what the calendar's last search found. */
void sw_backfill_book(
    const struct sw_backfill *b, struct sw_availability *calendar, double start, double length_s);

/* Sorts the queue, and sets each job's decision, expected start and nodes, and reason. */
int sw_backfill(const struct sw_backfill *b, struct sw_batch *queue, struct sw_error *e);

#endif
