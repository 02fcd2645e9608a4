/* The executor's first verb: what there is, as the tables of a snapshot. It signals nothing. */
#ifndef SW_LOCAL_GATHER_H
#define SW_LOCAL_GATHER_H

#include "local/box.h"

int sw_local_gather(struct sw_box *box, double now, const char *out, struct sw_error *e);

#endif
