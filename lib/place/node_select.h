/* The best nodes for one job within a span of nodes, and which jobs would have to leave them. */
#ifndef SW_PLACE_NODE_SELECT_H
#define SW_PLACE_NODE_SELECT_H

#include "model/occupancy.h"

/* Which of a node's resources a search counts as available, besides those that are free. */
enum sw_select_mode {
	SW_FREE_NOW,   /* no others */
	SW_MOVING,     /* those of narrower jobs, which must then find another place */
	SW_EVICTING,   /* those of less urgent jobs, which may have to stop */
	SW_EVENTUALLY, /* all, once the jobs that cannot be evicted now have gone */
	SW_SELECT_MODES
};

struct sw_node_request {
	struct sw_occupancy *occupancy;
	const struct sw_settings *settings;
	const struct sw_job *job;
	enum sw_select_mode mode;
	int pool, max_nodes;       /* the pool is -1 for a job without GPUs */
	int hold_rounds;           /* it may use a kept node that is not needed sooner */
	struct sw_planned_run run; /* for the reservations; they are ignored if its job is NULL */
	double *effort;            /* 1 is taken off for each node that might be cleared */
};

/* Selected nodes, with what decides between two such choices. Its holder frees nodes.chosen. */
struct sw_node_choice {
	struct sw_node_parts nodes;
	double cost;
	int spare; /* the free GPUs of the first node's rack */
};

/* The order in which jobs are placed: by class, then by rank. */
int sw_select_order(const struct sw_job *a, const struct sw_job *b);

/* The GPU-seconds that it costs to take a job from its place. */
double sw_select_cost(const struct sw_occupant *occupant, const struct sw_settings *settings);

/* Whether the job may start on a node at all. If so, *room is what is free there for it. */
bool sw_select_room(const struct sw_node_request *request, int at, struct sw_node_vacancy *room);

/* Selects the cheapest nodes in [from, to). Ties go to fewer nodes, then to fuller ones. */
bool sw_select_nodes(
    struct sw_node_choice *choice, const struct sw_node_request *request, int from, int to);

/* Whether a is cheaper than b. Ties go to fewer nodes, then to the fuller rack. */
bool sw_select_better(const struct sw_node_choice *a, const struct sw_node_choice *b);

/* The next job that has to leave to free this part of a node, or NULL if it is free. */
const struct sw_occupant *sw_select_victim(
    const struct sw_node_request *request, struct sw_node_part chosen);

#endif
