#include "status/whatif.h"

#include <fnmatch.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/list.h"
#include "base/number.h"
#include "base/text.h"
#include "model/fit.h"
#include "model/reservations.h"
#include "model/trajectory.h"
#include "os/clock.h"
#include "os/files.h"
#include "plan/show.h"
#include "round/start_estimate.h"
#include "sim/sim.h"

/* The simulation comes first, so that its `stop` callback can find the rest. */
struct forecast {
	struct sw_sim sim;
	struct sw_snapshot start;
	struct sw_jobs *submitted; /* for each change: the table that it submits, or an empty one */
	const char *dir;
	double deadline;
	bool recorded, cut_short;
	struct sw_arena arena;
};

int
sw_whatif_source(
    struct sw_record *record, const char *dir, struct sw_arena *arena, struct sw_error *e)
{
	struct sw_state state;

	*record = (struct sw_record){.folder = dir};
	if (sw_files_exist(sw_files_path(arena, dir, "round.tsv")))
		return sw_record_open(record, dir, e);
	if (!sw_files_exist(sw_files_path(arena, dir, "config.tsv")))
		return 0;

	int status = sw_state_open(&state, dir, e) == -1 ? -1 : sw_record_latest(record, &state, e);

	if (status == 0 && record->folder == NULL)
		status = sw_fail(e, "%s: no round has run yet", dir);
	if (status == 0 && (status = sw_record_check(record, &state, e)) == 0)
		record->folder = sw_arena_text(arena, record->folder);
	sw_state_close(&state);
	return status;
}

/* The new nodes are like the largest, and the last of them may have fewer GPUs. */
static int
add_gpus(struct forecast *f, const char *text, struct sw_error *e)
{
	struct sw_cluster *cluster = &f->start.cluster;
	struct sw_node like = {.gpus = 0};
	size_t room = cluster->nodes;
	double gpus;

	if (!sw_number_parse(text, &gpus) || gpus < 1 || gpus != floor(gpus) ||
	    cluster->gpus + gpus > SW_MAX_GPUS)
		return sw_fail(e, "'%.80s' is not a whole number from 1 to %d", text,
		    SW_MAX_GPUS - cluster->gpus);
	for (size_t i = 0; i < cluster->nodes; i++)
		like = cluster->node[i].gpus > like.gpus ? cluster->node[i] : like;
	like.gpus = like.gpus > 0 ? like.gpus : SW_GPUS_PER_NODE;
	like.state = SW_UP;
	if (cluster->pools > 1)
		sw_warn("--add-gpus: the new nodes are like %s", like.name);
	for (int n = 1, left = (int)gpus; left > 0; n++) {
		like.name = sw_arena_printf(&cluster->arena, "~added%d", n);
		like.gpus = like.gpus < left ? like.gpus : left;
		if (sw_index_find(&cluster->index, like.name) != SW_NONE)
			continue;
		*SW_PUSH(cluster->node, cluster->nodes, room) = like;
		left -= like.gpus;
	}
	sw_cluster_index(cluster);
	return 0;
}

static int
drain(struct forecast *f, const char *name, struct sw_error *e)
{
	struct sw_cluster *cluster = &f->start.cluster;
	size_t i = sw_index_find(&cluster->index, name);

	if (i == SW_NONE)
		return sw_fail(e, "%s has no node '%.80s'", f->dir, name);
	if (cluster->node[i].state == SW_UP)
		cluster->node[i].state = SW_DRAIN;
	sw_cluster_index(cluster);
	return 0;
}

/* The row in the accounts table of an account, or of one of its users; or SW_NONE. */
static size_t
find_row(struct sw_ledger *ledger, const char *account, const char *user)
{
	size_t i = ledger->listed > 0 ? sw_tree_find(&ledger->tree, account, user, NULL) : SW_NONE;

	return i < ledger->listed ? i : SW_NONE;
}

/* A user whom the account lists, or who has a job in it. With SW_NONE, any account of a job will
 * do. */
