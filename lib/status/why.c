#include "status/why.h"

#include <math.h>
#include <string.h>

#include "model/leases.h"
#include "os/clock.h"
#include "os/files.h"
#include "plan/show.h"
#include "plan/snapshot.h"
#include "round/job_history.h"
#include "round/start_estimate.h"
#include "table/reader.h"
#include "table/writer.h"

#define OUTLOOK_S 3

struct answer {
	struct sw_view *view;
	const struct sw_job *job;
	struct sw_arena *arena;
	struct sw_writer w;
};

#define say(a, label, ...)                                                                         \
	sw_writef(&(a)->w, "%-9s %s\n", label, sw_arena_printf((a)->arena, __VA_ARGS__))

static const char *
span(struct answer *a, double seconds)
{
	return sw_show_duration(sw_arena_alloc(a->arena, SW_SHOW_DURATION), seconds);
}

static const char *
moment(struct answer *a, double time)
{
	double ahead_s = time - a->view->now;
	char text[SW_WALLCLOCK_TEXT];

	return sw_arena_printf(a->arena, "%s (%s%s%s)", sw_wallclock_show(text, time),
	    ahead_s > 0 ? "in " : "", span(a, fabs(ahead_s)), ahead_s > 0 ? "" : " ago");
}

static const char *
counted(struct answer *a, int count, const char *noun)
{
	return sw_arena_printf(a->arena, "%d %s%s", count, noun, count == 1 ? "" : "s");
}

/* Who has the GPUs that it waits for. */
static const char *
competition(struct answer *a)
{
	const struct sw_jobs *jobs = &a->view->jobs;
	int pinned = 0, ahead = 0, behind = 0, leaving = 0, unstarted = 0, ranked = 0;

	for (const struct sw_job *other = jobs->job; other < jobs->job + jobs->count; other++) {
		ranked += other->rank > 0;
		if (other->status != SW_FINISHED && other->lease.state == SW_STOPPING)
			leaving += other->lease.place.count;
		else if (sw_view_job_state(a->view, other) == SW_IS_WAITING)
			unstarted += other->place.count;
		else if (!other->preemptible)
			pinned += other->place.count;
		else
			*(other->rank < a->job->rank ? &ahead : &behind) += other->place.count;
	}

	const struct {
		int gpus;
		const char *who;
	} part[] = {{pinned, "with jobs that may not be preempted"},
	    {ahead, "with jobs of a higher rank"}, {behind, "with jobs that keep them for now"},
	    {leaving, "with jobs that are stopping"},
	    {unstarted, "given to jobs that have not started"}};
	int up = a->view->cluster.up, idle = up - pinned - ahead - behind - leaving - unstarted;
	const char *text = sw_arena_printf(a->arena,
	    "it needs %s and ranks %d of %d; of %s, %d free", counted(a, a->job->gpus, "GPU"),
	    a->job->rank, ranked, counted(a, up, "GPU"), idle > 0 ? idle : 0);

	for (size_t i = 0; i < SW_COUNT(part); i++)
		if (part[i].gpus > 0)
			text =
			    sw_arena_printf(a->arena, "%s, %d %s", text, part[i].gpus, part[i].who);
	return text;
}

/* The plan has a place for it, and it has not got there. */
static const char *
hindrance(struct answer *a)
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
say_reason(struct answer *a, enum sw_job_state standing)
{
	const struct sw_job *job = a->job;

	if (standing == SW_IS_RUNNING) {
		say(a, "reason:", "it has %s, and %s",
		    sw_lease_live(&job->lease) ? job->lease.place.text : job->place.text,
		    job->preemptible ? "may be preempted" : "keeps that to its end");
	} else if (standing == SW_IS_STOPPING) {
		say(a, "reason:", "it is to give up %s", job->lease.place.text);
	} else if (job->place.count > 0) {
		say(a, "reason:", "not yet: it is given %s, but %s", job->place.text,
		    sw_lease_live(&job->lease) ? "waits for that to come free" : hindrance(a));
	} else if (job->status == SW_HELD) {
		say(a, "reason:", "not yet: it is held, and does not compete");
	} else if (job->status == SW_FUTURE) {
		say(a, "reason:", "not yet: it competes from %s", moment(a, job->submit));
	} else if (job->reason != NULL) {
		say(a, "reason:", "%s", job->reason);
	}
	if (job->status == SW_ACTIVE && job->place.count == 0 && standing != SW_IS_RUNNING)
		say(a, job->reason != NULL || standing == SW_IS_STOPPING ? "" : "reason:", "%s%s",
		    job->reason != NULL ? "" : "not yet: ", competition(a));
}

