#include "slurm-parse/sprio.h"

#include <math.h>
#include <string.h>

enum { ID, PRIORITY, SITE }; /* the other terms follow */

static const char *const names[] = {
    "%i/JOBID", "%Y/PRIORITY", "%S/SITE", "%A", "%B", "%F", "%J", "%N", "%P", "%Q", "%T", NULL};

/* A term is a number other than 0, or a list of TRES. Saved output may also have names. */
static bool
has_terms(const struct sw_listing *l)
{
	for (size_t c = 0; c < l->columns; c++) {
		const char *cell = l->cell[c] + strspn(l->cell[c], " ");
		bool number = cell[strspn(cell, "-.0123456789")] == '\0';

		if (c != l->place[ID] && c != l->place[PRIORITY] &&
		    (number ? cell[strspn(cell, "-.0")] != '\0' : strchr(cell, '=') != NULL))
			return true;
	}
	return false;
}

/* A job has a row for each of its partitions, and the first counts. */
static int
add_job(void *context, const struct sw_listing *l, struct sw_error *e)
{
	struct sw_sprio *s = context;
	struct sw_sprio_job job = {0, NAN};
	size_t i = s->index.count;

	if (sw_listing_number(l, SITE, INT32_MIN, INT32_MAX, &job.site, e) == -1 ||
	    sw_listing_number(l, PRIORITY, 0, UINT32_MAX, &job.fixed_priority, e) == -1)
		return -1;
	if (has_terms(l))
		job.fixed_priority = NAN;
	if (sw_index_add(&s->index, sw_arena_text(&s->arena, sw_listing_cell(l, ID)), i) == i)
		*SW_APPEND(s->job, i, &s->arena) = job;
	return 0;
}

int
sw_sprio_read(struct sw_sprio *sprio, const char *path, struct sw_error *e)
{
	struct sw_listing l;
	int status = sw_listing_open(&l, path, names, "JOBID PRIORITY SITE AGE FAIRSHARE JOBSIZE",
	    "sprio -o '%i|%r|%Y|%S|%A|%B|%F|%J|%P|%Q|%N|%T'", e);

	sw_sprio_free(sprio);
	return sw_listing_each(&l, status, add_job, sprio, e);
}

int
sw_sprio_query(struct sw_sprio *sprio, double timeout_s, struct sw_error *e)
{
	static const char *const argv[] = {"sprio", "--local", NULL};
	struct sw_listing l;

	sw_sprio_free(sprio);
	return sw_listing_each(
	    &l, sw_listing_query(&l, argv, names, timeout_s, e), add_job, sprio, e);
}

const struct sw_sprio_job *
sw_sprio_find(const struct sw_sprio *sprio, const char *id)
{
	size_t i = sw_index_find(&sprio->index, id);

	return i == SW_NONE ? NULL : &sprio->job[i];
}

void
sw_sprio_free(struct sw_sprio *sprio)
{
	sw_index_free(&sprio->index);
	sw_arena_free(&sprio->arena);
	*sprio = (struct sw_sprio){0};
}
