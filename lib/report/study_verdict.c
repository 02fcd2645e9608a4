/* What a study of one's own trace shows: the best value, or the fewest GPUs that meet a target. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "plan/show.h"
#include "report/study.h"

enum { STUDY, X, RUN, PART, KEYS };
enum meeting { MEETS_NONE, MEETS_SOME, MEETS_ALL };

static const char *const key_names[] = {"study", "x", "run", "part"};
static const char *const meeting_words[] = {"none", "some", "all"};

struct judge {
	struct sw_study study;
	const struct sw_study_point *end; /* of its points */
	struct sw_study_goal goal;
	size_t measure, unfinished, unfit; /* columns */
	bool *chosen;                      /* by point */
	struct sw_writer out;
};

static bool
alike(const struct sw_study_point *a, const struct sw_study_point *b, int key)
{
	return strcmp(a->key[key], b->key[key]) == 0;
}

static bool
is_held_out(const struct sw_study_point *p)
{
	return strcmp(p->key[PART], "rest") == 0;
}

/* The same options on the held-out jobs, or NULL. */
static const struct sw_study_point *
held_out(const struct judge *j, const struct sw_study_point *of)
{
	for (const struct sw_study_point *p = j->study.point; p < j->end; p++)
		if (is_held_out(p) && alike(p, of, X) && alike(p, of, RUN))
			return p;
	return NULL;
}

/* Measures leave out the jobs that never ran, so dropping the widest would look like a gain. */
static bool
drops_jobs(const struct judge *j, const struct sw_study_point *of)
{
	for (const struct sw_study_point *p = j->study.point; p < j->end; p++)
		if (alike(p, of, PART) &&
		    of->measure[j->unfinished].low > p->measure[j->unfinished].high)
			return true;
	return strcmp(of->key[STUDY], "gpus") == 0 && !isnan(j->goal.target) &&
	    of->measure[j->unfit].high > 0;
}

static enum meeting
meets(const struct judge *j, const struct sw_study_point *p)
{
	if (drops_jobs(j, p) || !(p->measure[j->measure].low <= j->goal.target))
		return MEETS_NONE;
	return p->measure[j->measure].high <= j->goal.target ? MEETS_ALL : MEETS_SOME;
}

static bool
is_seconds(const char *column)
{
	return strlen(column) > 2 && strcmp(column + strlen(column) - 2, "_s") == 0;
}

static const char *
show(struct judge *j, double value)
{
	if (!isnan(value) && is_seconds(j->goal.measure))
		return sw_show_duration(sw_arena_alloc(&j->study.arena, SW_SHOW_DURATION), value);
	return isnan(value) ? "nothing" : sw_arena_printf(&j->study.arena, "%.4g", value);
}

/* Such as "12m00s (10m00s to 15m00s)". */
static const char *
show_spread(struct judge *j, const struct sw_study_point *p)
{
	struct sw_study_range s = p->measure[j->measure];

	if (!(s.low < s.high))
		return show(j, s.mean);
	return sw_arena_printf(
	    &j->study.arena, "%s (%s to %s)", show(j, s.mean), show(j, s.low), show(j, s.high));
}

/* Such as "round=60", with the run if there are several. */
static const char *
name_of(struct judge *j, const struct sw_study_point *of)
{
	const char *name = sw_arena_printf(&j->study.arena, "%s=%s", of->key[STUDY], of->key[X]);

	for (const struct sw_study_point *p = j->study.point; p < j->end; p++)
		if (!alike(p, of, RUN) && strcmp(of->key[RUN], of->key[X]) != 0)
			return sw_arena_printf(&j->study.arena, "%s with %s", name, of->key[RUN]);
	return name;
}

static void
choose(struct judge *j, const struct sw_study_point *of)
{
	for (const struct sw_study_point *p = j->study.point; p < j->end; p++)
		j->chosen[p - j->study.point] |= alike(p, of, X) && alike(p, of, RUN);
}

/* A gain counts only if the worst repeat of the one beats the best repeat of the other. */
static bool
clearly_beats(const struct judge *j, const struct sw_study_point *a, const struct sw_study_point *b)
{
	return a->measure[j->measure].high < b->measure[j->measure].low;
}

static bool
beats(const struct judge *j, const struct sw_study_point *a, const struct sw_study_point *b)
{
	return !drops_jobs(j, a) && a->measure[j->measure].mean < b->measure[j->measure].mean;
}

/* The point with the least of the measure among those of this one's part that run all jobs. */
static const struct sw_study_point *
best_beside(const struct judge *j, const struct sw_study_point *best)
{
	for (const struct sw_study_point *p = j->study.point; p < j->end; p++)
		if (alike(p, best, PART) && beats(j, p, best))
			best = p;
	return best;
}