static size_t
find_user(struct sw_snapshot *s, size_t account, const char *user)
{
	struct sw_tree *tree = &s->ledger.tree;
	size_t i =
	    account != SW_NONE ? find_row(&s->ledger, tree->assoc[account].account, user) : SW_NONE;

	for (size_t j = 0; i == SW_NONE && s->ledger.listed > 0 && j < s->jobs.count; j++) {
		const struct sw_job *job = &s->jobs.job[j];
		size_t own = sw_ledger_account(tree, job);

		if (sw_text_same(job->user, user) && (account == SW_NONE || own == account))
			i = sw_tree_ensure_user(tree, own, job->user, NULL);
	}
	return i;
}

static int
set_share(struct forecast *f, const char *text, struct sw_error *e)
{
	const char *equals = strrchr(text, '=');
	double shares;

	if (equals == NULL || !sw_number_parse(equals + 1, &shares) || shares < 0 ||
	    shares > SW_MAX_U32)
		return sw_fail(e, "'%.80s' is not like vision=3 or vision/ana=3", text);

	struct sw_ledger *ledger = &f->start.ledger;
	const char *name = sw_arena_printf(&f->arena, "%.*s", (int)(equals - text), text);
	size_t i = find_row(ledger, name, NULL), user = find_user(&f->start, SW_NONE, name);
	const char *slash = strrchr(name, '/');

	/* The tree's root has no shares, so that name can only mean the user. */
	if (user != SW_NONE && (i == SW_NONE || i == 0)) {
		i = user;
	} else if (i == SW_NONE) {
		const char *account = slash != NULL
		    ? sw_arena_printf(&f->arena, "%.*s", (int)(slash - name), name)
		    : name;

		if (slash == NULL || (i = find_row(ledger, account, NULL)) == SW_NONE)
			return sw_fail(e, "%s has no account '%.80s'", f->dir, account);
		if ((i = find_user(&f->start, i, slash + 1)) == SW_NONE)
			return sw_fail(
			    e, "account '%.80s' has no user '%.80s'", account, slash + 1);
	}
	if (i == 0 || ledger->tree.assoc[i].inherits)
		return sw_fail(e, "'%.80s' has no shares of its own", name);
	ledger->tree.assoc[i].shares = shares;
	return 0;
}

/*
 * On one machine a submission is the name that its owner gave, a hyphen and some letters, to which
 * a sweep's row adds a dot and more. Returns the job's if the word is it or that name, and else
 * NULL.
 */
static const char *
submission_called(const struct sw_job *job, const char *word, struct sw_arena *arena)
{
	size_t length = job->label != NULL ? strlen(job->label) : 0;

	if (length == 0 || strncmp(job->name, job->label, length) != 0 || job->name[length] != '-')
		return NULL;

	const char *name =
	    sw_arena_span(arena, job->name, length + strcspn(job->name + length, "."));

	return strcmp(word, job->label) == 0 || strcmp(word, name) == 0 ? name : NULL;
}

/* A full name goes first, since it may look like a pattern. */
static int
cancel(struct forecast *f, const char *word, struct sw_error *e)
{
	struct sw_jobs *jobs = &f->start.jobs;
	const struct sw_job *exact = sw_jobs_find(jobs, word);
	bool pattern = exact == NULL && strpbrk(word, "*?[") != NULL;
	double now = f->start.settings.now;
	struct sw_index meant = {0};

	if (exact != NULL && sw_job_ended(exact, now))
		return sw_fail(e, "job '%.80s' has already ended", word);
	for (struct sw_job *job = jobs->job; job < jobs->job + jobs->count; job++) {
		const char *name = NULL;

		if (pattern ? fnmatch(word, job->name, 0) == 0 : strcmp(word, job->name) == 0)
			name = word;
		else if (exact == NULL && f->recorded)
			name = submission_called(job, word, &f->arena);
		if (name == NULL || sw_job_ended(job, now))
			continue;
		job->submit = fmin(job->submit, now);
		job->finish = now;
		job->outcome = SW_CANCELLED;
		job->run_s = 0; /* or its short run would shorten the jobs that are like it */
		sw_index_add(&meant, name, 0);
	}
	sw_jobs_index(jobs);

	size_t count = meant.count;

	sw_index_free(&meant);
	if (count > 1)
		return sw_fail(e,
		    "%zu jobs are called '%.80s'; give a full name, or '%.80s-*' for all", count,
		    word, word);
	return count > 0 ? 0 : sw_fail(e, "%s has no job '%.80s'", f->dir, word);
}

