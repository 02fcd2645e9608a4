/* The account tree as Slurm prints it. */
#ifndef SW_SHARE_SSHARE_H
#define SW_SHARE_SSHARE_H

#include "share/tree.h"

/* As sw_tree_read, from sshare -a -P: the tree by its indentation, RawShares and RawUsage. */
int sw_sshare_read(struct sw_tree *tree, const char *path, struct sw_error *e);

/* Gives the associations of a linked tree their priorities, from sacctmgr -P show assoc. */
int sw_sshare_priorities(struct sw_tree *tree, const char *path, struct sw_error *e);

#endif
