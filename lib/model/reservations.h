/* GPUs that are kept for some users, or for nobody, between two times. See sw-reservations(5). */
#ifndef SW_MODEL_RESERVATIONS_H
#define SW_MODEL_RESERVATIONS_H

#include "model/jobs.h"

struct sw_reservation {
	const char *name, *place;
	double start, end;            /* NAN for since always, and for ever */
	const char *users, *accounts; /* both NULL for nobody */
	size_t line;

	/* Both ascending: all of its GPUs, and the locations of the nodes that it has whole. */
	int *gpu, *node;
	size_t gpus, nodes;
	uint64_t owners; /* sw_reservation_bits of its users and accounts */
};

extern const struct sw_field sw_reservation_fields[];

/*
 * Gives the cluster, which must have none yet, its reservations in the order of their names. A NULL
 * path gives none. Places that the cluster lacks are passed over, and the first is described in
 * *warning.
 */
int sw_reservations_read(
    struct sw_cluster *cluster, const char *path, struct sw_error *warning, struct sw_error *e);

int sw_reservations_write(const struct sw_cluster *cluster, const char *path, struct sw_error *e);

/* Checks a row's values. A failure gives column and cause. */
int sw_reservation_check(const struct sw_reservation *r, struct sw_error *e);

/* Refuses a table of jobs that does not say what time it is, if there are reservations. */
int sw_reservations_need_now(
    const struct sw_cluster *cluster, const struct sw_jobs *jobs, struct sw_error *e);

/* Whether it holds at this moment. */
bool sw_reservation_holds(const struct sw_reservation *r, double time);

/* Whether it names the job's user or account. */
bool sw_reservation_is_for(const struct sw_reservation *r, const struct sw_job *job);

/* A bit for the job's user and one for its account. Any reservation for it has one of them. */
uint64_t sw_reservation_bits(const struct sw_job *job);

/* Whether it has this GPU, or for -1 the whole node. */
bool sw_reservation_has(const struct sw_reservation *r, const struct sw_node *node, int gpu);

/* The first moment after `now` at which a reservation starts or ends, or INFINITY. */
double sw_reservations_next_change(const struct sw_cluster *cluster, double now);

/* A reservation for others that holds now on the resolved place of the job's lease, or NULL. */
const struct sw_reservation *sw_reservations_over_lease(
    const struct sw_cluster *cluster, const struct sw_job *job);

#endif