/* The first point that runs all jobs is what the others must improve on. */
static void
say_best(struct judge *j)
{
	const struct sw_study_point *base = j->study.point;

	while (base < j->end && (is_held_out(base) || drops_jobs(j, base)))
		base++;
	if (base == j->end)
		return;

	const struct sw_study_point *best = best_beside(j, base);
	const struct sw_study_point *later = held_out(j, best), *later_base = held_out(j, base);

	choose(j, best);
	sw_writef(&j->out, "%s%s has the least %s: %s", later != NULL ? "On the first part, " : "",
	    name_of(j, best), j->goal.measure, show_spread(j, best));
	if (best != base)
		sw_writef(&j->out, ", against %s for %s", show_spread(j, base), name_of(j, base));
	sw_writef(&j->out, ".\n");
	if (best != base && !clearly_beats(j, best, base))
		sw_writef(
		    &j->out, "The ranges of the repeats overlap, so the gain may be chance.\n");
	if (later == NULL || later_base == NULL)
		return;
	sw_writef(&j->out, "On the rest it has %s", show_spread(j, later));
	if (best == base)
		sw_writef(&j->out, ".\n");
	else
		sw_writef(&j->out, ", against %s: the gain %s.\n", show_spread(j, later_base),
		    !beats(j, later, later_base) ? "does not carry over"
			: clearly_beats(j, later, later_base)
			? "carries over"
			: "does not carry over beyond chance");

	const struct sw_study_point *later_best = best_beside(j, later);

	if (later_best != later_base && clearly_beats(j, later_best, later))
		sw_writef(&j->out, "There %s does better: %s.\n", name_of(j, later_best),
		    show_spread(j, later_best));
}

static double
gpus_of(const struct sw_study_point *p)
{
	return strtod(p->key[X], NULL);
}

/* The smallest cluster from which on every one that was tried meets the target so well, or NULL. */
static const struct sw_study_point *
fewest(const struct judge *j, const struct sw_study_point *like, enum meeting least)
{
	const struct sw_study_point *found = NULL;
	double too_few = 0;

	for (const struct sw_study_point *p = j->study.point; p < j->end; p++)
		if (alike(p, like, RUN) && alike(p, like, PART) && meets(j, p) < least)
			too_few = fmax(too_few, gpus_of(p));
	for (const struct sw_study_point *p = j->study.point; p < j->end; p++)
		if (alike(p, like, RUN) && alike(p, like, PART) && gpus_of(p) > too_few &&
		    (found == NULL || gpus_of(p) < gpus_of(found)))
			found = p;
	return found;
}

static const char *
plural(const struct sw_study_point *size)
{
	return strcmp(size->key[X], "1") == 0 ? "" : "s";
}

/* For the run of this point. */
static void
say_fewest(struct judge *j, const struct sw_study_point *of)
{
	const struct sw_study_point *sure = fewest(j, of, MEETS_ALL);
	const struct sw_study_point *lucky = fewest(j, of, MEETS_SOME);

	sw_writef(&j->out, "%s: ", of->key[RUN]);
	if (sure == NULL) {
		sw_writef(&j->out, "no size that was tried runs all jobs with %s at most %s.\n",
		    j->goal.measure, show(j, j->goal.target));
		return;
	}
	choose(j, sure);

	const struct sw_study_point *later = held_out(j, sure);

	sw_writef(&j->out, "it takes %s GPU%s to keep %s to %s in every repeat%s: %s.\n",
	    sure->key[X], plural(sure), j->goal.measure, show(j, j->goal.target),
	    later != NULL ? " of the first part" : "", show_spread(j, sure));
	if (lucky != sure)
		sw_writef(&j->out, "Some repeats need only %s GPU%s: %s.\n", lucky->key[X],
		    plural(lucky), show_spread(j, lucky));
	if (later != NULL && drops_jobs(j, later))
		sw_writef(&j->out, "That does not carry over: some later jobs do not fit.\n");
	else if (later != NULL)
		sw_writef(&j->out, "On the rest, that size gives %s: that %s.\n",
		    show_spread(j, later),
		    meets(j, later) == MEETS_ALL ? "carries over" : "does not carry over");
}

