#include "predict/priors.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "model/trajectory.h"
#include "predict/progress.h"
#include "table/reader.h"
#include "table/writer.h"

enum { KEY_SIZE = 64 };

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
    {0},
};

/* A kind's key has a fixed length: the model's name enters as its hash. */
static const char *
kind_key(char key[KEY_SIZE], const char *model, int mode, int gpus, int batch)
{
	uint64_t part[] = {
	    sw_name_hash(model), (uint64_t)gpus << 32 | (uint64_t)batch, (uint64_t)mode};
	char *p = key;

	for (size_t i = 0; i < SW_COUNT(part); i++) {
		for (uint64_t n = part[i]; n != 0; n >>= 6)
			*p++ = (char)('0' + (n & 63));
		*p++ = ' ';
	}
	*p = '\0';
	return key;
}

static int
by_finish(const void *pa, const void *pb)
{
	const struct sw_example *a = pa, *b = pb;

	if (a->finish != b->finish)
		return a->finish < b->finish ? -1 : 1;
	return sw_name_order(a->job, b->job);
}

static const struct sw_example *
copy_example(struct sw_arena *arena, const struct sw_example *example)
{
	struct sw_example *copy = sw_arena_copy(arena, example, sizeof *example);

	copy->job = sw_arena_text(arena, example->job);
	copy->user = example->user == NULL ? NULL : sw_arena_text(arena, example->user);
	copy->model = example->model == NULL ? NULL : sw_arena_text(arena, example->model);
	copy->regimes = sw_pairs_copy(arena, example->regimes.pair, example->regimes.count);
	copy->epoch_s = sw_pairs_copy(arena, example->epoch_s.pair, example->epoch_s.count);
	return copy;
}

/* Files the example under one key if it is late enough. *kept is its lasting copy, once made. */
static void
insert_example(struct sw_priors *priors, struct sw_index *index, const char *key,
    const struct sw_example *example, const struct sw_example **kept)
{
	size_t i = sw_index_find(index, key);

	if (i == SW_NONE) {
		i = sw_index_add(index, sw_arena_text(&priors->arena, key), priors->count++);
		priors->peers =
		    sw_grow(priors->peers, &priors->room, priors->count, sizeof *priors->peers);
		priors->peers[i].count = 0;
	}

	struct sw_peers *peers = &priors->peers[i];
	int at = 0, order = 1;

	while (at < peers->count && (order = by_finish(example, peers->example[at])) < 0)
		at++;
	if (order == 0 || at == SW_PRIOR_DEPTH)
		return;
	if (*kept == NULL)
		*kept = copy_example(&priors->arena, example);
	peers->count += peers->count < SW_PRIOR_DEPTH;
	for (int k = peers->count - 1; k > at; k--)
		peers->example[k] = peers->example[k - 1];
	peers->example[at] = *kept;
}

static void
add(struct sw_priors *priors, const struct sw_example *x)
{
	const struct sw_example *kept = NULL;
	char key[KEY_SIZE];

	if (x->user != NULL)
		insert_example(priors, &priors->users, x->user, x, &kept);
	if (x->model != NULL && x->regimes.count > 0)
		insert_example(priors, &priors->kinds,
		    kind_key(key, x->model, x->mode, x->gpus, x->regimes.pair[0].batch), x, &kept);
}

void
sw_priors_learn(struct sw_priors *priors, const struct sw_job *job)
{
	if (job->outcome == SW_FAILED || job->outcome == SW_CANCELLED)
		return;

	struct sw_example example = {.job = job->name,
	    .user = job->user,
	    .model = job->model,
	    .mode = job->mode,
	    .gpus = job->gpus,
	    .finish = isnan(job->finish) ? job->submit : job->finish,
	    .run_s = sw_progress_final_s(job),
	    .regimes = job->log.regimes};

	for (size_t i = 0; i < job->log.timings; i++)
		sw_pairs_add(
		    &example.epoch_s, job->log.timing[i].batch, sw_log_epoch_s(&job->log, i));
	add(priors, &example);
	sw_pairs_free(&example.epoch_s);
}

static const struct sw_peers *
look_up(const struct sw_priors *priors, const struct sw_index *index, const char *key)
{
	size_t i = sw_index_find(index, key);

	return i == SW_NONE ? NULL : &priors->peers[i];
}

const struct sw_peers *
sw_priors_of_kind(const struct sw_priors *priors, const struct sw_job *job)
{
	char key[KEY_SIZE];

	if (job->model == NULL || priors->kinds.count == 0)
		return NULL;
	return look_up(priors, &priors->kinds,
	    kind_key(key, job->model, job->mode, job->gpus, sw_progress_first_batch(job)));
}

const struct sw_peers *
sw_priors_of_user(const struct sw_priors *priors, const char *user)
{
	return user == NULL ? NULL : look_up(priors, &priors->users, user);
}

struct sw_example *
sw_priors_list(const struct sw_priors *priors, size_t *count)
{
	struct sw_example *list = sw_alloc(priors->count * SW_PRIOR_DEPTH, sizeof *list);
	size_t all = 0;

	for (size_t i = 0; i < priors->count; i++)
		for (int k = 0; k < priors->peers[i].count; k++)
			list[all++] = *priors->peers[i].example[k];
	sw_sort(list, all, sizeof *list, by_finish);
	*count = 0;
	for (size_t i = 0; i < all; i++)
		if (i == 0 || by_finish(&list[i], &list[*count - 1]) != 0)
			list[(*count)++] = list[i];
	return list;
}

int
sw_priors_read(struct sw_priors *priors, const char *path, struct sw_error *e)
{
	static const struct sw_table table = {.fields = fields,
	    .required = "job finish run_s gpus",
	    .size = sizeof(struct sw_example)};
	struct sw_arena arena = {0};
	void *records;
	size_t count;
	int status = sw_table_read(&table, path, &records, &count, &arena, e);
	struct sw_example *example = records;

	for (size_t i = 0; i < count; i++) {
		if (status == 0)
			add(priors, &example[i]);
		sw_pairs_free(&example[i].regimes);
		sw_pairs_free(&example[i].epoch_s);
	}
	free(records);
	sw_arena_free(&arena);
	return status;
}

int
sw_priors_write(const struct sw_priors *priors, const char *path, struct sw_error *e)
{
	size_t count;
	struct sw_example *example = sw_priors_list(priors, &count);
	int status = sw_table_write(fields, path, example, count, sizeof *example, e);

	free(example);
	return status;
}

void
sw_priors_free(struct sw_priors *priors)
{
	free(priors->peers);
	sw_index_free(&priors->kinds);
	sw_index_free(&priors->users);
	sw_arena_free(&priors->arena);
	*priors = (struct sw_priors){0};
}
