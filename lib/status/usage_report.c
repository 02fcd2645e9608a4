/* Who used a live cluster in a period, beside their shares. */
#include <math.h>
#include <stdlib.h>

#include "base/number.h"
#include "plan/snapshot.h"
#include "status/waits.h"

/* A job of the period, in one of the rows that count it. */
struct usage_entry {
	const char *name; /* of its user or account */
	size_t order;     /* accounts go in the order of the tree */
	size_t assoc;     /* its user's association, or that account */
	double gpu_s;
	const struct sw_job_life *life;
};

struct usage_report {
	struct sw_view view;
	enum sw_grouping by;
	struct sw_ledger ledger;
	struct usage_entry *entry;
	size_t count;
	double gpu_s;     /* of all jobs */
	double *deserved; /* by association */
};

/* The archive lacks the times of a job's runs, so its GPU time is spread evenly over them all. */
static double
gpu_s_within(const struct sw_job_life *job, double end, double from, double to)
{
	double start = fmin(job->start, end - job->run_s);

	if (!(job->run_s > 0))
		return 0;
	return job->gpu_seconds * fmax(0, fmin(end, to) - fmax(start, from)) / (end - start);
}

/* The accounts of the latest round. Without any, the tree is only a root. */
static int
read_tree(struct sw_ledger *ledger, struct sw_view *view, struct sw_error *e)
{
	const char *path = NULL;

	if (view->record.folder != NULL &&
	    sw_snapshot_find(&path, view->record.folder, "accounts", &view->state.arena, e) == -1)
		return -1;
	return path != NULL ? sw_ledger_read(ledger, path, NULL, e)
			    : sw_tree_link(&ledger->tree, e);
}

/* As in the ledger, a job with no account is in its user's first, or else among the others. */
static size_t
association_of(struct sw_ledger *ledger, const struct sw_job_life *job)
{
	struct sw_tree *tree = &ledger->tree;
	size_t own = sw_tree_find(tree, NULL, job->user, NULL), account = 0;

	if (job->account != NULL)
		account = sw_tree_ensure_account(tree, job->account);
	else if (own != SW_NONE)
		account = tree->assoc[own].up;
	else if (ledger->listed > 0)
		account = sw_tree_ensure_account(tree, "*");
	return sw_tree_ensure_user(tree, account, job->user != NULL ? job->user : "*", NULL);
}

static void
add_jobs(struct usage_report *r, const struct sw_lives *lives, double from, double to)
{
	for (size_t i = 0; i < lives->count; i++) {
		const struct sw_job_life *job = &lives->life[i];
		double end = isnan(job->finish) ? r->view.record.time : job->finish;

		if (job->submit >= to || (end <= from && job->submit < from))
			continue;

		size_t assoc = association_of(&r->ledger, job);
		double gpu_s = gpu_s_within(job, end, from, to);

		r->gpu_s += gpu_s;
		*SW_APPEND(r->entry, r->count, &r->view.state.arena) =
		    (struct usage_entry){r->ledger.tree.assoc[assoc].user, 0, assoc, gpu_s, job};
	}
}

/*
 * Divides each account's share among those of its children that had jobs, as the ledger does. An
 * account that inherits its shares stands aside: it deserves what its children do together.
 */
static void
divide_shares(struct usage_report *r)
{
	const struct sw_assoc *assoc = r->ledger.tree.assoc;
	size_t count = r->ledger.tree.count;
	double *shares = sw_view_alloc(&r->view, count, sizeof *shares);
	double *among = sw_view_alloc(&r->view, count, sizeof *among);

	for (size_t k = 0; k < r->count; k++)
		for (size_t i = r->entry[k].assoc; i != 0 && shares[i] == 0; i = assoc[i].level) {
			shares[i] = assoc[i].inherits ? 1 : fmax(assoc[i].shares, 1e-12);
			among[assoc[i].level] += shares[i];
		}
	r->deserved = sw_view_alloc(&r->view, count, sizeof *r->deserved);
	r->deserved[0] = 1;
	for (size_t i = 1; i < count; i++) {
		size_t level = assoc[i].level;

		if (shares[i] > 0)
			r->deserved[i] = r->deserved[level] * shares[i] / among[level];
		for (size_t up = assoc[i].up; up != level; up = assoc[up].up)
			r->deserved[up] += r->deserved[i];
	}
}

