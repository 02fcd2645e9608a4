#include "slurm-parse/sshare.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/number.h"
#include "slurm-parse/listing.h"
#include "slurm-parse/tres.h"

#define REQUIRED "Account User RawShares RawUsage"

enum { ACCOUNT, USER, PARTITION, SHARES, USAGE, TRES_MINUTES, FACTOR, NORM_SHARES, LEVEL_FS };
enum { PRIORITY = PARTITION + 1 }; /* in the output of sacctmgr */

static const char *const fields[] = {"Account", "User", "Partition", "RawShares", "/RawUsage",
    "GrpTRESRaw", "/FairShare", "/NormShares", "/LevelFS", NULL};

struct sshare_parser {
	struct sw_tree *tree;
	struct sw_listing l;
	bool factors;       /* read FairShare */
	const char **above; /* the open accounts, by depth */
	size_t depth, room;
	struct sw_index seen; /* users' rows */
};

static int
add_row(void *context, const struct sw_listing *l, struct sw_error *e)
{
	struct sshare_parser *r = context;
	struct sw_arena *arena = &r->tree->arena;
	struct sw_assoc row = sw_assoc_default;
	struct sw_tres minutes;
	double level_fs;
	size_t depth = strspn(l->cell[l->place[ACCOUNT]], " ");

	row.line = l->line;
	row.account = sw_listing_text(l, ACCOUNT, arena);
	row.user = sw_listing_text(l, USER, arena);
	row.partition = sw_listing_text(l, PARTITION, arena);
	row.shares_text = sw_listing_text(l, SHARES, arena);
	if (row.account == NULL || depth > r->depth)
		return sw_listing_fail(l, ACCOUNT, e,
		    row.account ? "its parent is unknown: no row above is indented by one less"
				: "the name is missing");
	if (row.user == NULL) {
		r->above = sw_grow(r->above, &r->room, depth + 1, sizeof *r->above);
		r->above[depth] = row.account;
		r->depth = depth + 1;
		row.parent = depth > 0 ? r->above[depth - 1] : NULL;
	} else if (l->place[PARTITION] == SW_NONE) {
		/* Without -m, sshare omits the partition. A repeated row gets @LINE instead. */
		const char *key = sw_arena_printf(arena, "%s\t%s", row.account, row.user);

		if (sw_index_add(&r->seen, key, row.line) != row.line)
			row.partition = sw_arena_printf(arena, "@%zu", row.line);
	}
	if (l->place[USAGE] == SW_NONE) {
		if (sw_tres_parse(sw_listing_cell(l, TRES_MINUTES), &minutes, e) == -1)
			return sw_listing_fail_at(l, TRES_MINUTES, e);
		row.usage = 60 * sw_tres_gpus(&minutes, NULL);
	}
	if (sw_listing_number(l, USAGE, 0, SW_MAX_USAGE, &row.usage, e) == -1 ||
	    (r->factors && sw_listing_number(l, FACTOR, 0, 1, &row.reported, e) == -1))
		return -1;
	/* RawUsage is rounded down, but LevelFS is "inf" only if there is no usage at all. */
	if (row.usage == 0 && l->place[USAGE] != SW_NONE &&
	    sw_number_parse(sw_listing_cell(l, LEVEL_FS), &level_fs) && level_fs > 0)
		row.usage = 0.5;
	if (!sw_number_parse(sw_listing_cell(l, NORM_SHARES), &row.reported_shares))
		row.reported_shares = NAN;
	sw_tree_add(r->tree, &row);
	return 0;
}

/*
 * The NormShares of an account's children add up to 1 under Fair Tree, and otherwise to the
 * account's own. If they do neither, some children are missing.
 */
