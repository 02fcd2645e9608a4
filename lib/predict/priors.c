#include "predict/priors.h"

#include <math.h>
#include <stdlib.h>

#include "model/trajectory.h"
#include "predict/measured.h"
#include "predict/progress.h"
#include "table/rows.h"
#include "table/writer.h"

#define TAKEN_BACK_S 60 /* a job that is cancelled sooner says nothing of its length */
#define EXAMPLE(name, type, member) SW_FIELD(name, type, struct sw_example, member)

static const struct sw_field fields[] = {
    {EXAMPLE("job", SW_NAME, job)},
    {EXAMPLE("finish", SW_TIME, finish), 0, SW_MAX_SECONDS},
    {EXAMPLE("run_s", SW_SECONDS, run_s), 0, 1e40},
    {EXAMPLE("gpus", SW_INT, gpus), 0, SW_MAX_INT},
    {EXAMPLE("user", SW_NAME, user)},
    {EXAMPLE("model", SW_NAME, model)},
    {EXAMPLE("mode", SW_WORD, mode), .words = sw_mode_words},
    {EXAMPLE("observed", SW_PAIRS, regimes), 1e-6, SW_MAX_INT},
    {EXAMPLE("epoch_s", SW_PAIRS, epoch_s), SW_MIN_EPOCH_S, SW_MAX_SECONDS},
    {EXAMPLE("submit", SW_TIME, submit), 0, SW_MAX_SECONDS},
    {EXAMPLE("limit_s", SW_SECONDS, limit_s), 1e-3, SW_MAX_SECONDS},
    {EXAMPLE("account", SW_NAME, account)},
    {EXAMPLE("name", SW_TEXT, label)},
    {EXAMPLE("measured", SW_NAME, measured)},
    {0},
};

static uint64_t
kind_key(const char *model, int mode, int gpus, int batch)
{
	return sw_key_mix(sw_key_mix(sw_name_hash(model), (uint64_t)mode),
	    (uint64_t)gpus << 32 | (uint64_t)batch);
}

static int
by_finish(const void *pa, const void *pb)
{
	const struct sw_example *a = pa, *b = pb;

	return a->finish != b->finish ? SW_ORDER(a->finish, b->finish)
				      : sw_name_order(a->job, b->job);
}

static const struct sw_example *
copy_example(struct sw_arena *arena, const struct sw_example *example)
{
	struct sw_example *copy = sw_arena_copy(arena, example, sizeof *example);

	copy->job = sw_arena_text(arena, example->job);
	copy->user = sw_arena_text(arena, example->user);
	copy->account = sw_arena_text(arena, example->account);
	copy->model = sw_arena_text(arena, example->model);
	copy->label = sw_arena_text(arena, example->label);
	copy->measured = sw_arena_text(arena, example->measured);
	copy->regimes = sw_pairs_copy(arena, example->regimes.pair, example->regimes.count);
	copy->epoch_s = sw_pairs_copy(arena, example->epoch_s.pair, example->epoch_s.count);
	return copy;
}

/* Sums anew, so that the result does not depend on the order of learning. */
static void
sum_runs(struct sw_peers *peers)
{
	peers->runs = 0;
	for (int i = 0; i < peers->count; i++) {
		const struct sw_example *x = peers->example[i];

		peers->runs += isnan(x->limit_s) ? x->run_s : x->run_s / x->limit_s;
	}
}

/* An example that is being filed, and its lasting copy once one is made. */
struct filing {
	struct sw_priors *priors;
	const struct sw_example *example, *kept;
	const struct sw_example *dropped; /* what the last insertion pushed out, or NULL */
};

/* Files the example under a key, if it is new and among the latest `depth`. Returns whether. */
static bool
insert(struct filing *f, struct sw_peer_table *table, uint64_t key, int depth)
{
	if (key == 0)
		return false;

	struct sw_arena *arena = &f->priors->arena;
	size_t i = sw_index_add_key(&table->index, key, table->count);

	if (i == table->count)
		*SW_APPEND(table->peers, table->count, arena) = (struct sw_peers){
		    sw_arena_alloc(arena, (size_t)depth * sizeof(struct sw_example *))};

	struct sw_peers *peers = &table->peers[i];
	int at = 0, order = 1;

	while (at < peers->count && (order = by_finish(f->example, peers->example[at])) < 0)
		at++;
	if (order == 0 || at == depth)
		return false;
	if (f->kept == NULL)
		f->kept = copy_example(arena, f->example);
	f->dropped = peers->count == depth ? peers->example[--peers->count] : NULL;
	for (int k = peers->count++; k > at; k--)
		peers->example[k] = peers->example[k - 1];
	peers->example[at] = f->kept;
	sum_runs(peers);
	return true;
}

static struct sw_peers *
look_up(const struct sw_peer_table *table, uint64_t key)
{
	size_t i = key == 0 ? SW_NONE : sw_index_find_key(&table->index, key);

	return i == SW_NONE || table->peers[i].count == 0 ? NULL : &table->peers[i];
}

/* The example was its owner's oldest, so it is the last wherever it still is. */
static void
forget_habits(struct sw_priors *priors, const struct sw_example *x)
{
	for (int level = SW_SAME_USER; level < SW_LIKE_LEVELS; level++) {
		struct sw_peers *peers = look_up(&priors->habits, x->likeness.key[level]);

		if (peers != NULL && peers->example[peers->count - 1] == x) {
			peers->count--;
			sum_runs(peers);
		}
	}
}

