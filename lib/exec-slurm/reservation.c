#include "exec-slurm/reservation.h"

#include <string.h>
#include <time.h>
#include <unistd.h>

#include "os/files.h"
#include "slurm-parse/command.h"

#define NAME_FILE "exec/fence"

int
sw_reservation_create(
    struct sw_state *state, const char *nodes, double span_s, double timeout_s, struct sw_error *e)
{
	struct sw_arena *arena = &state->arena;
	const char *name = sw_arena_printf(
	    arena, SW_RESERVATION_PREFIX "%.0f-%ld", (double)time(NULL), (long)getpid());
	/* A reservation must be somebody's, and root is known to every cluster. */
	const char *const argv[] = {"scontrol", "create", "reservation",
	    sw_arena_printf(arena, "ReservationName=%s", name), "Users=root", "Flags=IGNORE_JOBS",
	    "StartTime=now", sw_arena_printf(arena, "EndTime=now+%.0f", span_s),
	    sw_arena_printf(arena, "Nodes=%s", nodes), NULL};

	if (sw_files_create(sw_state_path(state, NAME_FILE), 0644, name, strlen(name), e) == -1)
		return -1;
	return sw_slurm_output(argv, timeout_s, arena, e) != NULL ? 0 : -1;
}

int
sw_reservation_delete(struct sw_state *state, double timeout_s, struct sw_error *e)
{
	const char *path = sw_state_path(state, NAME_FILE),
		   *name = sw_files_line(path, &state->arena);

	if (sw_text_after(name, SW_RESERVATION_PREFIX) != NULL) {
		const char *const argv[] = {"scontrol", "delete",
		    sw_arena_printf(&state->arena, "ReservationName=%s", name), NULL};

		/* Slurm calls a reservation invalid if it has ended or was never made. */
		if (sw_slurm_output(argv, timeout_s, &state->arena, e) == NULL &&
		    strstr(e->text, "reservation is invalid") == NULL)
			return sw_fail_in(e, "%s", name);
	}
	return sw_files_remove(path, e);
}
