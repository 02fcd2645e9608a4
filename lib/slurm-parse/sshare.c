#include "slurm-parse/sshare.h"

#include <stdlib.h>
#include <string.h>

#include "slurm-parse/listing.h"

#define REQUIRED "Account User RawShares RawUsage"

struct reading {
	struct sw_tree *tree;
	struct sw_listing l;
	size_t account, user, partition, shares, usage, factor;
	const char **above; /* the open accounts, by depth */
	size_t depth, room;
	struct sw_index seen; /* users' rows */
};

/* Without -m, a user's rows for several partitions look alike. They are told apart by line. */
static void
tell_apart(struct reading *r, struct sw_assoc *row)
{
	struct sw_arena *arena = &r->tree->arena;
	const char *key = sw_arena_printf(arena, "%s\t%s", row->account, row->user);

	if (sw_index_add(&r->seen, key, row->line) != row->line)
		row->partition = sw_arena_printf(arena, "@%zu", row->line);
}

static int
add_row(struct reading *r, struct sw_error *e)
{
	struct sw_arena *arena = &r->tree->arena;
	struct sw_assoc row = sw_assoc_default;
	size_t depth = strspn(r->l.cell[r->account], " ");

	row.line = r->l.line;
	row.account = sw_listing_name(&r->l, r->account, arena);
	row.user = sw_listing_name(&r->l, r->user, arena);
	row.partition = sw_listing_name(&r->l, r->partition, arena);
	row.shares_text = sw_listing_name(&r->l, r->shares, arena);
	if (row.account == NULL || depth > r->depth) {
		sw_error_set(e,
		    row.account ? "its parent is unknown: no row above is indented by one less"
				: "the name is missing");
		return sw_listing_blame(&r->l, r->account, e);
	}
	if (row.user == NULL) {
		r->above = sw_grow(r->above, &r->room, depth + 1, sizeof *r->above);
		r->above[depth] = row.account;
		r->depth = depth + 1;
		row.parent = depth > 0 ? r->above[depth - 1] : NULL;
	} else if (r->partition == SW_NONE) {
		tell_apart(r, &row);
	}
	if (sw_listing_number(&r->l, r->usage, 0, SW_MAX_USAGE, &row.usage, e) == -1 ||
	    sw_listing_number(&r->l, r->factor, 0, 1, &row.reported, e) == -1)
		return -1;
	sw_tree_add(r->tree, &row);
	return 0;
}

static int
read_sshare(struct sw_tree *tree, const char *path, bool factors, struct sw_error *e)
{
	struct reading r = {.tree = tree};
	int status = sw_listing_open(
	    &r.l, path, factors ? REQUIRED " FairShare" : REQUIRED, "sshare -a -l -m -P", e);

	*tree = (struct sw_tree){0};
	if (status == 0) {
		tree->file = sw_arena_text(&tree->arena, r.l.lines.name);
		r.account = sw_listing_column(&r.l, "Account");
		r.user = sw_listing_column(&r.l, "User");
		r.partition = sw_listing_column(&r.l, "Partition");
		r.shares = sw_listing_column(&r.l, "RawShares");
		r.usage = sw_listing_column(&r.l, "RawUsage");
		r.factor = factors ? sw_listing_column(&r.l, "FairShare") : SW_NONE;
	}
	while (status == 0 && (status = sw_listing_next(&r.l, e)) == 1)
		status = add_row(&r, e);
	free(r.above);
	sw_index_free(&r.seen);
	sw_listing_close(&r.l);
	return status == -1 ? -1 : sw_tree_link(tree, e);
}

static const char *
name_in(const struct sw_listing *l, const char *column)
{
	const char *text = sw_listing_cell(l, sw_listing_column(l, column));

	return text[0] == '\0' ? NULL : text;
}

static int
set_priority(struct sw_tree *tree, const struct sw_listing *l, struct sw_error *e)
{
	const char *account = name_in(l, "Account");
	size_t i = sw_tree_find(tree, account, name_in(l, "User"), name_in(l, "Partition"));

	if (account == NULL || i == SW_NONE) {
		sw_error_set(
		    e, "this association is not in %s; is it another cluster's?", tree->file);
		return sw_listing_blame(l, SW_NONE, e);
	}
	tree->assoc[i].priority = 0;
	return sw_listing_number(
	    l, sw_listing_column(l, "Priority"), 0, SW_MAX_U32, &tree->assoc[i].priority, e);
}

static int
read_priorities(struct sw_tree *tree, const char *path, struct sw_error *e)
{
	struct sw_listing l;
	int status =
	    sw_listing_open(&l, path, "Account User Priority", "sacctmgr -P show assoc", e);

	while (status == 0 && (status = sw_listing_next(&l, e)) == 1)
		status = set_priority(tree, &l, e);
	sw_listing_close(&l);
	return status;
}

int
sw_sshare_load(struct sw_tree *tree, const struct sw_tree_source *from, struct sw_error *e)
{
	*tree = (struct sw_tree){0};
	if (from->sshare != NULL
		? read_sshare(tree, from->sshare, from->follow_ties, e) == -1
		: from->accounts != NULL && sw_tree_read(tree, from->accounts, e) == -1)
		return -1;
	return from->assoc != NULL ? read_priorities(tree, from->assoc, e) : 0;
}

const char *
sw_sshare_misuse(const struct sw_tree_source *from)
{
	if (from->sshare != NULL && from->accounts != NULL)
		return "give either --sshare or --accounts";
	if (from->assoc != NULL && from->sshare == NULL && from->accounts == NULL)
		return "--assoc goes with --sshare or --accounts";
	return from->follow_ties && from->sshare == NULL ? "--follow-ties goes with --sshare"
							 : NULL;
}

int
sw_sshare_read(struct sw_tree *tree, const char *path, struct sw_error *e)
{
	return read_sshare(tree, path, false, e);
}
