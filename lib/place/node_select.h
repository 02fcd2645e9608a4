/* The best nodes for one job within a span of nodes. */
#ifndef SW_PLACE_NODE_SELECT_H
#define SW_PLACE_NODE_SELECT_H

#include "place/node_state.h"

/* On what terms a job may have a node. */
enum sw_terms {
	SW_AS_IS,    /* it gets what is free */
	SW_EVICTING, /* and what less urgent jobs hold, if they can move; a GPU of theirs costs 1 */
	SW_IN_TIME,  /* and all the rest, once that is given back; each job in the way costs 1 */
};

struct sw_want {
	const struct sw_site *site;
	const struct sw_job *job;
	enum sw_terms terms;
	int pool;
	bool movable; /* so it may use reserved nodes for the time being */
};

struct sw_seat {
	int at, part;
	double cost;
};

/* A zeroed list is empty. Its holder frees seat[]. */
struct sw_seats {
	struct sw_seat *seat;
	size_t count, room;
	double cost;
	int spare; /* the GPUs that were free in the span */
};

/* The order in which jobs are placed: by class, then by rank. */
int sw_seats_order(const struct sw_job *a, const struct sw_job *b);

/* Whether the job may start on a node at all. */
bool sw_seats_open(const struct sw_want *want, int at);

/* The cheapest seats in [from, to), and of those the fewest and the tightest. */
bool sw_seats_find(struct sw_seats *seats, const struct sw_want *want, int from, int to);

/* Whether seats are cheaper than others, else fewer, else in a fuller span. */
bool sw_seats_better(const struct sw_seats *a, const struct sw_seats *b);

/* The next job to evict so that a seat is free, or NULL if it is. */
struct sw_job *sw_seats_victim(const struct sw_want *want, const struct sw_seat *seat);

#endif