static void
say_times(struct answer *a, enum sw_job_state standing)
{
	const struct sw_job *job = a->job;
	struct sw_view *view = a->view;
	struct sw_start_estimate p = {job->name, NAN, NAN};
	double told = sw_job_history_time(&view->jobs, job, "expected_start");
	bool seen = (job->status != SW_ACTIVE && job->status != SW_FUTURE) ||
	    sw_estimate_starts(&p, 1, &view->record, &view->state, OUTLOOK_S);

	if (!isnan(told) && standing != SW_IS_RUNNING)
		p = (struct sw_start_estimate){job->name, told, told + job->remaining_s};
	if (standing == SW_IS_RUNNING)
		say(a, "start:", "%s",
		    moment(a, isnan(job->lease.since) ? view->record.time : job->lease.since));
	else if (isnan(p.start))
		say(a, "start:", "%s",
		    seen ? "none is expected as things are" : "too far ahead to tell");
	else if (standing != SW_IS_STOPPING)
		say(a, "start:", "expected %s", moment(a, fmax(p.start, view->record.time)));
	if (!isnan(p.finish))
		say(a, "finish:", "expected %s", moment(a, p.finish));
}

static void
say_forecast(struct answer *a)
{
	static const char *const bases[][2] = {{"declared", "the schedule that it declared"},
	    {"profile", "the profile that it declared"}, {"log", "the epochs that it has reported"},
	    {"model", "other jobs of its model"}, {"user", "its owner's earlier jobs"},
	    {"limit", "its time limit"},
	    {"attained", "a guess, for want of timed epochs or a time limit"}};
	const char *basis = a->job->basis != NULL ? a->job->basis : "a guess";

	for (size_t i = 0; i < SW_COUNT(bases); i++)
		if (strcmp(basis, bases[i][0]) == 0)
			basis = bases[i][1];
	if (basis == bases[SW_COUNT(bases) - 1][1] && a->job->attained_s >= a->job->limit_s)
		basis = "a guess, since it is past its time limit";
	say(a, "work:", "%s left, going by %s", span(a, a->job->remaining_s), basis);
}

/* With accounts, what the ledger says of the job's owner. */
static int
say_credit(struct answer *a, struct sw_error *e)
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

		say(a, "", "%s %s has had %s of GPU time %s than its share of %s",
		    x->user != NULL ? "user" : "account", x->user != NULL ? x->user : x->account,
		    span(a, fabs(x->credit_s)), x->credit_s >= 0 ? "less" : "more",
		    ledger.tree.assoc[x->up].account);
	}
	sw_ledger_free(&ledger);
	return status;
}

static int
explain(struct answer *a, struct sw_error *e)
{
	const struct sw_job *job = a->job;
	struct sw_view *view = a->view;
	enum sw_job_state standing = sw_view_job_state(view, job);

	say(a, "job:", "%s, %s%s%s", job->name, counted(a, job->gpus, "GPU"),
	    job->user != NULL ? ", of " : "", job->user != NULL ? job->user : "");
	say(a, "state:", "%s, as of %s", sw_view_word(view, job), moment(a, view->record.time));
	if (standing != SW_IS_FINISHED) {
		say_reason(a, standing);
		say_times(a, standing);
		say_forecast(a);
	} else if (!isnan(job->finish)) {
		say(a, "finish:", "%s", moment(a, job->finish));
	}
	say(a, "share:", "deserved %s and received %s in %s, at %.3g jobs a GPU; rho %.2f",
	    span(a, job->age_s / job->contention), span(a, job->attained_s), span(a, job->age_s),
	    job->contention, job->rho);
	if (say_credit(a, e) == -1)
		return -1;
	for (size_t i = 0; i < view->notes.count; i++) {
		const struct sw_note *note = &view->notes.note[i];

		if (note->job != NULL ? strcmp(note->job, job->name) == 0
				      : note->kind != SW_WARNING)
			say(a, "note:", "%s", note->text);
	}
	return 0;
}

