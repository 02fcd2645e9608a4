/* The account tree, from sshare. */
#ifndef SW_SLURM_PARSE_SSHARE_QUERY_H
#define SW_SLURM_PARSE_SSHARE_QUERY_H

#include "fairshare/tree.h"

/* Fills *tree, with usage in GPU-seconds. Release it with sw_tree_free, even after a failure. */
int sw_shares_ask(struct sw_tree *tree, double timeout_s, struct sw_error *e);

#endif
