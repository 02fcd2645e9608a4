#include "exec-local/nvidia_smi.h"

#include <stdlib.h>
#include <string.h>

#include "base/names.h"
#include "base/number.h"
#include "model/cluster.h"
#include "os/process.h"

#define TIMEOUT_S 30

/* A line of the answer: a GPU's UUID and one more value, with ", " between them. */
struct line {
	const char *uuid, *value;
};

struct answer {
	struct line *line;
	size_t count, room;
};

static int
split(struct answer *answer, const char *program, char *text, struct sw_error *e)
{
	char *rest;

	for (char *p = strtok_r(text, "\r\n", &rest); p != NULL;
	     p = strtok_r(NULL, "\r\n", &rest)) {
		char *comma = strchr(p, ',');

		if (strcmp(p, "No running processes found") == 0)
			continue;
		if (comma == NULL || strchr(comma + 1, ',') != NULL)
			return sw_fail(e, "%s: cannot understand '%.80s'", program, p);
		*comma++ = '\0';
		answer->line =
		    sw_grow(answer->line, &answer->room, answer->count + 1, sizeof *answer->line);
		answer->line[answer->count++] = (struct line){p, comma + strspn(comma, " ")};
	}
	return 0;
}

static int
ask(struct answer *answer, const char *program, const char *query, struct sw_arena *arena,
    struct sw_error *e)
{
	const char *const argv[] = {program, query, "--format=csv,noheader", NULL};
	struct sw_process p = {.argv = argv, .timeout_s = TIMEOUT_S};
	int status = sw_process_run(&p, e);

	if (status == 0)
		status = split(answer, program, sw_arena_text(arena, p.out.data), e);
	sw_process_free(&p);
	return status;
}

/* Fills an index from each GPU's UUID to its number. */
static int
list_gpus(struct sw_index *gpus, const char *program, struct sw_arena *arena, struct sw_error *e)
{
	struct answer answer = {0};
	int status = ask(&answer, program, "--query-gpu=uuid,index", arena, e);
	double index;

	for (size_t i = 0; status == 0 && i < answer.count; i++)
		if (sw_number_parse(answer.line[i].value, &index) && index >= 0 &&
		    index < SW_MAX_NODE_GPUS)
			sw_index_add(gpus, answer.line[i].uuid, (size_t)index);
		else
			status = sw_fail(
			    e, "%s: '%.80s' is not a GPU's index", program, answer.line[i].value);
	if (status == 0 && gpus->count != answer.count)
		status = sw_fail(e, "%s: two GPUs have one UUID", program);
	free(answer.line);
	return status;
}

int
sw_smi_find(const char **program, int *gpus, struct sw_arena *arena, struct sw_error *e)
{
	struct sw_index index = {0};

	if ((*program = sw_process_find("nvidia-smi", arena)) == NULL || **program != '/')
		return sw_fail(e, "nvidia-smi is not on PATH");

	int status = list_gpus(&index, *program, arena, e);

	*gpus = (int)index.count;
	sw_index_free(&index);
	return status == 0 && *gpus == 0 ? sw_fail(e, "%s lists none", *program) : status;
}

int
sw_smi_obstacles(const char *program, const char **obstacle, int gpus, struct sw_arena *arena,
    struct sw_error *e)
{
	struct sw_index index = {0};
	struct answer apps = {0};
	int status = list_gpus(&index, program, arena, e);

	if (status == 0)
		status = ask(&apps, program, "--query-compute-apps=gpu_uuid,pid", arena, e);
	for (size_t i = index.count; status == 0 && i < (size_t)gpus; i++)
		obstacle[i] = "nvidia-smi does not list it";
	for (size_t i = 0; status == 0 && i < apps.count; i++) {
		size_t gpu = sw_index_find(&index, apps.line[i].uuid);

		if (gpu == SW_NONE)
			status = sw_fail(e, "%s: a process uses '%.80s', which is not in its list",
			    program, apps.line[i].uuid);
		else if (gpu < (size_t)gpus)
			obstacle[gpu] = sw_arena_printf(
			    arena, "a stranger's process, %.20s, uses it", apps.line[i].value);
	}
	free(apps.line);
	sw_index_free(&index);
	return status;
}