struct archived {
	const char *job, *outcome, *ending;
	double finish, run_s, limit_s;
};

/* Returns 1 if the archive has the job, 0 or -1. */
static int
recall(struct answer *a, const char *name, struct sw_error *e)
{
	static const struct sw_field fields[] = {{SW_FIELD("job", SW_NAME, struct archived, job)},
	    {SW_FIELD("outcome", SW_NAME, struct archived, outcome)},
	    {SW_FIELD("finish", SW_TIME, struct archived, finish), 0, SW_MAX_SECONDS},
	    {SW_FIELD("run_s", SW_SECONDS, struct archived, run_s), 0, SW_MAX_SECONDS},
	    {SW_FIELD("limit_s", SW_SECONDS, struct archived, limit_s), 0, SW_MAX_SECONDS},
	    {SW_FIELD("ending", SW_TEXT, struct archived, ending)}, {0}};
	const char *path = sw_state_path(&a->view->state, "archive.tsv");
	struct archived row;
	struct sw_reader r;
	struct stat status;

	if (stat(path, &status) == -1 || status.st_size == 0)
		return 0;

	int got = sw_reader_open(&r, path, "job", e) == -1 ? -1 : 1;

	sw_reader_bind(&r, fields);
	while (got == 1) {
		row = (struct archived){.outcome = "finished", .finish = NAN, .limit_s = NAN};
		if ((got = sw_reader_next(&r, &row, NULL, e)) == 1 && strcmp(row.job, name) == 0)
			break;
	}
	if (got == 1) {
		say(a, "job:", "%s", name);
		say(a, "state:", "%s, after running for %s", row.outcome, span(a, row.run_s));
		if (!isnan(row.finish))
			say(a, "finish:", "%s", moment(a, row.finish));
		if (row.ending != NULL)
			say(a, "note:", "its last run: %s", row.ending);
		else if (strcmp(row.outcome, "failed") == 0 && row.run_s >= row.limit_s)
			say(a, "note:", "it had used up its time limit of %s",
			    span(a, row.limit_s));
	}
	sw_reader_close(&r);
	return got;
}

static void
say_health(struct answer *a)
{
	if (sw_state_paused(&a->view->state) != NULL)
		say(a, "planner:", "paused: it starts and stops nothing until the admin says so");
	else if (sw_files_exist(sw_state_path(&a->view->state, "failure")))
		say(a, "planner:", "the last round failed; see sw-status");
	else if (a->view->record.folder == NULL || sw_view_stale(a->view))
		say(a, "planner:", "rounds are not running; see sw-status");
}

/* Slurm names the tasks of array 7 as 7_1, 7_2 and so on. */
static int
refuse(struct answer *a, const char *name, struct sw_error *e)
{
	const struct sw_jobs *jobs = &a->view->jobs;
	size_t length = strlen(name);

	for (const struct sw_job *job = jobs->job; job < jobs->job + jobs->count; job++)
		if (strncmp(job->name, name, length) == 0 && job->name[length] == '_')
			return sw_fail(e,
			    "%.80s: no such job; for an array, name one task, such as %s", name,
			    job->name);
	return sw_fail(e, "%.80s: no such job%s", name,
	    sw_state_local(&a->view->state) ? "" : " with GPUs, as of the last round");
}

static int
answer(struct answer *a, const char *name, struct sw_error *e)
{
	const char *dir = a->view->state.dir;
	const char *log = sw_arena_printf(a->arena, "%s/jobs/%s/log", dir, name);
	bool plain = strchr(name, '/') == NULL, logged = plain && sw_files_exist(log);
	int found = a->job != NULL ? (explain(a, e) == -1 ? -1 : 1) : recall(a, name, e);

	if (found == -1)
		return -1;
	if (found == 0 && !logged &&
	    !(plain && sw_files_exist(sw_arena_printf(a->arena, "%s/spool/%s.job", dir, name))))
		return refuse(a, name, e);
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
	struct answer a = {view, sw_jobs_find(&view->jobs, job), &view->state.arena};

	if (sw_writer_open(&a.w, NULL, e) == -1)
		return -1;
	if (answer(&a, job, e) == 0)
		return sw_writer_close(&a.w, e);
	sw_writer_abandon(&a.w);
	return -1;
}
