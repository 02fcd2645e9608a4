#include "round/circuit_breaker.h"

#include <math.h>
#include <stdlib.h>

#include "os/clock.h"
#include "os/files.h"
#include "round/hook.h"
#include "table/reader.h"
#include "table/writer.h"

enum { WINDOW_ROUNDS = 5, BASE_PREEMPTIONS = 10, PREEMPTIONS_PER_GPU = 3 };

static const struct sw_field fields[] = {
    {SW_FIELD("record", SW_REAL, struct sw_incident, record), 1, 1e15},
    {SW_FIELD("time", SW_TIME, struct sw_incident, time), 0, SW_MAX_SECONDS},
    {SW_FIELD("preemptions", SW_INT, struct sw_incident, preemptions), 0, SW_MAX_INT},
    {SW_FIELD("failures", SW_INT, struct sw_incident, failures), 0, SW_MAX_INT},
    {0},
};

struct tally {
	struct sw_incident *strike;
	size_t count;
	double window_s, preemptions, failures;
};

static int
count_recent(
    struct tally *t, const char *path, const struct sw_incident *strike, struct sw_error *e)
{
	static const struct sw_table table = {
	    .fields = fields, .required = "record time", .size = sizeof *strike};
	void *records = NULL;
	size_t old = 0;
	int status =
	    sw_files_exist(path) ? sw_table_read(&table, path, &records, &old, NULL, e) : 0;
	size_t room = old;

	t->strike = sw_grow(records, &room, old + 1, sizeof *strike);
	t->strike[old] = *strike;
	for (size_t i = 0; i <= old; i++)
		if (fabs(strike->time - t->strike[i].time) <= t->window_s) {
			t->preemptions += t->strike[i].preemptions;
			t->failures += t->strike[i].failures;
			t->strike[t->count++] = t->strike[i];
		}
	return status;
}

/* Each step is tried, whatever came of the others. The count then starts afresh. */
static int
trip(struct sw_state *state, const struct tally *t, const char *what, double count, double limit,
    struct sw_error *e)
{
	const struct sw_incident *first = &t->strike[0], *last = &t->strike[t->count - 1];
	char when[SW_WALLCLOCK_TEXT];
	const char *why = sw_arena_printf(&state->arena,
	    "a storm at %s: %.0f %s within %g s, and the limit is %.0f; records %.0f to %.0f are kept",
	    sw_wallclock_show(when, last->time), count, what, t->window_s, limit, first->record,
	    last->record);
	const char *paused = sw_state_path(state, "paused");
	struct sw_error trouble = {""};

	if (sw_state_pause(state, why, &trouble) == 0)
		sw_files_remove(sw_state_path(state, "strikes.tsv"), &trouble);
	sw_record_keep(state, first->record, last->record, &trouble);
	sw_hook_start(state, state->config.alert_hook,
	    sw_files_exist(paused) ? paused : "/dev/null", &trouble);
	return sw_fail(e, "paused by %s; remove %s to go on%s%s", why, paused,
	    trouble.text[0] != '\0' ? "; " : "", trouble.text);
}

int
sw_breaker_check(struct sw_state *state, const struct sw_record *record, int gpus,
    const struct sw_incident *strike, bool happened, struct sw_error *e)
{
	const struct sw_config *config = &state->config;
	const char *path = sw_state_path(state, "strikes.tsv");
	struct tally t = {.window_s = isnan(config->storm_window_s)
		? WINDOW_ROUNDS * record->round_s
		: config->storm_window_s};
	double most = config->storm_preemptions > 0
	    ? config->storm_preemptions
	    : BASE_PREEMPTIONS + (double)PREEMPTIONS_PER_GPU * gpus;

	if (strike->preemptions == 0 && strike->failures == 0)
		return 0;

	int status = count_recent(&t, path, strike, e);

	if (status == 0 && t.preemptions > most)
		status = trip(state, &t, "preemptions", t.preemptions, most, e);
	else if (status == 0 && t.failures > config->storm_failures)
		status = trip(state, &t, "failed starts", t.failures, config->storm_failures, e);
	else if (status == 0 && happened)
		status = sw_table_write(fields, path, t.strike, t.count, sizeof *t.strike, e);
	free(t.strike);
	return status;
}
