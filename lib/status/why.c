/* Explains one job's state, for a person. The layout may change. */
#include "status/status.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

#include "model/leases.h"
#include "os/clock.h"
#include "os/files.h"
#include "plan/show.h"
#include "plan/snapshot.h"
#include "round/job_history.h"
#include "round/start_estimate.h"
#include "table/writer.h"

#define ESTIMATE_S 3

struct explanation {
	struct sw_view *view;
	const struct sw_job *job;
	struct sw_arena *arena;
	struct sw_writer w;
};

#define say(a, label, ...)                                                                         \
	sw_writef(&(a)->w, "%-9s %s\n", label, sw_arena_printf((a)->arena, __VA_ARGS__))

static const char *
show_duration(struct explanation *a, double seconds)
{
	return sw_show_duration(sw_arena_alloc(a->arena, SW_SHOW_DURATION), seconds);
}

static const char *
show_time(struct explanation *a, double time)
{
	double ahead_s = time - a->view->now;
	char text[SW_WALLCLOCK_TEXT];

	if (a->view->of_snapshot && ahead_s == 0)
		return sw_arena_printf(a->arena, "at %.15g s (now)", time);
	if (a->view->of_snapshot)
		snprintf(text, sizeof text, "at %.0f s", time);
	else
		sw_wallclock_show(text, time);

	return sw_arena_printf(a->arena, "%s (%s%s%s)", text, ahead_s > 0 ? "in " : "",
	    show_duration(a, fabs(ahead_s)), ahead_s > 0 ? "" : " ago");
}

static const char *
counted(struct explanation *a, int count, const char *noun)
{
	return sw_arena_printf(a->arena, "%d %s%s", count, noun, count == 1 ? "" : "s");
}

/* Who has the GPUs that it waits for. */
static const char *
gpu_holders(struct explanation *a)
{
	const struct sw_jobs *jobs = &a->view->jobs;
	int non_preemptible = 0, ahead = 0, behind = 0, leaving = 0, unstarted = 0, ranked = 0;

	for (const struct sw_job *other = jobs->job; other < jobs->job + jobs->count; other++) {
		ranked += other->rank > 0;
		if (other->status != SW_FINISHED && other->lease->state == SW_STOPPING)
			leaving += other->lease->place.count;
		else if (sw_view_job_state(a->view, other) == SW_IS_WAITING)
			unstarted += other->place.count;
		else if (!other->preemptible)
			non_preemptible += other->place.count;
		else
			*(other->rank < a->job->rank ? &ahead : &behind) += other->place.count;
	}

	const struct {
		int gpus;
		const char *who;
	} part[] = {{non_preemptible, "held by non-preemptible jobs"},
	    {ahead, "held by jobs of a higher rank"},
	    {behind, "held by lower-ranked jobs that keep running for now"},
	    {leaving, "held by jobs that are stopping"},
	    {unstarted, "given to jobs that have not started"}};
	int up = a->view->cluster.up,
	    idle = up - non_preemptible - ahead - behind - leaving - unstarted;
	const char *text =
	    sw_arena_printf(a->arena, "it needs %s and ranks %d of %d; of %s, %d free",
		counted(a, sw_job_width(a->job), "GPU"), a->job->rank, ranked,
		counted(a, up, "GPU"), idle > 0 ? idle : 0);

	for (size_t i = 0; i < SW_COUNT(part); i++)
		if (part[i].gpus > 0)
			text =
			    sw_arena_printf(a->arena, "%s, %d %s", text, part[i].gpus, part[i].who);
	return text;
}

/* Why the job has not started although the plan gives it GPUs. */
static const char *
start_blocker(struct explanation *a)
{
	const struct sw_result *r = sw_results_find(&a->view->results, a->job->name, "create");

	if (r != NULL)
		return r->detail != NULL ? r->detail : "the executor has not started it";
	if (a->view->record.mode == SW_ROUND_PRINT)
		return "the last round ran without --act";
	return sw_state_paused(&a->view->state) != NULL ? "the planner is paused"
							: "the round has not finished its actions";
}