static struct sw_likeness
likeness_of(const struct sw_example *x)
{
	if (isnan(x->submit) && isnan(x->limit_s))
		return sw_likeness_without_limit(x->user, x->gpus);
	return sw_likeness_of(&(struct sw_job){.submit = x->submit,
	    .gpus = x->gpus,
	    .limit_s = x->limit_s,
	    .model = x->model,
	    .user = x->user,
	    .account = x->account,
	    .label = x->label});
}

static void
add(struct sw_priors *priors, struct sw_example *x)
{
	struct filing f = {.priors = priors, .example = x};

	x->likeness = likeness_of(x);
	if (x->model != NULL && x->regimes.count > 0)
		insert(&f, &priors->kinds,
		    kind_key(x->model, x->mode, x->gpus, x->regimes.pair[0].batch), SW_PRIOR_DEPTH);
	insert(&f, &priors->widths, x->likeness.key[SW_SAME_WIDTH], SW_PRIOR_DEPTH);
	if (!insert(&f, &priors->owners, x->likeness.owner, SW_OWNER_DEPTH))
		return;
	if (f.dropped != NULL)
		forget_habits(priors, f.dropped);
	for (int level = SW_SAME_USER; level < SW_LIKE_LEVELS; level++)
		insert(&f, &priors->habits, x->likeness.key[level], SW_PRIOR_DEPTH);
}

void
sw_priors_learn(struct sw_priors *priors, const struct sw_job *job)
{
	bool well = job->outcome != SW_FAILED && job->outcome != SW_CANCELLED;
	struct sw_example example = {.job = job->name,
	    .user = job->user,
	    .account = job->account,
	    .model = job->model,
	    .label = job->label,
	    .mode = job->mode,
	    .gpus = job->gpus,
	    .submit = job->submit,
	    .limit_s = job->limit_s,
	    .finish = isnan(job->finish) ? job->submit : job->finish,
	    .run_s = sw_progress_final_s(job)};

	if ((!well && example.run_s == 0) ||
	    (job->outcome == SW_CANCELLED && example.run_s < TAKEN_BACK_S))
		return;
	if (well)
		example.regimes = job->log->regimes;
	for (size_t i = 0; well && i < job->log->timings; i++)
		sw_pairs_add(
		    &example.epoch_s, job->log->timing[i].batch, sw_log_epoch_s(job->log, i));

	struct sw_arena arena = {0};

	example.measured = sw_measured_text(job->log, &arena);
	add(priors, &example);
	sw_arena_free(&arena);
	sw_pairs_free(&example.epoch_s);
}

const struct sw_peers *
sw_priors_of_kind(const struct sw_priors *priors, const struct sw_job *job)
{
	if (job->model == NULL || priors->kinds.count == 0)
		return NULL;
	return look_up(&priors->kinds,
	    kind_key(job->model, job->mode, job->gpus, sw_progress_first_batch(job)));
}

const struct sw_peers *
sw_priors_like(
    const struct sw_priors *priors, const struct sw_likeness *likeness, enum sw_like_level level)
{
	return look_up(
	    level == SW_SAME_WIDTH ? &priors->widths : &priors->habits, likeness->key[level]);
}

/* Returns a new array of the tables' examples, each once and the oldest first. */
static struct sw_example *
list_examples(const struct sw_peer_table *const table[], size_t tables, size_t *count)
{
	size_t all = 0, room = 0;
	struct sw_example *list = NULL;

	for (size_t t = 0; t < tables; t++)
		for (size_t i = 0; i < table[t]->count; i++)
			for (int k = 0; k < table[t]->peers[i].count; k++)
				*SW_PUSH(list, all, room) = *table[t]->peers[i].example[k];
	sw_sort(list, all, sizeof *list, by_finish);
	*count = 0;
	for (size_t i = 0; i < all; i++)
		if (i == 0 || by_finish(&list[i], &list[*count - 1]) != 0)
			list[(*count)++] = list[i];
	return list;
}

struct sw_example *
sw_priors_list(const struct sw_priors *priors, size_t *count)
{
	const struct sw_peer_table *kinds = &priors->kinds;

	return list_examples(&kinds, 1, count);
}

static int
check_example(void *record, size_t line, struct sw_error *e)
{
	struct sw_models scratch = {0};
	int status = sw_models_parse(&scratch, NULL, ((struct sw_example *)record)->measured, e);

	(void)line;
	sw_models_free(&scratch);
	return status;
}

int
sw_priors_read(struct sw_priors *priors, const char *path, struct sw_error *e)
{
	static const struct sw_example empty = {.submit = NAN, .limit_s = NAN};
	static const struct sw_table table = {.fields = fields,
	    .defaults = &empty,
	    .check = check_example,
	    .required = "job finish run_s gpus",
	    .size = sizeof(struct sw_example)};
	struct sw_arena arena = {0};
	size_t count;
	struct sw_example *example = sw_rows_read(&table, path, &count, &arena, e);
	int status = example != NULL ? 0 : -1;

	for (size_t i = 0; status == 0 && i < count; i++)
		add(priors, &example[i]);
	sw_arena_free(&arena);
	return status;
}

int
sw_priors_write(const struct sw_priors *priors, const char *path, struct sw_error *e)
{
	const struct sw_peer_table *tables[] = {&priors->kinds, &priors->widths, &priors->owners};
	size_t count;
	struct sw_example *example = list_examples(tables, SW_COUNT(tables), &count);
	int status = sw_table_write(fields, path, example, count, sizeof *example, e);

	free(example);
	return status;
}

void
sw_priors_free(struct sw_priors *priors)
{
	sw_index_free(&priors->kinds.index);
	sw_index_free(&priors->widths.index);
	sw_index_free(&priors->owners.index);
	sw_index_free(&priors->habits.index);
	sw_arena_free(&priors->arena);
	*priors = (struct sw_priors){0};
}