/* Moves each job from its user to its account, and repeats it for every account above. */
static void
roll_up(struct usage_report *r)
{
	const struct sw_assoc *assoc = r->ledger.tree.assoc;

	for (size_t k = 0; k < r->count; k++) {
		struct usage_entry *x = &r->entry[k];

		x->order = x->assoc = assoc[x->assoc].up;
		x->name = assoc[x->assoc].account;
		if (x->assoc != 0) /* the arena keeps *x if the array moves */
			*SW_APPEND(r->entry, r->count, &r->view.state.arena) = *x;
	}
}

static int
by_row(const void *pa, const void *pb)
{
	const struct usage_entry *a = pa, *b = pb;
	int order = sw_name_order(a->name, b->name);

	if (a->order != b->order)
		return SW_ORDER(a->order, b->order);
	return order != 0 ? order : SW_ORDER(a->assoc, b->assoc);
}

/* A job's idle time is spread like its GPU time. Each cell is empty if nothing was measured. */
static void
put_readings(struct sw_writer *w, const struct usage_entry *x, size_t count)
{
	double read_s = 0, idle_s = 0, busy = 0, gpu_gib = NAN, gib = NAN;

	for (size_t i = 0; i < count; i++) {
		const struct sw_job_life *job = x[i].life;

		gpu_gib = fmax(gpu_gib, job->peak_gpu_mem_gib);
		gib = fmax(gib, job->peak_mem_gib);
		if (isnan(job->gpu_util) || !(x[i].gpu_s > 0))
			continue;
		read_s += x[i].gpu_s;
		busy += x[i].gpu_s * job->gpu_util;
		idle_s += x[i].gpu_s * fmin(fmax(0, job->idle_gpu_seconds) / job->gpu_seconds, 1);
	}
	SW_PUT_NUMBERS(w, read_s > 0 ? sw_number_round(idle_s / 3600, 6) : NAN,
	    read_s > 0 ? sw_number_round(busy / read_s, 1) : NAN, gpu_gib, gib);
}

static void
put_row(
    struct sw_writer *w, const struct usage_report *r, const struct usage_entry *x, size_t count)
{
	const struct sw_assoc *assoc = r->ledger.tree.assoc;
	double *wait = sw_alloc(count, sizeof *wait), gpu_s = 0, deserved = 0;

	for (size_t i = 0; i < count; i++) {
		wait[i] = x[i].life->wait_s;
		gpu_s += x[i].gpu_s;
		if (i == 0 || x[i].assoc != x[i - 1].assoc)
			deserved += r->deserved[x[i].assoc];
	}
	sw_put_text(w, x->name);
	if (r->by == SW_BY_ACCOUNT)
		sw_put_text(w, x->assoc != 0 ? assoc[assoc[x->assoc].up].account : NULL);
	SW_PUT_NUMBERS(w, sw_number_round(gpu_s / 3600, 6), (double)count);
	sw_waits_put_spread(w, wait, count);
	sw_put_number(w, sw_number_round(deserved, 6));
	sw_put_number(w, r->gpu_s > 0 ? sw_number_round(gpu_s / r->gpu_s, 6) : NAN);
	put_readings(w, x, count);
	sw_put_end(w);
	free(wait);
}

static int
write_rows(const struct usage_report *r, struct sw_error *e)
{
	struct sw_writer w = sw_writer_to_report(NULL);

	sw_writef(&w,
	    "%s\tgpu_hours\tjobs\tavg_wait_s\tmedian_wait_s\tp95_wait_s\tshare_deserved\t"
	    "share_received\tidle_gpu_hours\tgpu_util\tpeak_gpu_mem_gib\tpeak_mem_gib\n",
	    r->by == SW_BY_ACCOUNT ? "account\tparent" : "user");
	for (size_t first = 0, end = 0; first < r->count; first = end) {
		while (
		    end < r->count && sw_name_order(r->entry[end].name, r->entry[first].name) == 0)
			end++;
		put_row(&w, r, &r->entry[first], end - first);
	}
	return sw_writer_close(&w, e);
}

int
sw_usage_report(const char *dir, enum sw_grouping by, double from, double to, struct sw_error *e)
{
	struct usage_report r = {.by = by};
	struct sw_lives lives = {0};
	int status = -1;

	if (sw_view_open(&r.view, dir, e) == 0 && sw_lives_add_all(&lives, &r.view, e) == 0 &&
	    read_tree(&r.ledger, &r.view, e) == 0) {
		add_jobs(&r, &lives, from, to);
		divide_shares(&r);
		if (by == SW_BY_ACCOUNT)
			roll_up(&r);
		sw_sort(r.entry, r.count, sizeof *r.entry, by_row);
		status = write_rows(&r, e);
	}
	sw_ledger_free(&r.ledger);
	sw_view_close(&r.view);
	return status;
}
