/* nvidia-smi answers in lines of cells, with ", " between them. Any cell may be "[some reason]". */
#include <string.h>

#include "base/number.h"
#include "exec-local/smi.h"
#include "model/cluster.h"

#define GPUS "--query-gpu=uuid,index,pstate,temperature.gpu,memory.total,utilization.gpu,name"
#define PROCESSES "--query-compute-apps=gpu_uuid,pid,used_memory,process_name"

/* Reads the cell at *line as a number, whatever unit follows, and steps past it. NAN is unknown. */
static double
take_number(const char **line)
{
	double number;
	bool known = sw_number_scan(*line, &number) != NULL && number >= 0 && number < SW_MAX_INT;

	*line += strcspn(*line, ",");
	*line += strspn(*line, ", ");
	return known ? number : NAN;
}

/* Returns false for a line that is no row. The last cell may have commas in it. */
static bool
add_row(struct sw_smi *smi, int kind, const char *line)
{
	size_t length = strcspn(line, ", [");

	if (length == 0 || line[length] != ',')
		return false;

	const char *uuid = sw_arena_printf(smi->arena, "%.*s", (int)length, line);

	line += length + 1 + strspn(line + length + 1, " ");

	double number = take_number(&line);

	if (kind == SW_SMI_PROCESS) {
		double mib = take_number(&line);

		sw_smi_add(smi, kind, uuid, (int)fmax(0, number), line)->mem_gib = mib / 1024;
		return true;
	}
	if (!(number < SW_MAX_NODE_GPUS))
		return false;

	struct sw_smi_row *row = sw_smi_add(smi, kind, uuid, (int)number,
	    strstr(line, "requires reset") != NULL ? "it requires a reset"
		: strstr(line, "is lost") != NULL  ? "it is lost"
						   : NULL);

	/* The state and the temperature are asked for because a fault shows in them. */
	take_number(&line);
	take_number(&line);
	row->mem_gib = take_number(&line) / 1024;
	row->util = take_number(&line);
	row->model = *line != '\0' && *line != '[' ? line : NULL;
	return true;
}

/* Sets *complaint to the first line that is no row. */
static int
query(struct sw_smi *smi, int kind, const char **complaint, struct sw_error *e)
{
	char *line, *rest;
	int status = sw_smi_run(smi,
	    kind == SW_SMI_GPU ? GPUS " --format=csv,noheader" : PROCESSES " --format=csv,noheader",
	    &line, e);

	*complaint = NULL;
	for (; (line = strtok_r(line, "\r\n", &rest)) != NULL; line = NULL)
		if (!add_row(smi, kind, line) && *complaint == NULL &&
		    strcmp(line, "No running processes found") != 0)
			*complaint = line;
	if (status == 0 && *complaint != NULL)
		return sw_fail(e, "%s: cannot understand '%.200s'", smi->program, *complaint);
	return status;
}

/* When a GPU is lost, both queries complain of it beside the rows of the others, and may fail. */
int
sw_nvidia_smi_read(struct sw_smi *smi, struct sw_error *e)
{
	const char *lost, *again;

	if (query(smi, SW_SMI_GPU, &lost, e) == -1 && (lost == NULL || smi->count == 0))
		return -1;
	if (query(smi, SW_SMI_PROCESS, &again, e) == -1 && (lost == NULL || again == NULL))
		return -1;
	if (lost != NULL)
		sw_smi_add(smi, SW_SMI_COMPLAINT, NULL, 0, lost);
	return 0;
}
