#include "sim/recorded.h"

#include "base/number.h"

#define COLUMN(name, type)                                                                         \
	{                                                                                          \
		SW_FIELD(#name, type, struct sw_recorded, name), 0, SW_MAX_SECONDS                 \
	}

const struct sw_field sw_recorded_fields[] = {COLUMN(unseen_s, SW_SECONDS),
    COLUMN(launch_s, SW_PAIRS), COLUMN(stop_s, SW_PAIRS), COLUMN(measured_restart_s, SW_PAIRS),
    COLUMN(round_s, SW_SECONDS), COLUMN(rounds, SW_PAIRS), {0}};

int
sw_recorded_read(struct sw_recorded *recorded, const struct sw_jobs *trace,
    const struct sw_job *job, struct sw_error *e)
{
	for (const struct sw_field *f = sw_recorded_fields; f->name != NULL; f++) {
		const char *cell = sw_jobs_cell(trace, job, f->name);

		if (cell != NULL && cell[0] != '\0' &&
		    sw_field_parse(f, cell, recorded, NULL, e) == -1)
			return sw_fail_in(e, "%s:%zu: %s", trace->file, job->line, f->name);
	}
	return 0;
}

double
sw_recorded_delay_s(const struct sw_pairs *delays, int run)
{
	const struct sw_pair *delay = sw_pairs_find(delays, run);

	return delay != NULL ? delay->value : 0;
}

double
sw_recorded_restart_s(const struct sw_recorded *recorded, int round)
{
	const struct sw_pairs *values = &recorded->measured_restart_s;
	size_t i = 0;

	while (i + 1 < values->count && values->pair[i + 1].batch <= round)
		i++;
	return values->pair[i].value;
}

static int
by_time(const void *pa, const void *pb)
{
	const struct sw_pair *a = pa, *b = pb;

	return a->value != b->value ? SW_ORDER(a->value, b->value) : SW_ORDER(a->batch, b->batch);
}

void
sw_recorded_sort_rounds(struct sw_pairs *rounds)
{
	sw_sort(rounds->pair, rounds->count, sizeof *rounds->pair, by_time);
}

void
sw_recorded_free(struct sw_recorded *recorded)
{
	sw_pairs_free(&recorded->launch_s);
	sw_pairs_free(&recorded->stop_s);
	sw_pairs_free(&recorded->measured_restart_s);
	sw_pairs_free(&recorded->rounds);
}
