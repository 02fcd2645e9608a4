/* Selects nodes for one job within its group's rack and spread constraints. */
#ifndef SW_PLACE_GROUP_SELECT_H
#define SW_PLACE_GROUP_SELECT_H

#include "place/groups.h"
#include "place/node_select.h"

/* A zeroed search is ready, and may be used again and again. */
struct sw_search {
	struct sw_node_choice best;
	bool skewed; /* there was room, but only where a hard spread forbids it */

	struct sw_node_choice trial, kept;
	struct sw_last_spread {
		struct sw_node_request request;
		const struct sw_group *group;
		size_t releases;
		int at, rows; /* no domain with room has fewer rows, nor as few before this node */
		int least;    /* no domain that counts for the skew has fewer */
	} last;
};

/* Finds the best selection, and returns whether there is one. The group may be NULL. */
bool sw_group_select(
    struct sw_search *s, const struct sw_node_request *request, const struct sw_group *group);

/* The same for the nodes of the job's lease, if they have the room and keep every rule. */
bool sw_group_select_former(
    struct sw_search *s, const struct sw_node_request *request, const struct sw_group *group);

/* Lists the nodes of the job's lease with its part of each. Fails if one is gone. */
bool sw_group_list_former(
    struct sw_node_parts *nodes, const struct sw_job *job, const struct sw_cluster *cluster);

void sw_search_free(struct sw_search *s);

#endif