static void
say_reason(struct explanation *a, enum sw_job_state job_state)
{
	const struct sw_job *job = a->job;
	const char *unmodelled = sw_job_history_unmodelled(&a->view->jobs, job);

	if (unmodelled != NULL && job_state != SW_IS_RUNNING) {
		say(a, "reason:", "not yet: Slurm decides, since %s", unmodelled);
		return;
	}
	if (job_state == SW_IS_RUNNING) {
		say(a, "reason:", "it runs on %s, and %s",
		    sw_lease_live(job->lease) ? job->lease->place.text : job->place.text,
		    job->preemptible ? "may be preempted" : "will not be preempted");
	} else if (job_state == SW_IS_STOPPING) {
		say(a, "reason:", "%s to release %s",
		    a->view->of_snapshot ? "the plan tells it" : "it has been told",
		    job->lease->place.text);
	} else if (job->place.count > 0 && a->view->of_snapshot) {
		say(a, "reason:", "the plan starts it now, on %s", job->place.text);
	} else if (job->place.count > 0) {
		say(a, "reason:", "not yet: it is given %s, but %s", job->place.text,
		    sw_lease_live(job->lease) ? "waits for those GPUs to be released"
					      : start_blocker(a));
	} else if (job->status == SW_HELD && job->reason == NULL) {
		say(a, "reason:", "not yet: it is held, so it is not scheduled");
	} else if (job->status == SW_FUTURE) {
		say(a, "reason:", "not yet: it becomes eligible at %s", show_time(a, job->submit));
	} else if (job->reason != NULL) {
		say(a, "reason:", "%s", job->reason);
	}
	if (job->status == SW_ACTIVE && job->place.count == 0 && job_state != SW_IS_RUNNING)
		say(a, job->reason != NULL || job_state == SW_IS_STOPPING ? "" : "reason:", "%s%s",
		    job->reason != NULL ? "" : "not yet: ", gpu_holders(a));
}

/* Fills *p. Returns what to say if that has no start. */
static const char *
estimate_times(struct explanation *a, enum sw_job_state job_state, struct sw_start_estimate *p)
{
	const struct sw_job *job = a->job;
	struct sw_view *view = a->view;
	double reported = sw_job_history_time(&view->jobs, job, "expected_start");

	*p = (struct sw_start_estimate){job->name, NAN, NAN, NAN, NAN};
	if (!isnan(reported) && job_state != SW_IS_RUNNING) {
		p->start = reported;
		p->finish = reported + job->remaining_s;
		p->reported = true;
	} else if (sw_job_history_unmodelled(&view->jobs, job) != NULL) {
		return "Slurm has no estimate yet";
	} else if (sw_start_is_foreseeable(job)) {
		if (!sw_estimate_starts(p, 1, &view->record, &view->state, ESTIMATE_S))
			return "too far ahead to estimate";
		if (job_state != SW_IS_RUNNING && job_state != SW_IS_STOPPING &&
		    p->start > view->record.time)
			sw_estimate_ranges(p, 1, &view->record, &view->state, ESTIMATE_S);
	}
	return "none is expected unless something changes";
}

/* A round reads the executor's estimates before it acts. An undo since then has paused it. */
static const char *
source_of_start(const struct explanation *a, const struct sw_start_estimate *p)
{
	const struct sw_results *results = &a->view->results;

	if (!p->reported)
		return p->rough ? ", roughly" : "";
	for (const struct sw_result *r = results->result; r < results->result + results->count; r++)
		if (r->result == SW_RESULT_DONE && strcmp(r->action, "priority") == 0 &&
		    !a->view->of_snapshot && sw_state_paused(&a->view->state) == NULL)
			return ", by Slurm's estimate from before the last round changed priorities";
	return sw_jobs_cell(&a->view->jobs, a->job, "slurm_id") != NULL ? ", by Slurm's estimate"
									: "";
}

