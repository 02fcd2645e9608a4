#include "slurm-parse/tres.h"

#include <ctype.h>
#include <math.h>
#include <string.h>

#include "base/number.h"
#include "slurm-parse/values.h"

#define GPU "gres/gpu"
#define MAX_VALUE 1e21

int
sw_tres_add(struct sw_tres *tres, const char *name, double value, struct sw_error *e)
{
	int i = 0;

	while (i < tres->count && strcmp(tres->item[i].name, name) != 0)
		i++;
	if (i == SW_TRES_MAX || strlen(name) >= SW_TRES_NAME)
		return sw_fail(e, "more than %d resources, or too long a name", SW_TRES_MAX);
	if (i == tres->count) {
		memcpy(tres->item[i].name, name, strlen(name) + 1);
		tres->item[tres->count++].value = 0;
	}
	tres->item[i].value += value;
	return 0;
}

double
sw_tres_get(const struct sw_tres *tres, const char *name)
{
	for (int i = 0; i < tres->count; i++)
		if (strcmp(tres->item[i].name, name) == 0)
			return tres->item[i].value;
	return 0;
}

/* Puts the prefix and the text's first `length` bytes in name, in lower case. */
static bool
copy_name(char name[SW_TRES_NAME], const char *prefix, const char *text, size_t length)
{
	size_t used = strlen(prefix);

	if (length == 0 || used + length >= SW_TRES_NAME)
		return false;
	memcpy(name, prefix, used + 1);
	for (size_t i = 0; i < length; i++)
		name[used++] = (char)tolower((unsigned char)text[i]);
	name[used] = '\0';
	if (strncmp(name, "gres:", 5) == 0)
		name[4] = '/';
	return true;
}

/* Reads a number, and sets *unit from its suffix. For memory the base unit is the megabyte. */
static const char *
scan_amount(const char *text, const char *name, double *value, double *unit)
{
	static const char suffixes[] = "KMGTP";
	const char *end = sw_number_scan(text, value), *suffix;
	bool megabytes = strcmp(name, "mem") == 0 || strncmp(name, "bb/", 3) == 0;

	*unit = 1;
	if (end == NULL || fabs(*value) > MAX_VALUE)
		return NULL;
	if (*end == '\0' || (suffix = strchr(suffixes, toupper((unsigned char)*end))) == NULL)
		return end;
	*unit = ldexp(1, 10 * (int)(suffix - suffixes + (megabytes ? -1 : 1)));
	return end + 1;
}

int
sw_tres_read(const char *text, enum sw_tres_kind kind, struct sw_tres *tres, struct sw_error *e)
{
	tres->count = 0;
	if (sw_slurm_absent(text))
		return 0;
	for (const char *p = text; *p != '\0'; p += *p == ',') {
		size_t length = strcspn(p, "=,");
		char name[SW_TRES_NAME];
		double value, unit;

		if (p[length] != '=' || !copy_name(name, "", p, length) ||
		    (p = scan_amount(p + length + 1, name, &value, &unit)) == NULL ||
		    (*p != ',' && *p != '\0') || (value < 0 && kind != SW_TRES_SIGNED_WEIGHTS))
			return sw_fail(e, "\"%.80s\" is not a list such as cpu=4,gres/gpu=2", text);
		if (value == 0 && kind == SW_TRES_AMOUNTS)
			continue;
		if (sw_tres_add(
			tres, name, kind < SW_TRES_WEIGHTS ? value * unit : value / unit, e) == -1)
			return -1;
	}
	return 0;
}

/* Adds the count of name[:type][:no_consume][:count] to both name:type and name. Edits `name`. */
static int
add_gres(char *name, struct sw_tres *tres, struct sw_error *e)
{
	char *colon = strrchr(name, ':');
	double value = 1, unit = 1;
	const char *end;

	if (colon != NULL) {
		end = scan_amount(colon + 1, name, &value, &unit);
		if (end != NULL && *end == '\0' && value >= 0)
			*colon = '\0';
		else
			value = unit = 1;
	}
	if ((colon = strstr(name, ":no_consume")) != NULL ||
	    (colon = strstr(name, ":(null)")) != NULL)
		*colon = '\0';
	if ((colon = strchr(name, ':')) != NULL) {
		if (sw_tres_add(tres, name, value * unit, e) == -1)
			return -1;
		*colon = '\0';
	}
	return sw_tres_add(tres, name, value * unit, e);
}

int
sw_tres_gres(const char *text, struct sw_tres *tres, struct sw_error *e)
{
	tres->count = 0;
	if (sw_slurm_absent(text))
		return 0;
	for (const char *p = text; *p != '\0'; p += *p == ',') {
		char name[SW_TRES_NAME], *equals;
		const char *null;
		size_t length;

		if (strncmp(p, "gres:", 5) == 0 || strncmp(p, "gres/", 5) == 0)
			p += 5;
		length = strcspn(p, "(,");
		if (strncmp(null = p + length, "(null)", 6) == 0)
			length += 6 + strcspn(null + 6, "(,");
		if (!copy_name(name, "gres/", p, length))
			return sw_fail(e, "\"%.80s\" is not a list such as gpu:a100:4", text);
		if ((equals = strchr(name, '=')) != NULL)
			*equals = ':';
		if (add_gres(name, tres, e) == -1)
			return -1;
		p += length;
		if (*p == '(')
			p += strcspn(p, ")");
		p += strcspn(p, ",");
	}
	return 0;
}

double
sw_tres_gpus(const struct sw_tres *tres, const char **type)
{
	double untyped = sw_tres_get(tres, GPU), typed = 0;
	const char *found = NULL;
	int types = 0;

	for (int i = 0; i < tres->count; i++) {
		const struct sw_tres_item *item = &tres->item[i];

		if (strncmp(item->name, GPU ":", sizeof(GPU)) == 0 && item->value > 0) {
			found = item->name + sizeof(GPU);
			typed += item->value;
			types++;
		}
	}
	if (type != NULL)
		*type = types == 1 && typed >= untyped ? found : NULL;
	return fmax(typed, untyped);
}

double
sw_tres_amount(const struct sw_tres *tres, const char *name)
{
	return strcmp(name, GPU) == 0 ? sw_tres_gpus(tres, NULL) : sw_tres_get(tres, name);
}

int
sw_tres_compose(
    const char *text, double cpus, double gpus, struct sw_tres *tres, struct sw_error *e)
{
	if (sw_tres_parse(text, tres, e) == -1 ||
	    (sw_tres_get(tres, "cpu") == 0 && sw_tres_add(tres, "cpu", cpus, e) == -1))
		return -1;
	return sw_tres_gpus(tres, NULL) == 0 ? sw_tres_add(tres, GPU, gpus, e) : 0;
}
