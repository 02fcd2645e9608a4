#include "slurm-parse/scontrol.h"

#include <string.h>

#include "slurm-parse/command.h"
#include "slurm-parse/values.h"

/* What follows the first "Key=" of the line, or NULL. */
static const char *
value_of(const char *line, const char *key, struct sw_arena *arena)
{
	for (const char *word, *value; (word = sw_list_take(&line, " ", arena)) != NULL;)
		if ((value = sw_text_after(word, key)) != NULL)
			return sw_slurm_absent(value) ? NULL : value;
	return NULL;
}

struct sw_slurm_reservation *
sw_scontrol_reservations(double timeout_s, struct sw_arena *arena, struct sw_error *e)
{
	const char *output = sw_slurm_output(
	    SW_ARGV("scontrol", "--all", "--oneliner", "show", "reservation"), timeout_s, arena, e);
	struct sw_slurm_reservation *all = NULL;
	size_t count = 0;

	if (output == NULL)
		return NULL;
	for (const char *line; (line = sw_list_take(&output, "\n", arena)) != NULL;) {
		struct sw_slurm_reservation r = {value_of(line, "ReservationName=", arena),
		    value_of(line, "Nodes=", arena), .partial = strstr(line, "CoreIDs=") != NULL};

		if (r.name == NULL) /* as in "No reservations in the system" */
			continue;
		if (sw_slurm_time(value_of(line, "StartTime=", arena), &r.start, e) == -1 ||
		    sw_slurm_time(value_of(line, "EndTime=", arena), &r.end, e) == -1) {
			sw_error_prefix(e, "scontrol: reservation %s", r.name);
			return NULL;
		}
		*SW_APPEND(all, count, arena) = r;
	}
	SW_APPEND(all, count, arena)->name = NULL;
	return all;
}
