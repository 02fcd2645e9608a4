#include "slurm-parse/scontrol.h"

#include <string.h>

#include "slurm-parse/command.h"
#include "slurm-parse/values.h"
#include "table/rows.h"

int
sw_scontrol_query(struct sw_scontrol_records *records, const char *what, double timeout_s,
    struct sw_arena *arena, struct sw_error *e)
{
	const char *const argv[] = {"scontrol", "--all", "--oneliner", "show", what, NULL};
	struct sw_process call = {.argv = argv, .timeout_s = timeout_s};
	int status = sw_slurm_command_run(&call, e);
	char *rest;

	*records = (struct sw_scontrol_records){0};
	for (char *text = call.out.data, *line;
	     status == 0 && (line = strtok_r(text, "\n", &rest)) != NULL; text = NULL) {
		if (strstr(line, "Name=") == NULL) /* as in "No reservations in the system" */
			continue;
		records->line =
		    sw_rows_extend(records->line, records->count, sizeof *records->line, arena);
		records->line[records->count++] = sw_arena_text(arena, line);
	}
	sw_process_free(&call);
	return status;
}

const char *
sw_scontrol_value(const char *line, const char *key, struct sw_arena *arena)
{
	size_t length = strlen(key);

	for (const char *p = line; *p != '\0'; p += strcspn(p, " "), p += strspn(p, " ")) {
		if (strncmp(p, key, length) != 0 || p[length] != '=')
			continue;
		p += length + 1;

		const char *value = sw_arena_printf(arena, "%.*s", (int)strcspn(p, " "), p);

		return sw_slurm_absent(value) ? NULL : value;
	}
	return NULL;
}
