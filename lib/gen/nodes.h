/* A cluster that suits a drawn trace. */
#ifndef SW_GEN_NODES_H
#define SW_GEN_NODES_H

#include "gen/draw.h"

/* Writes sw-cluster(5) with `nodes` nodes, or for 0 with as many as the jobs need. */
int sw_nodes_write(
    const struct sw_drawn *row, size_t count, int nodes, const char *path, struct sw_error *e);

#endif