/* The bid, and when the job will start and finish. */
static int
say_prospects(struct explanation *a, enum sw_job_state job_state, struct sw_error *e)
{
	const struct sw_job *job = a->job;
	struct sw_view *view = a->view;
	struct sw_start_estimate p;
	const char *no_start = estimate_times(a, job_state, &p), *bid = NULL;

	if (sw_job_history_unmodelled(&view->jobs, job) == NULL &&
	    sw_why_bid(view, job->name, p.start, &bid, e) == -1)
		return -1;
	if (bid != NULL)
		say(a, "bid:", "%s", bid);
	if (job_state == SW_IS_RUNNING)
		say(a, "start:", "%s",
		    show_time(a, isnan(job->lease->since) ? view->record.time : job->lease->since));
	else if (isnan(p.start))
		say(a, "start:", "%s", no_start);
	else if (job_state != SW_IS_STOPPING)
		say(a, "start:", "expected %s%s", show_time(a, fmax(p.start, view->record.time)),
		    source_of_start(a, &p));
	if (p.latest > p.earliest)
		say(a, "range:", "earliest %s, latest %s, as run times are guesses",
		    show_time(a, p.earliest), show_time(a, p.latest));
	if (!isnan(p.finish))
		say(a, "finish:", "expected %s", show_time(a, p.finish));
	return 0;
}

/* Which ended jobs its forecast was learned from, or NULL if it was not. */
static const char *
similar_jobs(struct explanation *a)
{
	const struct sw_job *job = a->job;
	const char *basis = job->basis != NULL ? job->basis : "";
	const char *gpus = job->gpus == 1 ? "GPU" : "GPUs";
	const char *last = job->basis_jobs == 1
	    ? "last job"
	    : sw_arena_printf(a->arena, "last %d jobs", job->basis_jobs);

	if (strcmp(basis, "burst") == 0)
		return "like the jobs that you submitted with it";
	if (job->basis_jobs == 0)
		return NULL;
	if (strcmp(basis, "width") == 0)
		return sw_arena_printf(a->arena, "like the cluster's %s of about %d %s%s", last,
		    job->gpus, gpus, isnan(job->limit_s) ? "" : " and a similar time limit");
	return sw_arena_printf(a->arena, "like your %s of %d %s%s", last, job->gpus, gpus,
	    strcmp(basis, "name") == 0 ? " with such a name" : "");
}

static void
say_forecast(struct explanation *a)
{
	static const char *const bases[][2] = {{"declared", "the schedule that it declared"},
	    {"profile", "the profile that it declared"}, {"log", "the epochs that it has reported"},
	    {"model", "other jobs of its model"}, {"user", "its owner's earlier jobs"},
	    {"limit", "its time limit"},
	    {"attained", "a guess, since it has no timed epochs and no time limit"}};
	const char *basis = a->job->basis != NULL ? a->job->basis : "a guess";
	const char *like = similar_jobs(a);

	if (like != NULL) {
		say(a, "work:", "about %s left, %s", show_duration(a, a->job->remaining_s), like);
		return;
	}
	for (size_t i = 0; i < SW_COUNT(bases); i++)
		if (strcmp(basis, bases[i][0]) == 0)
			basis = bases[i][1];
	if (basis == bases[SW_COUNT(bases) - 1][1] && a->job->attained_s >= a->job->limit_s)
		basis = "a guess, since it is past its time limit";
	say(a, "work:", "%s left, going by %s", show_duration(a, a->job->remaining_s), basis);
}