static bool
is_flat(const struct judge *j)
{
	for (const struct sw_study_point *p = j->study.point; p < j->end; p++) {
		const struct sw_study_point *first =
		    is_held_out(p) ? held_out(j, j->study.point) : j->study.point;

		for (size_t c = KEYS + 1; first != NULL && c < j->study.table.columns; c++)
			if (fabs(p->measure[c].mean - first->measure[c].mean) > 0)
				return false;
	}
	return j->study.points > 1 + (size_t)(held_out(j, j->study.point) != NULL);
}

static void
say_verdict(struct judge *j)
{
	struct sw_index runs = {0};

	if (is_flat(j))
		sw_writef(&j->out, "Every value gives the same result on this trace.\n");
	if (isnan(j->goal.target)) {
		say_best(j);
		return;
	}
	for (const struct sw_study_point *p = j->study.point; p < j->end; p++)
		if (strcmp(p->key[STUDY], "gpus") != 0)
			sw_writef(&j->out, "%s%s meets the target in %s of the repeats: %s.\n",
			    is_held_out(p) ? "On the rest, " : "", name_of(j, p),
			    meeting_words[meets(j, p)], show_spread(j, p));
		else if (!is_held_out(p) && sw_index_find(&runs, p->key[RUN]) == SW_NONE) {
			sw_index_add(&runs, p->key[RUN], 0);
			say_fewest(j, p);
		}
	sw_index_free(&runs);
}

/* Such as p95_wait_low_s or utilization_low. */
static void
put_derived_name(struct sw_writer *w, const char *column, const char *word)
{
	int stem = (int)strlen(column) - (is_seconds(column) ? 2 : 0);

	sw_put_text(w, NULL);
	sw_writef(w, "%.*s_%s%s", stem, column, word, column + stem);
}

static int
write_points(const struct judge *j, struct sw_error *e)
{
	const struct sw_reader *table = &j->study.table;
	bool targeted = !isnan(j->goal.target);
	struct sw_writer w = sw_writer_to_report(NULL);

	for (size_t c = 0; c < KEYS; c++)
		sw_put_text(&w, key_names[c]);
	sw_put_text(&w, "chosen");
	if (targeted) {
		sw_put_text(&w, "meets");
		put_derived_name(&w, j->goal.measure, "target");
	}
	for (size_t c = KEYS + 1; c < table->columns; c++)
		sw_put_text(&w, table->header[c]);
	for (size_t c = KEYS + 1; c < table->columns; c++) {
		put_derived_name(&w, table->header[c], "low");
		put_derived_name(&w, table->header[c], "high");
	}
	sw_put_end(&w);
	for (const struct sw_study_point *p = j->study.point; p < j->end; p++) {
		for (size_t c = 0; c < KEYS; c++)
			sw_put_text(&w, p->key[c]);
		sw_put_text(&w, j->chosen[p - j->study.point] ? "yes" : "no");
		if (targeted) {
			sw_put_text(&w, meeting_words[meets(j, p)]);
			sw_put_number(&w, j->goal.target);
		}
		for (size_t c = KEYS + 1; c < table->columns; c++)
			sw_study_put(&w, p->measure[c].mean);
		for (size_t c = KEYS + 1; c < table->columns; c++) {
			sw_study_put(&w, p->measure[c].low);
			sw_study_put(&w, p->measure[c].high);
		}
		sw_put_end(&w);
	}
	return sw_writer_close(&w, e);
}

static int
find_columns(struct judge *j, struct sw_error *e)
{
	const struct sw_reader *table = &j->study.table;

	for (size_t c = 0; c < KEYS; c++)
		if (j->study.keys != KEYS || sw_reader_column(table, key_names[c]) != c)
			return sw_fail(e,
			    "%s: the first columns must be study, x, run, part and seed",
			    table->lines.name);
	j->unfinished = sw_reader_column(table, "unfinished");
	j->unfit = sw_reader_column(table, "unfit");
	j->measure = sw_reader_column(table, j->goal.measure);
	return j->measure == SW_NONE ? sw_reader_missing(table, j->goal.measure, e) : 0;
}

int
sw_study_judge(const char *path, struct sw_study_goal goal, const char *verdict, struct sw_error *e)
{
	struct judge j = {.goal = goal};
	int status = -1;

	if (sw_study_read(&j.study, path, "unfinished? unfit?", "seed", e) == 0 &&
	    find_columns(&j, e) == 0 && sw_writer_open(&j.out, verdict, e) == 0) {
		j.chosen = sw_arena_alloc(&j.study.arena, j.study.points + 1);
		j.end = j.study.points > 0 ? j.study.point + j.study.points : NULL;
		say_verdict(&j);
		status = sw_writer_close(&j.out, e) == -1 ? -1 : write_points(&j, e);
	}
	sw_study_free(&j.study);
	return status;
}