static int
check_submitted(
    struct forecast *f, const struct sw_jobs *table, const struct sw_job *job, struct sw_error *e)
{
	struct sw_snapshot *s = &f->start;
	const char *list = job->after;

	if (sw_jobs_find(&s->jobs, job->name) != NULL)
		return sw_jobs_fail(
		    table, job, e, "job: %s already has a job '%.80s'", f->dir, job->name);
	if (job->account != NULL && s->ledger.listed > 0 &&
	    find_row(&s->ledger, job->account, NULL) == SW_NONE)
		return sw_jobs_fail(
		    table, job, e, "account: %s has no account '%.80s'", f->dir, job->account);
	for (const char *name; (name = sw_list_take(&list, ",", &f->arena)) != NULL;)
		if (sw_jobs_find(&s->jobs, name) == NULL && sw_jobs_find(table, name) == NULL)
			return sw_jobs_fail(
			    table, job, e, "after: %s has no job '%.80s'", f->dir, name);
	return 0;
}

/* A job comes now, unless its `submit` is later. The table keeps the jobs' text. */
static int
submit(struct forecast *f, struct sw_jobs *table, const char *path, struct sw_error *e)
{
	struct sw_snapshot *s = &f->start;

	if (sw_jobs_read(table, path, SW_INPUT | SW_PREDICT, e) == -1)
		return -1;
	for (const struct sw_job *job = table->job; job < table->job + table->count; job++)
		if (check_submitted(f, table, job, e) == -1)
			return -1;
	for (const struct sw_job *job = table->job; job < table->job + table->count; job++) {
		struct sw_job *copy = sw_jobs_add(&s->jobs);
		const char *preemptible = sw_jobs_cell(table, job, "preemptible");

		*copy = *job;
		/* On a live cluster, a job's owner must opt in. */
		if (f->recorded && (preemptible == NULL || preemptible[0] == '\0'))
			copy->preemptible = false;
		copy->submit = fmax(job->submit, s->settings.now);
		copy->row = NULL;
		copy->finish = NAN;
		copy->outcome = SW_NO_OUTCOME;
		copy->profile = copy->declared = (struct sw_pairs){0};
		sw_trajectory_copy(&copy->profile, &job->profile);
		sw_trajectory_copy(&copy->declared, &job->declared);
	}
	sw_jobs_index(&s->jobs);
	return 0;
}

static int
apply(struct forecast *f, const struct sw_change *c, struct sw_jobs *table, struct sw_error *e)
{
	static const struct {
		const char *option;
		int (*apply)(struct forecast *, const char *, struct sw_error *);
	} kinds[] = {
	    {"add-gpus", add_gpus}, {"drain", drain}, {"share", set_share}, {"cancel", cancel}};

	for (size_t i = 0; i < SW_COUNT(kinds); i++)
		if (strcmp(c->option, kinds[i].option) == 0)
			return kinds[i].apply(f, c->value, e) == -1
			    ? sw_fail_in(e, "--%s", c->option)
			    : 0;
	return submit(f, table, c->value, e);
}

static const char *
regimes_of(const struct sw_jobs *table, const struct sw_job *job)
{
	const char *regimes = job != NULL ? sw_jobs_cell(table, job, "regimes") : NULL;

	return regimes != NULL && regimes[0] != '\0' ? regimes : NULL;
}

/* Names each submitted job that does not fit, and the first whose length must be guessed. */
static void
name_doubts(struct forecast *f, const struct sw_jobs *table)
{
	bool guessed = false;

	for (const struct sw_job *job = table->job; job < table->job + table->count; job++) {
		const char *reason = sw_fit_why_not(job, &f->start.cluster, &f->arena);

		if (reason == NULL && !guessed && isnan(job->epochs) && job->declared.count == 0 &&
		    regimes_of(table, job) == NULL) {
			reason =
			    "its length is guessed; for an hour, give it epochs 1 and profile 1:3600";
			guessed = true;
		}
		if (reason != NULL)
			sw_warn("%s:%zu: %s: %s", table->file, job->line, job->name, reason);
	}
}