/* With accounts, what the ledger says of the job's owner. */
static int
say_credit(struct explanation *a, struct sw_error *e)
{
	struct sw_view *view = a->view;
	struct sw_snapshot_files files = {0};
	struct sw_ledger ledger;

	if (sw_snapshot_locate(&files, view->record.folder, a->arena, e) == -1)
		return -1;

	int status = sw_ledger_read(&ledger, files.accounts, files.usage, e);
	size_t i = status == 0 && ledger.listed > 0 && a->job->user != NULL
	    ? sw_tree_find(&ledger.tree, a->job->account, a->job->user, NULL)
	    : SW_NONE;

	for (; i != SW_NONE && i != 0; i = ledger.tree.assoc[i].up) {
		const struct sw_assoc *x = &ledger.tree.assoc[i];
		const char *kind = x->user != NULL ? "user" : "account";
		const char *name = x->user != NULL ? x->user : x->account;

		if (fabs(x->credit_s) < 1)
			say(a, "", "%s %s has had its share", kind, name);
		else
			say(a, "", "%s %s has had %s %s GPU time than its share of %s", kind, name,
			    show_duration(a, fabs(x->credit_s)), x->credit_s > 0 ? "less" : "more",
			    ledger.tree.assoc[x->up].account);
	}
	sw_ledger_free(&ledger);
	return status;
}

static int
explain(struct explanation *a, struct sw_error *e)
{
	const struct sw_job *job = a->job;
	struct sw_view *view = a->view;
	enum sw_job_state job_state = sw_view_job_state(view, job);
	int width = sw_view_gpus(view, job);

	say(a, "job:", "%s, %s%s%s%s", job->name, counted(a, width, "GPU"),
	    width == job->gpus ? "" : sw_arena_printf(a->arena, " (submitted with %d)", job->gpus),
	    job->user != NULL ? ", user " : "", job->user != NULL ? job->user : "");
	say(a, "state:", "%s, %s%s", sw_view_word(view, job), view->of_snapshot ? "" : "as of ",
	    show_time(a, view->record.time));
	if (job_state != SW_IS_FINISHED) {
		say_reason(a, job_state);
		if (say_prospects(a, job_state, e) == -1)
			return -1;
		say_forecast(a);
	} else if (!isnan(job->finish)) {
		say(a, "finish:", "%s", show_time(a, job->finish));
	}
	say(a, "share:", "deserved %s and received %s in %s, at %.3g job%s per GPU; rho %.2f",
	    show_duration(a, job->age_s / job->contention), show_duration(a, job->attained_s),
	    show_duration(a, job->age_s), job->contention, job->contention < 1.005 ? "" : "s",
	    job->rho);
	if (say_credit(a, e) == -1)
		return -1;

	/* Slurm's notes on why it waited were made before the round started it. */
	bool outdated = job_state == SW_IS_RUNNING && !sw_lease_live(job->lease) &&
	    !sw_state_local(&view->state);

	for (size_t i = 0; i < view->notes.count; i++) {
		const struct sw_note *note = &view->notes.note[i];

		if (note->job != NULL
			? strcmp(note->job, job->name) == 0 && !(outdated && note->kind == SW_NOTE)
			: note->kind != SW_WARNING)
			say(a, "note:", "%s", note->text);
	}
	return 0;
}

struct archived_job {
	const char *job, *outcome, *ending;
	double finish, run_s, limit_s;
};

