/* The account tree as Slurm prints it. */
#ifndef SW_SHARE_SSHARE_H
#define SW_SHARE_SSHARE_H

#include "share/tree.h"

/* As sw_tree_read, from sshare -a -P: the tree by its indentation, RawShares and RawUsage. */
int sw_sshare_read(struct sw_tree *tree, const char *path, struct sw_error *e);

/*
 * Reads the tree from sshare or else from an accounts table, and then the priorities from
 * sacctmgr -P show assoc. Any path may be NULL.
 */
int sw_sshare_load(struct sw_tree *tree, const char *sshare, const char *accounts,
    const char *assoc, struct sw_error *e);

#endif
