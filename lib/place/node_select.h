/* The best nodes for one job within a span of nodes. */
#ifndef SW_PLACE_NODE_SELECT_H
#define SW_PLACE_NODE_SELECT_H

#include "place/node_state.h"

/* Which of a node's resources a search counts as available. */
enum sw_select_mode {
	SW_FREE_NOW, /* it gets what is free */
	SW_EVICTING, /* and what less urgent jobs hold, if they can move; a GPU of theirs costs 1 */
	SW_EVENTUALLY, /* and all the rest, once that is given back; each job in the way costs 1 */
};

struct sw_node_request {
	const struct sw_node_state_table *state;
	const struct sw_job *job;
	enum sw_select_mode mode;
	int pool;
	bool movable; /* so it may use reserved nodes for the time being */
};

struct sw_node_part {
	int at, part;
	double cost;
};

/* A zeroed list is empty. Its holder frees chosen[]. */
struct sw_selection {
	struct sw_node_part *chosen;
	size_t count, room;
	double cost;
	int spare; /* the GPUs that were free in the span */
};

/* The order in which jobs are placed: by class, then by rank. */
int sw_select_order(const struct sw_job *a, const struct sw_job *b);

/* Whether the job may start on a node at all. */
bool sw_select_node_usable(const struct sw_node_request *request, int at);

/* Selects the cheapest nodes in [from, to). Ties go to fewer nodes, then to fuller ones. */
bool sw_select_nodes(
    struct sw_selection *selection, const struct sw_node_request *request, int from, int to);

/* Whether a is cheaper than b. Ties go to fewer nodes, then to the fuller span. */
bool sw_selection_better(const struct sw_selection *a, const struct sw_selection *b);

/* The next job to evict to free this part of a node, or NULL if it is free. */
struct sw_job *sw_select_victim(
    const struct sw_node_request *request, const struct sw_node_part *chosen);

#endif
