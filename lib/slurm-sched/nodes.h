/* The cluster that a Slurm configuration describes. */
#ifndef SW_SLURM_SCHED_NODES_H
#define SW_SLURM_SCHED_NODES_H

#include "model/cluster.h"
#include "slurm-parse/config.h"

/* Takes the nodes that have GPUs. Release *cluster with sw_cluster_free, even after a failure. */
int sw_nodes_of_config(
    struct sw_cluster *cluster, const struct sw_slurm_config *config, struct sw_error *e);

#endif