/* Reservations and leases hold the numbers of GPUs, so they are resolved after the changes. */
static int
read_changed(struct forecast *f, const struct sw_question *q, struct sw_error *e)
{
	struct sw_snapshot *s = &f->start;
	struct sw_snapshot_files files = {0};

	if (sw_snapshot_locate(&files, q->record->folder, &f->arena, e) == -1)
		return -1;

	const char *reservations = files.reservations;

	files.reservations = NULL;
	if (sw_snapshot_read(s, &files, &q->given, e) == -1)
		return -1;
	sw_start_defer_to_begin(&s->jobs);
	for (size_t i = 0; i < q->changes; i++)
		if (apply(f, &q->change[i], &f->submitted[i], e) == -1)
			return -1;
	for (struct sw_job *job = s->jobs.job; job < s->jobs.job + s->jobs.count; job++)
		if (job->lease->place.gpu != NULL)
			sw_job_edit_lease(job, &s->jobs.arena)->place.gpu = NULL;
	for (size_t i = 0; i < q->changes; i++)
		name_doubts(f, &f->submitted[i]);
	return sw_reservations_read(&s->cluster, reservations, &s->warning, e);
}

/* A submitted job does what its `regimes` say, as in a trace, and otherwise what is forecast. */
static int
take_regimes(struct sw_sim *sim, const struct sw_jobs *table, struct sw_error *e)
{
	for (size_t id = 0; id < sim->ids; id++) {
		const struct sw_job *job = sw_jobs_find(table, sim->results.row[id].job);
		struct sw_truth *truth = &sim->truth[id];

		if (regimes_of(table, job) == NULL)
			continue;
		sw_truth_free(truth);
		truth->speed = 0;
		if (sw_truth_of_trace(truth, table, job, e) == -1)
			return -1;
	}
	return 0;
}

static bool
is_out_of_time(struct sw_sim *sim)
{
	struct forecast *f = (struct forecast *)sim;

	return f->cut_short = sw_clock_seconds() > f->deadline;
}

int
sw_whatif_run(struct sw_diff_side *future, const struct sw_question *q, struct sw_error *e)
{
	struct forecast f = {.submitted = sw_alloc(q->changes, sizeof *f.submitted),
	    .dir = q->record->folder,
	    .recorded = q->record->number > 0,
	    .deadline = sw_clock_seconds() + q->seconds};
	struct sw_sim_options options = sw_sim_defaults;
	const char *replaced = sw_commands_in_record(f.dir, &f.arena);

	options.clock = q->record->clock;
	options.stop = is_out_of_time;

	int status =
	    read_changed(&f, q, e) == -1 ? -1 : sw_sim_load(&f.sim, &options, &f.start, NULL, e);

	for (size_t i = 0; status == 0 && i < q->changes; i++)
		status = take_regimes(&f.sim, &f.submitted[i], e);
	if (status == 0 && (status = sw_sim_run(&f.sim, e)) == 0)
		sw_diff_of_results(future, &f.sim.results, f.sim.began,
		    f.cut_short ? f.sim.snapshot.settings.now : INFINITY);
	if (status == 0 && replaced != NULL)
		sw_warn("%s: that round replaced %s, but this answer is for the built-in stages",
		    f.dir, replaced);
	sw_sim_free(&f.sim);
	sw_snapshot_free(&f.start);
	for (size_t i = 0; i < q->changes; i++)
		sw_jobs_free(&f.submitted[i]);
	free(f.submitted);
	sw_arena_free(&f.arena);
	return status;
}

void
sw_whatif_name_horizon(const struct sw_diff_side *a, const struct sw_diff_side *b)
{
	const struct sw_diff_side *first = a->horizon < b->horizon ? a : b;
	char ahead[SW_SHOW_DURATION];
	size_t unstarted = 0, unfinished = 0;

	for (size_t i = 0; i < first->count; i++) {
		unstarted += isnan(first->row[i].start);
		unfinished += isnan(first->row[i].finish);
	}
	if (!isinf(first->horizon))
		sw_warn("looked %s ahead, when %zu of %zu jobs had not finished and %zu had not "
			"started; more --seconds look further",
		    sw_show_duration(ahead, first->horizon - first->now), unfinished, first->count,
		    unstarted);
}