static void
check_complete(struct sw_tree *tree)
{
	const double slack = 1e-3; /* for a thousand values of six places */
	double *sum = sw_alloc(tree->count, sizeof *sum);

	for (size_t i = 1; i < tree->count; i++)
		if (!tree->assoc[i].inherits)
			sum[tree->assoc[i].level] += tree->assoc[i].reported_shares;
	for (size_t i = 0; i < tree->count && tree->warning == NULL; i++)
		if (sum[i] > 0 && sum[i] < 1 - slack &&
		    fabs(sum[i] - tree->assoc[i].reported_shares) > slack)
			tree->warning = sw_arena_printf(&tree->arena,
			    "%s:%zu: the NormShares under '%.80s' add up to only %g, so rows are "
			    "missing and the factors are not Slurm's: run sshare with -a",
			    tree->file, tree->assoc[i].line, tree->assoc[i].account, sum[i]);
	free(sum);
}

/* `status` is that of opening the listing, which this closes. */
static int
read_tree(struct sshare_parser *r, int status, struct sw_error *e)
{
	*r->tree = (struct sw_tree){0};
	if (status == 0)
		r->tree->file = sw_arena_text(&r->tree->arena, r->l.name);
	status = sw_listing_each(&r->l, status, add_row, r, e);
	free(r->above);
	sw_index_free(&r->seen);
	if (status == -1 || sw_tree_link(r->tree, e) == -1)
		return -1;
	check_complete(r->tree);
	return 0;
}

/* RawUsage is in the site's billing units, but a round adds GPU-seconds to the usage. */
int
sw_sshare_query(struct sw_tree *tree, double timeout_s, struct sw_error *e)
{
	static const char *const argv[] = {"sshare", "--all", "-m", NULL};
	struct sshare_parser r = {.tree = tree};

	return read_tree(&r, sw_listing_query(&r.l, argv, fields, timeout_s, e), e);
}

static int
set_priority(void *context, const struct sw_listing *l, struct sw_error *e)
{
	struct sw_tree *tree = context;
	const char *account = sw_listing_text(l, ACCOUNT, NULL);
	size_t i = sw_tree_find(
	    tree, account, sw_listing_text(l, USER, NULL), sw_listing_text(l, PARTITION, NULL));

	if (account == NULL || i == SW_NONE)
		return sw_listing_fail(l, SW_NONE, e,
		    "this association is not in %s; is it another cluster's?", tree->file);
	tree->assoc[i].priority = 0;
	return sw_listing_number(l, PRIORITY, 0, SW_MAX_U32, &tree->assoc[i].priority, e);
}

static int
read_priorities(struct sw_tree *tree, const char *path, struct sw_error *e)
{
	static const char *const names[] = {"Account", "User", "Partition", "Priority", NULL};
	struct sw_listing l;
	int status =
	    sw_listing_open(&l, path, names, "Account User Priority", "sacctmgr -P show assoc", e);

	return sw_listing_each(&l, status, set_priority, tree, e);
}

int
sw_sshare_load(struct sw_tree *tree, const struct sw_tree_source *from, struct sw_error *e)
{
	struct sshare_parser r = {.tree = tree, .factors = from->follow_ties};
	const char *required = r.factors ? REQUIRED " FairShare" : REQUIRED;
	int status = 0;

	*tree = (struct sw_tree){0};
	if (from->sshare != NULL)
		status = read_tree(&r,
		    sw_listing_open(&r.l, from->sshare, fields, required, "sshare -a -l -m -P", e),
		    e);
	else if (from->accounts != NULL)
		status = sw_tree_read(tree, from->accounts, e);
	return status == 0 && from->assoc != NULL ? read_priorities(tree, from->assoc, e) : status;
}

const char *
sw_sshare_usage_error(const struct sw_tree_source *from)
{
	if (from->sshare != NULL && from->accounts != NULL)
		return "give either --sshare or --accounts";
	if (from->assoc != NULL && from->sshare == NULL && from->accounts == NULL)
		return "--assoc goes with --sshare or --accounts";
	return from->follow_ties && from->sshare == NULL ? "--follow-ties goes with --sshare"
							 : NULL;
}
