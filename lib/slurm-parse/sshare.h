/* The account tree as Slurm prints it. */
#ifndef SW_SLURM_PARSE_SSHARE_H
#define SW_SLURM_PARSE_SSHARE_H

#include "fairshare/tree.h"

/* As sw_tree_read, from a live sshare. The usage is in GPU-seconds. */
int sw_sshare_query(struct sw_tree *tree, double timeout_s, struct sw_error *e);

/* The options with which a tool is given a tree. What is not given is NULL or false. */
struct sw_tree_source {
	const char *sshare, *accounts;
	const char *assoc; /* sacctmgr -P show assoc, for the priorities */
	bool follow_ties;  /* read sshare's FairShare too, for the order of tied accounts */
};

/* As sw_tree_read, but without a file the tree is empty. */
int sw_sshare_load(struct sw_tree *tree, const struct sw_tree_source *from, struct sw_error *e);

/* What is wrong with this choice of options, or NULL. */
const char *sw_sshare_usage_error(const struct sw_tree_source *from);

/* Those options, for a tool whose record has a struct sw_tree_source named tree. */
#define SW_TREE_OPTIONS(record)                                                                    \
	{SW_FIELD("sshare", SW_TEXT, record, tree.sshare), .argument = "FILE",                     \
	    .help = "the tree and usage, from sshare -a -l -m -P"},                                \
	    {SW_FIELD("accounts", SW_TEXT, record, tree.accounts), .argument = "FILE",             \
		.help = "the account tree"},                                                       \
	    {SW_FIELD("assoc", SW_TEXT, record, tree.assoc), .argument = "FILE",                   \
		.help = "the output of sacctmgr -P show assoc"},                                   \
	{                                                                                          \
		SW_FIELD("follow-ties", SW_FLAG, record, tree.follow_ties),                        \
		    .help = "order tied accounts as sshare's own factors show"                     \
	}

#endif
