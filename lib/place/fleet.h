/* Placement where counting GPUs is not enough: CPUs, memory, pods, racks and spread. */
#ifndef SW_PLACE_FLEET_H
#define SW_PLACE_FLEET_H

#include "model/jobs.h"

/* Sets each job's place or reason. The leases must be resolved. */
void sw_fleet_place(struct sw_jobs *jobs, const struct sw_cluster *cluster);

#endif
