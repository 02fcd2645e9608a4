/* The account tree: accounts, and the associations of users with them. See sw-accounts(5). */
#ifndef SW_FAIRSHARE_TREE_H
#define SW_FAIRSHARE_TREE_H

#include "base/names.h"
#include "table/field.h"

#define SW_MAX_U32 4294967295.0 /* Slurm's shares, weights and priorities */
#define SW_MAX_USAGE 1e30

struct sw_assoc {
	const char *account, *user; /* an account has no user */
	const char *parent, *partition;
	const char *shares_text;
	double usage; /* an account's includes that of its descendants */
	double priority;
	double reported;        /* with --follow-ties, a user's FairShare in sshare; otherwise 0 */
	double reported_shares; /* its NormShares in sshare, or NAN */
	size_t line;

	double shares;
	bool inherits; /* its shares are "parent" */
	size_t up;     /* its parent's number; the root is its own parent */
	size_t level;  /* the nearest account above it that does not inherit */

	/* Set by sw_fairshare; NAN where the algorithm has no such value. */
	double norm_shares, norm_usage, effective_usage, level_fs, fairshare;
	int rank;

	double credit_s; /* see budget/ledger.h */
};

/* A zeroed tree is empty. Once it is linked, assoc[0] is the root and parents precede children. */
struct sw_tree {
	struct sw_assoc *assoc;
	size_t count, room;
	const char *file;    /* for messages */
	const char *warning; /* that the file seems to lack rows, or NULL */
	struct sw_index index, first_of_user;
	char *key;
	size_t key_room;
	struct sw_arena arena;
};

/* An association with nothing given. */
extern const struct sw_assoc sw_assoc_default;

/* The columns that describe the tree. */
extern const struct sw_field sw_assoc_fields[];

/* Fills and links *tree. Release it with sw_tree_free, even after a failure. */
int sw_tree_read(struct sw_tree *tree, const char *path, struct sw_error *e);

int sw_tree_write(const struct sw_tree *tree, const char *path, struct sw_error *e);

/* For other readers: appends a row, whose text must be in the tree's arena. */
void sw_tree_add(struct sw_tree *tree, const struct sw_assoc *row);

/*
 * Checks the rows, and orders them depth first: users before accounts, each by name. An account
 * whose usage is not given gets the sum of its children's.
 */
int sw_tree_link(struct sw_tree *tree, struct sw_error *e);

/*
 * The number of a user's association, or of the account if user is NULL; or SW_NONE. It prefers the
 * association for this partition, then the one for all partitions, then any. If account is NULL,
 * the user's first account is used.
 */
size_t sw_tree_find(
    struct sw_tree *tree, const char *account, const char *user, const char *partition);

/*
 * The number of an account, and of a user's association with an account, in a linked tree. One
 * that is missing is added, with one share and its parent's priority. A new account is the root's.
 */
size_t sw_tree_ensure_account(struct sw_tree *tree, const char *account);
size_t sw_tree_ensure_user(
    struct sw_tree *tree, size_t account, const char *user, const char *partition);

/* Adds usage to an association and to every account above it. */
void sw_tree_charge(struct sw_tree *tree, size_t assoc, double usage);

/* The order of siblings. */
int sw_assoc_order(const struct sw_assoc *a, const struct sw_assoc *b);

void sw_tree_free(struct sw_tree *tree);

#endif
