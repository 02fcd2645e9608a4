/* A job's bid against the price of a GPU, in words. */
#include <math.h>

#include "base/list.h"
#include "plan/plan.h"
#include "round/assemble.h"
#include "status/why.h"

enum { NAMED = 3 };

static const char *
amount(struct sw_view *view, double value)
{
	if (value > 0 && value < 0.001)
		return "almost 0";
	return sw_view_text(view, value >= 999.5 && value < 1e9 ? "%.0f" : "%.3g", value);
}

/* The winners in the job's pool that rank just above it: "a (1.1), b (1.4), c (2), 2 more". */
static const char *
name_winners(struct sw_view *view, const struct sw_jobs *jobs, const struct sw_job *job)
{
	struct sw_job **winner = sw_view_alloc(view, jobs->count, sizeof(struct sw_job *));
	const char *text = NULL;
	size_t count = 0;

	for (struct sw_job *x = jobs->job; x < jobs->job + jobs->count; x++)
		if (x->plan.request && x->plan.rank < job->plan.rank && !isnan(x->plan.bid) &&
		    !x->plan.firm && !sw_why_is_pinned(x) &&
		    sw_name_order(x->plan.pool, job->plan.pool) == 0)
			winner[count++] = x;
	sw_jobs_by_rank(winner, count);
	for (int named = 0; named < NAMED && count > 0; named++) {
		const struct sw_job *x = winner[--count];

		text = sw_list_append(text, ", ",
		    sw_view_text(view, "%s (%s)", x->name, amount(view, x->plan.bid)),
		    &view->state.arena);
	}
	return count == 0 ? text : sw_view_text(view, "%s and %zu more", text, count);
}

static const char *
explain_bid(struct sw_view *view, const struct sw_snapshot *s, const struct sw_job *job)
{
	const struct sw_jobs *jobs = &s->jobs;
	int pool = sw_cluster_pool(&s->cluster, job->plan.pool), falls = 0;
	const double *price = &jobs->price[(pool == -1 ? 0 : pool) * jobs->window];
	const char *winners = job->plan.request ? NULL : name_winners(view, jobs, job);
	const char *text = sw_view_text(view, "it bids %s; a GPU%s%s costs %s now",
	    amount(view, job->plan.bid), job->plan.pool != NULL ? " of type " : "",
	    job->plan.pool != NULL ? job->plan.pool : "", amount(view, price[0]));

	while (!job->plan.request && falls < jobs->window && price[falls] > job->plan.bid)
		falls++;
	if (falls == 0)
		return text;
	text = falls < jobs->window
	    ? sw_view_text(view, "%s, and more than its bid until round %d", text, falls)
	    : sw_view_text(view, "%s, and more than its bid in all %d rounds", text, falls);
	return winners == NULL ? text
			       : sw_view_text(view, "%s, because of the bids of %s", text, winners);
}

int
sw_why_bid(struct sw_view *view, const char *name, const char **text, struct sw_error *e)
{
	struct sw_plan plan = {.replay = view->of_snapshot ? NULL : view->record.folder};
	struct sw_snapshot s;
	int status = sw_assemble_read(&s, &view->record, &view->state, e);

	/* A record does not keep the prices, and planning again gives them. */
	if (status == 0)
		status = sw_plan_make(&plan, &s, e);

	const struct sw_job *job = status == 0 ? sw_jobs_find(&s.jobs, name) : NULL;

	*text = job != NULL && job->plan.rank > 0 && !isnan(job->plan.bid) &&
		!(plan.replaced & SW_SOLVE)
	    ? explain_bid(view, &s, job)
	    : NULL;
	sw_actions_free(&plan.actions);
	sw_snapshot_free(&s);
	return status;
}
