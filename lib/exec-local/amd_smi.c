/*
 * amd-smi answers in JSON, whose nesting differs between releases. So only the order of its keys is
 * used: "gpu" begins a GPU, and a process's "name" comes before its "pid".
 */
#include <string.h>

#include "base/number.h"
#include "exec-local/smi.h"
#include "model/cluster.h"

/* Ends the string that begins at *at, in place, and moves past it. Escapes stay as they are. */
static char *
take_string(char **at)
{
	char *start = *at + 1, *end = start;

	while (*end != '\0' && *end != '"')
		end += end[0] == '\\' && end[1] != '\0' ? 2 : 1;
	*at = *end != '\0' ? end + 1 : end;
	*end = '\0';
	return start;
}

struct member {
	const char *key, *text; /* the text is NULL unless the value is a string */
	double number;          /* or NAN */
};

/* Returns false at the end. A measure, as in {"value": 9, "unit": "MB"}, is one number, of GiB. */
static bool
next_member(char **at, struct member *m)
{
	static const char value[] = "\"value\"", blank[] = ": \t\r\n";

	while ((*at = strchr(*at, '"')) != NULL) {
		*m = (struct member){take_string(at), NULL, NAN};
		if (*(*at += strspn(*at, blank + 1)) != ':')
			continue;
		*at += strspn(*at, blank);

		const char *inner = **at == '{' ? *at + 1 + strspn(*at + 1, blank) : "";
		bool measure = strncmp(inner, value, strlen(value)) == 0;
		const char *start = measure ? inner + strlen(value) : *at;

		if (sw_number_scan(start + strspn(start, blank), &m->number) == NULL ||
		    m->number < 0)
			m->number = NAN;
		if (**at == '"')
			m->text = take_string(at);

		const char *bytes = measure ? strpbrk(start, "B}") : NULL;

		if (bytes != NULL && *bytes == 'B')
			m->number /= bytes[-1] == 'G' ? 1
			    : bytes[-1] == 'M'        ? 1 << 10
			    : bytes[-1] == 'K'        ? 1 << 20
						      : 1 << 30;
		else if (strstr(m->key, "vram") != NULL)
			m->number = NAN;
		return true;
	}
	return false;
}

static bool
is(const struct member *m, const char *key)
{
	return strcmp(m->key, key) == 0;
}

/* The row of the GPU of this index, or SW_NONE. */
static size_t
find_gpu(const struct sw_smi *smi, double index)
{
	for (size_t i = 0; i < smi->count; i++)
		if (smi->row[i].kind == SW_SMI_GPU && smi->row[i].number == index)
			return i;
	return SW_NONE;
}

/* A card that has no UUID is known by its address on the bus. */
static int
read_gpus(struct sw_smi *smi, struct sw_error *e)
{
	struct member m;
	char *at;

	if (sw_smi_run(smi, "list --json", &at, e) == -1)
		return -1;
	while (next_member(&at, &m))
		if (is(&m, "gpu") && m.number < SW_MAX_NODE_GPUS)
			sw_smi_add(smi, SW_SMI_GPU, sw_arena_printf(smi->arena, "%.0f", m.number),
			    (int)m.number, NULL);
		else if (smi->count > 0 && m.text != NULL && m.text[0] != '\0' &&
		    m.text[strspn(m.text, "0123456789abcdefABCDEF:.-")] == '\0' &&
		    (is(&m, "bdf") || is(&m, "uuid")))
			smi->row[smi->count - 1].uuid = m.text;
	return 0;
}

/* What the program cannot tell stays unknown. */
static void
read_details(struct sw_smi *smi, const char *arguments)
{
	size_t gpu = SW_NONE;
	struct sw_error ignored;
	struct member m;
	char *at;

	sw_smi_run(smi, arguments, &at, &ignored);
	while (next_member(&at, &m))
		if (is(&m, "gpu"))
			gpu = find_gpu(smi, m.number);
		else if (gpu != SW_NONE && is(&m, "gfx_activity"))
			smi->row[gpu].util = m.number;
		else if (gpu != SW_NONE && is(&m, "total_vram"))
			smi->row[gpu].mem_gib = m.number;
		else if (gpu != SW_NONE && is(&m, "market_name") && m.text != NULL &&
		    strcmp(m.text, "N/A") != 0)
			smi->row[gpu].model = m.text;
}

int
sw_amd_smi_read(struct sw_smi *smi, struct sw_error *e)
{
	struct sw_smi_row *process = NULL;
	const char *name = NULL;
	size_t gpu = SW_NONE;
	struct member m;
	char *at;

	if (read_gpus(smi, e) == -1 || sw_smi_run(smi, "process --json", &at, e) == -1)
		return -1;
	while (next_member(&at, &m))
		if (is(&m, "gpu")) {
			gpu = find_gpu(smi, m.number);
		} else if (is(&m, "name")) {
			name = m.text;
		} else if (is(&m, "pid")) {
			process = gpu != SW_NONE && m.number > 0 && m.number < SW_MAX_INT
			    ? sw_smi_add(
				  smi, SW_SMI_PROCESS, smi->row[gpu].uuid, (int)m.number, name)
			    : NULL;
			name = NULL;
		} else if (is(&m, "vram_mem") && process != NULL) {
			process->mem_gib = m.number;
			process = NULL;
		}
	read_details(smi, "metric --usage --mem-usage --json");
	if (smi->with_models)
		read_details(smi, "static --asic --json");
	return 0;
}
