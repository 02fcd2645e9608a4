#include "status/why.h"

#include <math.h>
#include <string.h>

#include "model/fit.h"
#include "model/leases.h"
#include "os/files.h"
#include "plan/command.h"

#define ESTIMATE_S 3

struct explanation {
	struct sw_view *view;
	const struct sw_job *job;
	struct sw_why_options options;
	struct sw_writer w;
};

#define say(a, label, ...)                                                                         \
	sw_writef(&(a)->w, "%-9s %s\n", label, sw_view_text((a)->view, __VA_ARGS__))

/* A forecast is not given to the second. */
static const char *
show_roughly(struct explanation *a, double seconds)
{
	static const struct {
		const char *name;
		double seconds;
	} units[] = {{"days", 86400}, {"hours", 3600}, {"minutes", 60}, {"seconds", 1}};
	size_t i = 0;

	while (i + 1 < SW_COUNT(units) && seconds < 2 * units[i].seconds)
		i++;

	double count = fmax(2, seconds / units[i].seconds);

	return sw_view_text(a->view, "about %.9g %s",
	    count < 10 && i < 2 ? round(2 * count) / 2 : round(count), units[i].name);
}

static void
say_reason(struct explanation *a, enum sw_job_state job_state)
{
	const struct sw_job *job = a->job;
	const char *queue = sw_why_queue(a->view, job);

	say(a, "reason:", "%s", sw_why_cause(a->view, job));
	if (job->status != SW_ACTIVE || job->place.text != NULL || job_state == SW_IS_RUNNING ||
	    sw_job_history_unmodelled(&a->view->jobs, job) != NULL)
		return;
	say(a, "gpus:", "%s", sw_why_holders(a->view, job));
	say(a, "queue:", "%s", queue != NULL ? queue : "it is next in line");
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

static void
say_range(struct explanation *a, const char *label, double earliest, double latest)
{
	if (latest > earliest)
		say(a, label, "earliest %s, latest %s, for 8 in 10 such jobs",
		    sw_view_time(a->view, earliest), sw_view_time(a->view, latest));
}

/* The bid, and when the job will start and finish. */
static int
say_prospects(struct explanation *a, enum sw_job_state job_state, struct sw_error *e)
{
	const struct sw_job *job = a->job;
	struct sw_view *view = a->view;
	struct sw_start_estimate p = sw_view_estimates(view, job, ESTIMATE_S)[job - view->jobs.job];
	bool planned = sw_job_history_unmodelled(&view->jobs, job) == NULL;
	const char *bid = NULL;

	if (a->options.prices && planned && sw_why_bid(view, job->name, &bid, e) == -1)
		return -1;
	if (bid != NULL)
		say(a, "bid:", "%s", bid);
	if (job_state == SW_IS_RUNNING) {
		say(a, "start:", "%s",
		    sw_view_time(
			view, isnan(job->lease->since) ? view->record.time : job->lease->since));
	} else if (isnan(p.start)) {
		bool follows = job->status == SW_HELD && job->after != NULL;

		say(a, "start:", "%s",
		    !planned ? "Slurm has no estimate yet"
			: !sw_start_is_foreseeable(&view->jobs, job)
			? "not estimated while it is held"
			: p.rough ? "too far ahead to estimate"
			: follows ? "not estimated while it waits for other jobs"
				  : "none is expected unless something changes");
	} else if (job_state != SW_IS_STOPPING) {
		say(a, "start:", "expected %s%s",
		    sw_view_time(view, fmax(p.start, view->record.time)), source_of_start(a, &p));
		say_range(a, "range:", p.earliest, p.latest);
	}
	if (!isnan(p.finish))
		say(a, "finish:", "expected %s", sw_view_time(view, p.finish));
	say_range(a, "", p.earliest_finish, p.latest_finish);
	return 0;
}

/* Which ended jobs its forecast was learned from, or NULL if it was not. */
static const char *
similar_jobs(struct explanation *a)
{
	const struct sw_job *job = a->job;
	const char *basis = job->forecast.basis != NULL ? job->forecast.basis : "";
	const char *gpus = sw_view_count(a->view, job->gpus, "GPU");
	const char *last = job->forecast.basis_jobs == 1
	    ? "last job"
	    : sw_view_text(a->view, "last %d jobs", job->forecast.basis_jobs);

	if (strcmp(basis, "burst") == 0)
		return "the jobs that you submitted with it";
	if (job->forecast.basis_jobs == 0)
		return NULL;
	if (strcmp(basis, "width") == 0)
		return sw_view_text(a->view, "the cluster's %s of about %s%s", last, gpus,
		    isnan(job->limit_s) ? "" : " and a similar time limit");
	return sw_view_text(a->view, "your %s of %s%s", last, gpus,
	    strcmp(basis, "name") == 0 ? " with such a name" : "");
}

/* On its present GPUs, or else on average over those that it fits. */
static double
speed_of(const struct explanation *a)
{
	const struct sw_job *job = a->job;

	if (job->place.text == NULL)
		return sw_fit_speeds(job, &a->view->cluster).mean;
	return sw_fit_speed(job, isnan(job->speed) ? 1 : job->speed);
}

static void
say_forecast(struct explanation *a)
{
	static const char *const bases[][2] = {{"declared", "the schedule that it declared"},
	    {"profile", "the profile that it declared"}, {"log", "the epochs that it has reported"},
	    {"model", "other jobs of its model"}, {"user", "its owner's earlier jobs"},
	    {"limit", "its time limit"}};
	const struct sw_job *job = a->job;
	const char *left = show_roughly(a, job->forecast.remaining_s / speed_of(a));
	const char *like = similar_jobs(a);
	const char *unknown = isnan(job->epochs) ? "this job declares no length"
						 : "this job has not reported an epoch yet";
	const char *basis =
	    job->forecast.basis != NULL ? job->forecast.basis : "this cluster's own predictor";

	for (size_t i = 0; i < SW_COUNT(bases); i++)
		if (strcmp(basis, bases[i][0]) == 0)
			basis = bases[i][1];
	if (like != NULL)
		say(a, "work:", "%s left: a guess, since %s; it rests partly on %s", left, unknown,
		    like);
	else if (strcmp(basis, "attained") == 0)
		say(a, "work:", "%s left: a guess, since %s", left,
		    job->forecast.attained_s >= job->limit_s
			? "it is past its time limit"
			: sw_view_text(a->view, "%s and has no time limit", unknown));
	else
		say(a, "work:", "%s left, going by %s", left, basis);
}

static void
say_share(struct explanation *a)
{
	const struct sw_job *job = a->job;

	say(a, "share:",
	    "it has run for %s in %s; an equal share of the cluster would have given it %s",
	    sw_view_duration(a->view,
		job->forecast.attained_s / sw_lease_mean_speed(job->lease, a->view->record.time)),
	    sw_view_duration(a->view, job->age_s),
	    sw_view_duration(a->view, job->age_s / job->contention));
	if (a->options.prices)
		say(a, "", "rho %.2f, at %.3g job%s per GPU", job->rho, job->contention,
		    job->contention < 1.005 ? "" : "s");
}

/* With accounts, what the ledger says of the job's owner. */
static int
say_credit(struct explanation *a, struct sw_error *e)
{
	struct sw_view *view = a->view;
	struct sw_snapshot_files files = {0};
	struct sw_ledger ledger;

	if (sw_snapshot_locate(&files, view->record.folder, &a->view->state.arena, e) == -1)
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
			    sw_view_duration(a->view, fabs(x->credit_s)),
			    x->credit_s > 0 ? "less" : "more", ledger.tree.assoc[x->up].account);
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

	say(a, "job:", "%s, %s%s%s%s", job->name, sw_view_count(view, width, "GPU"),
	    width == job->gpus ? "" : sw_view_text(a->view, " (submitted with %d)", job->gpus),
	    job->user != NULL ? ", user " : "", job->user != NULL ? job->user : "");
	say(a, "state:", "%s, %s%s", sw_view_word(view, job), view->of_snapshot ? "" : "as of ",
	    sw_view_time(a->view, view->record.time));
	if (job_state != SW_IS_FINISHED) {
		say_reason(a, job_state);
		if (say_prospects(a, job_state, e) == -1)
			return -1;
		say_forecast(a);
	} else if (!isnan(job->finish)) {
		say(a, "finish:", "%s", sw_view_time(a->view, job->finish));
	}
	say_share(a);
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

	const char *replaced = sw_commands_in_record(view->record.folder, &a->view->state.arena);

	if (replaced != NULL && !view->of_snapshot)
		say(a,
		    "note:", "the admin has replaced %s; expected times assume the built-in stages",
		    replaced);
	return 0;
}

