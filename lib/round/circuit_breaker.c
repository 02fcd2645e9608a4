#include "round/round.h"

#include <inttypes.h>
#include <math.h>

#include "os/clock.h"
#include "os/files.h"
#include "round/alert.h"
#include "round/backup.h"
#include "table/writer.h"

#define FILE_NAME "incidents.tsv"

enum { WINDOW_ROUNDS = 5, BASE_PREEMPTIONS = 10, PREEMPTIONS_PER_GPU = 3 };

static const struct sw_field fields[] = {
    {SW_FIELD("record", SW_INT64, struct sw_incident, record), 1, 1e15},
    {SW_FIELD("time", SW_TIME, struct sw_incident, time), 0, SW_MAX_SECONDS},
    {SW_FIELD("preemptions", SW_INT, struct sw_incident, preemptions), 0, SW_MAX_INT},
    {SW_FIELD("failures", SW_INT, struct sw_incident, failures), 0, SW_MAX_INT},
    {0},
};

/* Pauses the planner and clears the count. Each step is tried even if an earlier one fails. */
static int
trip(struct sw_state *state, const struct sw_incident *first, const struct sw_incident *last,
    const char *excess, struct sw_error *e)
{
	char when[SW_WALLCLOCK_TEXT];
	const char *why = sw_arena_printf(&state->arena,
	    "a storm at %s: %s; records %" PRId64 " to %" PRId64 " are kept",
	    sw_wallclock_show(when, last->time), excess, first->record, last->record);
	const char *paused = sw_state_path(state, "paused");
	struct sw_error step_error = {""};

	if (sw_state_pause(state, why, &step_error) == 0)
		sw_files_remove(sw_state_path(state, FILE_NAME), &step_error);
	sw_record_keep(state, first->record, last->record, &step_error);
	sw_alert(state, "storm", why, &step_error);
	return sw_fail(e, "paused by %s; remove %s to go on%s%s", why, paused,
	    step_error.text[0] != '\0' ? "; " : "", step_error.text);
}

int
sw_breaker_check(struct sw_state *state, const struct sw_record *record, int gpus,
    const struct sw_incident *incident, bool happened, struct sw_error *e)
{
	static const struct sw_table table = {
	    .fields = fields, .required = "record time", .size = sizeof *incident, .strict = true};
	const struct sw_config *config = &state->config;
	const char *path = sw_state_path(state, FILE_NAME);
	double window_s = isnan(config->storm_window_s) ? WINDOW_ROUNDS * record->round_s
							: config->storm_window_s;
	double most = config->storm_preemptions > 0
	    ? config->storm_preemptions
	    : BASE_PREEMPTIONS + (double)PREEMPTIONS_PER_GPU * gpus;
	double preemptions = 0, failures = 0;
	struct sw_incident *row;
	size_t count, recent = 0;

	if (incident->preemptions == 0 && incident->failures == 0)
		return 0;
	if ((row = sw_backup_read(state, FILE_NAME, &table, &count, e)) == NULL)
		return -1;
	*SW_APPEND(row, count, &state->arena) = *incident;
	for (size_t i = 0; i < count; i++)
		if (fabs(incident->time - row[i].time) <= window_s) {
			preemptions += row[i].preemptions;
			failures += row[i].failures;
			row[recent++] = row[i];
		}
	if (preemptions <= most && failures <= config->storm_failures)
		return happened ? sw_table_write(fields, path, row, recent, sizeof *row, e) : 0;

	bool preempted = preemptions > most;
	const char *excess =
	    sw_arena_printf(&state->arena, "%.0f %s within %g s, and the limit is %.0f",
		preempted ? preemptions : failures, preempted ? "preemptions" : "failed starts",
		window_s, preempted ? most : config->storm_failures);

	return trip(state, row, incident, excess, e);
}
