/* Seats for one job that keep its rack and its spread. */
#ifndef SW_PLACE_GROUP_SELECT_H
#define SW_PLACE_GROUP_SELECT_H

#include "place/groups.h"
#include "place/node_select.h"

/* A zeroed search is ready, and may be used again and again. */
struct sw_search {
	struct sw_seats best;
	bool skewed; /* there was room, but only where a hard spread forbids it */

	struct sw_seats trial, kept;
	int *rows; /* by domain; all 0 between searches */
};

/* Finds the best seats, and tells whether there are any. The group may be NULL. */
bool sw_seek(struct sw_search *s, const struct sw_want *want, const struct sw_group *group);

/*
 * The same for the nodes of the job's lease, if they have the room and keep every rule. It may take
 * as many nodes as it had.
 */
bool sw_seek_former(struct sw_search *s, const struct sw_want *want, const struct sw_group *group);

void sw_search_free(struct sw_search *s);

#endif