static void
say_ended(struct explanation *a, const struct sw_job_life *life)
{
	say(a, "job:", "%s", life->job);
	say(a, "state:", "%s, after running for %s", life->outcome,
	    sw_view_duration(a->view, life->run_s));
	if (!isnan(life->finish))
		say(a, "finish:", "%s", sw_view_time(a->view, life->finish));
	if (life->ending != NULL)
		say(a, "note:", "%s%s", life->starts > 0 ? "its last run: " : "", life->ending);
	else if (strcmp(life->outcome, "failed") == 0 && life->run_s >= life->limit_s)
		say(a, "note:", "it had used up its time limit of %s",
		    sw_view_duration(a->view, life->limit_s));
}

/* Returns 1 if the latest round or the archive has the job, 0 or -1. */
static int
explain_known(struct explanation *a, const char *name, struct sw_error *e)
{
	struct sw_lives archived = {0};
	struct sw_job_life life;

	if (a->job != NULL && !a->options.history)
		return explain(a, e) == -1 ? -1 : 1;
	if (a->job != NULL) {
		life = sw_life_of(a->view, a->job);
		say(a, "job:", "%s", name);
		say(a, "state:", "%s", sw_view_word(a->view, a->job));
	} else {
		if (sw_lives_add_archived(&archived, a->view, name, e) == -1)
			return -1;
		if (archived.count == 0)
			return 0;
		life = archived.life[0];
		say_ended(a, &life);
	}
	return a->options.history && sw_why_history(a->view, &life, &a->w, e) == -1 ? -1 : 1;
}

