#include "round/alert.h"

#include <string.h>

#include "os/clock.h"
#include "os/files.h"

int
sw_alert(struct sw_state *state, const char *subject, const char *line, struct sw_error *e)
{
	if (state->config.alert_hook == NULL)
		return 0;

	const char *name = sw_arena_printf(&state->arena, "alerted-%s", subject);
	const char *path = sw_state_path(state, name), *last = sw_files_line(path, &state->arena);

	if (line != NULL && last != NULL && strcmp(line, last) == 0)
		return 0;
	if (sw_files_remove(path, e) == -1)
		return -1;
	if (line == NULL)
		return 0;

	/* On a full disk the hook is called even so, with nothing to read. */
	bool saved = sw_state_flag(state, name, line, e) == 0;

	return sw_hook_start(state, state->config.alert_hook, saved ? path : "/dev/null", e);
}

int
sw_alert_if_stale(
    struct sw_state *state, const struct sw_record *latest, double now, struct sw_error *e)
{
	char when[SW_WALLCLOCK_TEXT];

	if (latest->folder == NULL || !sw_record_stale(latest, now))
		return 0;
	return sw_alert(state, "stale",
	    sw_arena_printf(&state->arena, "stale: rounds stopped after the one at %s",
		sw_wallclock_show(when, latest->time)),
	    e);
}
