#include "budget/ledger.h"

#include <math.h>
#include <stdlib.h>

#include "table/reader.h"
#include "table/writer.h"

size_t
sw_ledger_account(struct sw_tree *tree, const struct sw_job *job)
{
	size_t i = sw_tree_find(tree, job->account, job->account ? NULL : job->user, NULL);

	if (i == SW_NONE)
		return sw_tree_find(tree, SW_LEDGER_OTHERS, NULL, NULL);
	return job->account != NULL ? i : tree->assoc[i].up;
}

/* A row of sw-usage(5). */
struct balance {
	const char *account, *user;
	double usage, credit_s, time;
};

#define BALANCE(name, type, member) SW_FIELD(name, type, struct balance, member)

static const struct sw_field balance_fields[] = {
    {BALANCE("account", SW_NAME, account)},
    {BALANCE("user", SW_NAME, user)},
    {BALANCE("usage", SW_REAL, usage), 0, SW_MAX_USAGE},
    {BALANCE("credit_s", SW_REAL, credit_s), -SW_MAX_USAGE, SW_MAX_USAGE},
    {BALANCE("time", SW_TIME, time), 0, SW_MAX_SECONDS},
    {0},
};

/* The balance of an account that has left the tree is forgotten. */
static void
restore(struct sw_ledger *ledger, const struct balance *row)
{
	struct sw_tree *tree = &ledger->tree;
	size_t i = sw_tree_find(tree, row->account, NULL, NULL);

	ledger->time = fmax(ledger->time, row->time);
	if (i == SW_NONE)
		return;
	if (row->user != NULL)
		i = sw_tree_ensure_user(tree, i, row->user, NULL);
	tree->assoc[i].usage = row->usage;
	tree->assoc[i].credit_s = row->credit_s;
}

int
sw_ledger_read(
    struct sw_ledger *ledger, const char *accounts, const char *usage, struct sw_error *e)
{
	struct sw_reader r;
	int got;

	*ledger = (struct sw_ledger){.time = NAN};
	if (accounts == NULL)
		return 0;
	if (sw_tree_read(&ledger->tree, accounts, e) == -1)
		return -1;
	ledger->listed = ledger->tree.count;
	sw_tree_ensure_account(&ledger->tree, SW_LEDGER_OTHERS);
	if (usage == NULL)
		return 0;
	if ((got = sw_reader_open(&r, usage, "account credit_s?", e)) == 0) {
		sw_reader_bind(&r, balance_fields);
		for (struct balance row = {.time = NAN};
		     (got = sw_reader_next(&r, &row, NULL, e)) == 1;
		     row = (struct balance){.time = NAN})
			restore(ledger, &row);
	}
	sw_reader_close(&r);
	return got;
}

static int
by_names(const void *pa, const void *pb)
{
	const struct balance *a = pa, *b = pb;
	int order = sw_name_order(a->account, b->account);

	return order != 0 ? order : sw_name_order(a->user, b->user);
}

static int
write_usage(const struct sw_ledger *ledger, const char *path, struct sw_error *e)
{
	const struct sw_assoc *assoc = ledger->tree.assoc;
	struct balance *row = sw_alloc(ledger->tree.count, sizeof *row);
	size_t rows = 0;

	for (size_t i = 0; i < ledger->tree.count; i++) {
		row[rows] = (struct balance){assoc[i].account, assoc[i].user,
		    fmin(assoc[i].usage, SW_MAX_USAGE), assoc[i].credit_s, ledger->time};
		/* Of a user's rows for several partitions, the first stands for all. */
		rows += rows == 0 || by_names(&row[rows], &row[rows - 1]) != 0;
	}
	sw_sort(row, rows, sizeof *row, by_names);

	int status = sw_table_write(balance_fields, path, row, rows, sizeof *row, e);

	free(row);
	return status;
}

int
sw_ledger_write(
    const struct sw_ledger *ledger, const char *accounts, const char *usage, struct sw_error *e)
{
	if (ledger->listed == 0)
		return 0;
	if (accounts != NULL &&
	    sw_table_write(sw_assoc_fields, accounts, ledger->tree.assoc, ledger->listed,
		sizeof *ledger->tree.assoc, e) == -1)
		return -1;
	return usage != NULL ? write_usage(ledger, usage, e) : 0;
}

void
sw_ledger_name_unknown(struct sw_ledger *ledger, const struct sw_jobs *jobs)
{
	for (size_t i = 0; ledger->listed > 0 && i < jobs->count; i++) {
		const struct sw_job *job = &jobs->job[i];

		if (job->status != SW_FINISHED && job->account != NULL &&
		    sw_ledger_account(&ledger->tree, job) >= ledger->listed) {
			sw_warn(
			    "%s:%zu: account: '%.80s' is not in %s, and counts as '" SW_LEDGER_OTHERS
			    "'",
			    jobs->file, job->line, job->account, ledger->tree.file);
			return;
		}
	}
}

void
sw_ledger_free(struct sw_ledger *ledger)
{
	sw_tree_free(&ledger->tree);
	*ledger = (struct sw_ledger){0};
}