/* Returns 1 if the archive has the job, 0 or -1. */
static int
explain_archived(struct explanation *a, const char *name, struct sw_error *e)
{
	static const struct sw_field fields[] = {
	    {SW_FIELD("job", SW_NAME, struct archived_job, job)},
	    {SW_FIELD("outcome", SW_NAME, struct archived_job, outcome)},
	    {SW_FIELD("finish", SW_TIME, struct archived_job, finish), 0, SW_MAX_SECONDS},
	    {SW_FIELD("run_s", SW_SECONDS, struct archived_job, run_s), 0, SW_MAX_SECONDS},
	    {SW_FIELD("limit_s", SW_SECONDS, struct archived_job, limit_s), 0, SW_MAX_SECONDS},
	    {SW_FIELD("ending", SW_TEXT, struct archived_job, ending)}, {0}};
	struct archived_job row;
	struct sw_reader r;
	int got = sw_view_open_archive(a->view, &r, "job", e);

	sw_reader_bind(&r, fields);
	while (got == 1) {
		row = (struct archived_job){.outcome = "finished", .finish = NAN, .limit_s = NAN};
		if ((got = sw_reader_next(&r, &row, NULL, e)) == 1 && strcmp(row.job, name) == 0)
			break;
	}
	if (got == 1) {
		say(a, "job:", "%s", name);
		say(a, "state:", "%s, after running for %s", row.outcome,
		    show_duration(a, row.run_s));
		if (!isnan(row.finish))
			say(a, "finish:", "%s", show_time(a, row.finish));
		if (row.ending != NULL)
			say(a, "note:", "its last run: %s", row.ending);
		else if (strcmp(row.outcome, "failed") == 0 && row.run_s >= row.limit_s)
			say(a, "note:", "it had used up its time limit of %s",
			    show_duration(a, row.limit_s));
	}
	sw_reader_close(&r);
	return got;
}

static void
say_health(struct explanation *a)
{
	if (sw_state_paused(&a->view->state) != NULL)
		say(a,
		    "planner:", "paused: it starts and stops nothing until the admin resumes it");
	else if (sw_files_exist(sw_state_path(&a->view->state, "failure")))
		say(a, "planner:", "the last round failed; see sw-status");
	else if (a->view->record.folder == NULL || sw_view_stale(a->view))
		say(a, "planner:", "rounds are not running; see sw-status");
}

/* Slurm names the tasks of array 7 as 7_1, 7_2 and so on. */
static int
fail_unknown_job(struct explanation *a, const char *name, struct sw_error *e)
{
	const struct sw_jobs *jobs = &a->view->jobs;
	size_t length = strlen(name);

	for (const struct sw_job *job = jobs->job; job < jobs->job + jobs->count; job++)
		if (strncmp(job->name, name, length) == 0 && job->name[length] == '_')
			return sw_fail(e,
			    "%.80s: no such job; for an array, name one task, such as %s", name,
			    job->name);
	return sw_fail(e, "%.80s: no such job%s", name,
	    a->view->of_snapshot || sw_state_local(&a->view->state)
		? ""
		: " with GPUs, as of the last round");
}

static int
explain_named(struct explanation *a, const char *name, struct sw_error *e)
{
	const char *dir = a->view->state.dir;
	const char *log = sw_arena_printf(a->arena, "%s/jobs/%s/log", dir, name);
	bool plain = strchr(name, '/') == NULL, logged = plain && sw_files_exist(log);

	if (a->view->of_snapshot)
		return a->job != NULL ? explain(a, e) : fail_unknown_job(a, name, e);

	int found = a->job != NULL ? (explain(a, e) == -1 ? -1 : 1) : explain_archived(a, name, e);

	if (found == -1)
		return -1;
	if (found == 0 && !logged &&
	    !(plain && sw_files_exist(sw_arena_printf(a->arena, "%s/spool/%s.job", dir, name))))
		return fail_unknown_job(a, name, e);
	if (found == 0) {
		say(a, "job:", "%s", name);
		say(a, "state:", "submitted");
		say(a, "reason:", "not yet: no round has seen it");
	}
	if (logged)
		say(a, "log:", "%s", log);
	if (found == 0 || a->job != NULL)
		say_health(a);
	return 0;
}

int
sw_why(struct sw_view *view, const char *job, struct sw_error *e)
{
	struct explanation a = {view, sw_jobs_find(&view->jobs, job), &view->state.arena};

	if (sw_writer_open(&a.w, NULL, e) == -1)
		return -1;
	if (explain_named(&a, job, e) == 0)
		return sw_writer_close(&a.w, e);
	sw_writer_abandon(&a.w);
	return -1;
}