static void
say_health(struct explanation *a)
{
	if (sw_state_paused(&a->view->state) != NULL)
		say(a, "planner:",
		    "paused: it starts and preempts nothing until the admin resumes it");
	else if (sw_files_exist(sw_state_path(&a->view->state, "failure")))
		say(a, "planner:", "the last round failed; see sw-status");
	else if (a->view->record.folder == NULL || sw_record_stale(&a->view->record, a->view->now))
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
	const char *log = sw_view_text(a->view, "%s/jobs/%s/log", dir, name);
	bool plain = strchr(name, '/') == NULL, logged = plain && sw_files_exist(log);

	if (a->view->of_record && a->options.history)
		return sw_fail(
		    e, "%s: --history needs a state folder, which keeps the records", dir);
	if (a->view->of_record)
		return a->job != NULL ? explain(a, e) : fail_unknown_job(a, name, e);

	int found = explain_known(a, name, e);

	if (found == -1)
		return -1;
	if (found == 0 && !logged &&
	    !(plain && sw_files_exist(sw_view_text(a->view, "%s/spool/%s.job", dir, name))))
		return fail_unknown_job(a, name, e);
	if (found == 0) {
		say(a, "job:", "%s", name);
		say(a, "state:", "submitted");
		say(a, "reason:", "not yet: no round has seen it");
	}
	if (a->options.history)
		return 0;
	if (logged)
		say(a, "log:", "%s", log);
	if (found == 0 || a->job != NULL)
		say_health(a);
	return 0;
}

int
sw_why(struct sw_view *view, const char *job, struct sw_why_options options, struct sw_error *e)
{
	struct explanation a = {view, sw_jobs_find(&view->jobs, job), options, sw_writer_to(NULL)};

	if (explain_named(&a, job, e) == 0)
		return sw_writer_close(&a.w, e);
	sw_writer_abandon(&a.w);
	return -1;
}
