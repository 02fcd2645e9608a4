#include "slurm-parse/config.h"

#include <ctype.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "base/number.h"
#include "table/lines.h"
#include "table/spelling.h"

#define BLANKS " \t"
#define WEEK_S (7 * 86400)

enum { MAX_INCLUDES = 8 };
enum value_type {
	COUNT,
	BOUND,
	DURATION,
	YES,
	TEXT,
	AMOUNTS,
	WEIGHTS,
	SIGNED_WEIGHTS,
	FLAGS,
	PLUGIN
};

struct config_key {
	const char *name;
	enum value_type type;
	size_t offset;
};

#define GLOBAL(member) offsetof(struct sw_slurm_config, member)
#define PARTITION(member) offsetof(struct sw_partition, member)
#define NODE(member) offsetof(struct sw_slurm_node, member)

static const struct config_key global_keys[] = {
    {"PriorityType", PLUGIN, GLOBAL(basic)},
    {"PriorityWeightAge", COUNT, GLOBAL(age)},
    {"PriorityWeightAssoc", COUNT, GLOBAL(assoc)},
    {"PriorityWeightFairshare", COUNT, GLOBAL(fairshare)},
    {"PriorityWeightJobSize", COUNT, GLOBAL(size)},
    {"PriorityWeightPartition", COUNT, GLOBAL(partition_weight)},
    {"PriorityWeightQOS", COUNT, GLOBAL(qos)},
    {"PriorityWeightTRES", SIGNED_WEIGHTS, GLOBAL(tres)},
    {"PriorityMaxAge", DURATION, GLOBAL(max_age_s)},
    {"PriorityDecayHalfLife", DURATION, GLOBAL(half_life_s)},
    {"PriorityFavorSmall", YES, GLOBAL(favor_small)},
    {"PriorityFlags", FLAGS, GLOBAL(flags)},
    {"FairShareDampeningFactor", COUNT, GLOBAL(dampening)},
    {0},
};

static const struct config_key partition_keys[] = {
    {"Nodes", TEXT, PARTITION(nodes)},
    {"Default", YES, PARTITION(is_default)},
    {"MaxTime", DURATION, PARTITION(max_s)},
    {"MinNodes", COUNT, PARTITION(min_nodes)},
    {"MaxNodes", BOUND, PARTITION(max_nodes)},
    {"State", TEXT, PARTITION(state)},
    {"QOS", TEXT, PARTITION(qos)},
    {"OverSubscribe", TEXT, PARTITION(oversubscribe)},
    {"Priority", COUNT, PARTITION(factor)}, /* the old key for both of the next two */
    {"Priority", COUNT, PARTITION(tier)},
    {"PriorityJobFactor", COUNT, PARTITION(factor)},
    {"PriorityTier", COUNT, PARTITION(tier)},
    {"TRES", AMOUNTS, PARTITION(total)},
    {"TRESBillingWeights", WEIGHTS, PARTITION(billing)},
    {0},
};

static const struct config_key node_keys[] = {
    {"CPUs", COUNT, NODE(cpus)},
    {"Procs", COUNT, NODE(cpus)},
    {"CPUTot", COUNT, NODE(cpus)},
    {"Boards", COUNT, NODE(boards)},
    {"Sockets", COUNT, NODE(sockets)},
    {"SocketsPerBoard", COUNT, NODE(sockets)},
    {"CoresPerSocket", COUNT, NODE(cores)},
    {"ThreadsPerCore", COUNT, NODE(threads)},
    {"RealMemory", COUNT, NODE(memory)},
    {"Gres", TEXT, NODE(gres)},
    {"State", TEXT, NODE(state)},
    {"Feature", TEXT, NODE(features)},
    {"Features", TEXT, NODE(features)},
    {"AvailableFeatures", TEXT, NODE(features)},
    {0},
};

static const struct {
	const char *name;
	unsigned flags;
} flag_names[] = {
    {"ACCRUE_ALWAYS", SW_ACCRUE_ALWAYS},
    {"SMALL_RELATIVE_TO_TIME", SW_RELATIVE_TO_TIME},
    {"NO_FAIR_TREE", SW_NO_FAIR_TREE},
    {"DEPTH_OBLIVIOUS", SW_DEPTH_OBLIVIOUS | SW_NO_FAIR_TREE},
    {"MAX_TRES", SW_MAX_TRES},
    {"MAX_TRES_GRES", SW_MAX_TRES | SW_MAX_TRES_GRES},
    {"NO_NORMAL_ASSOC", SW_RAW_ASSOC},
    {"NO_NORMAL_PART", SW_RAW_PARTITION},
    {"NO_NORMAL_QOS", SW_RAW_QOS},
    {"NO_NORMAL_TRES", SW_RAW_TRES},
    {"NO_NORMAL_ALL", SW_RAW_ASSOC | SW_RAW_PARTITION | SW_RAW_QOS | SW_RAW_TRES},
    {"FAIR_TREE", 0},
    {"CALCULATE_RUNNING", 0},
    {"INCR_ONLY", 0},
};

static const struct sw_partition default_partition = {
    .factor = 1, .tier = 1, .max_s = INFINITY, .max_nodes = INFINITY};

/* A NodeName or PartitionName line begins a record, which indented lines continue. */
struct config_parser {
	struct sw_slurm_config *config;
	const struct config_key *keys; /* of the open record, or NULL */
	void *record;
	bool from_scontrol; /* it is a node in the output of scontrol show node */
	struct sw_slurm_node node, default_node;
	struct sw_partition default_partition;
	size_t understood;
	bool lenient; /* a value that is not understood is only stored as text */
};

static int
parse_flags(const char *text, unsigned *flags, struct sw_error *e)
{
	int status = 0;

	*flags = 0;
	for (struct sw_item f = {.rest = sw_slurm_absent(text) ? NULL : text};
	     sw_list_next(&f, ",");) {
		size_t length = (size_t)f.length, i = 0;

		while (i < SW_COUNT(flag_names) &&
		    (strncasecmp(flag_names[i].name, f.text, length) != 0 ||
			flag_names[i].name[length] != '\0'))
			i++;
		if (i == SW_COUNT(flag_names))
			status = sw_fail(e, "'%.*s' is not a flag that we know", f.length, f.text);
		else
			*flags |= flag_names[i].flags;
	}
	return status;
}

static int
parse_value(
    enum value_type type, const char *text, void *to, struct sw_arena *arena, struct sw_error *e)
{
	double *number = to;

	switch (type) {
	case COUNT:
		if (!sw_number_parse(text, number) || *number < 0 || *number > 4294967295.0)
			return sw_fail(e, "'%.60s' is not a number from 0 to 4294967295", text);
		return 0;
	case BOUND:
		*number = INFINITY;
		if (strcasecmp(text, "UNLIMITED") == 0 || strcasecmp(text, "INFINITE") == 0 ||
		    strcmp(text, "-1") == 0)
			return 0;
		return parse_value(COUNT, text, to, arena, e);
	case DURATION:
		if (sw_slurm_duration(text, number, e) == -1)
			return -1;
		*number = ceil(*number / 60) * 60;
		return isnan(*number) ? sw_fail(e, "'%.60s' is not a duration", text) : 0;
	case YES:
		*(bool *)to = text[0] != '\0' && strchr("YyTt1", text[0]) != NULL;
		return strchr("YyTt1NnFf0", text[0]) ? 0
						     : sw_fail(e, "'%.60s' is not yes or no", text);
	case TEXT:
		*(const char **)to = sw_arena_text(arena, text);
		return 0;
	case AMOUNTS:
		return sw_tres_parse(text, to, e);
	case WEIGHTS:
		return sw_tres_read(text, SW_TRES_WEIGHTS, to, e);
	case SIGNED_WEIGHTS:
		return sw_tres_read(text, SW_TRES_SIGNED_WEIGHTS, to, e);
	case FLAGS:
		return parse_flags(text, to, e);
	default:
		*(bool *)to = strcasecmp(text, "priority/basic") == 0;
		return 0;
	}
}

static int
set_key(struct config_parser *p, const struct config_key *keys, void *record, const char *name,
    const char *text, struct sw_error *e)
{
	for (const struct config_key *k = keys; k != NULL && k->name != NULL; k++) {
		if (strcasecmp(k->name, name) != 0)
			continue;
		p->understood++;
		if (parse_value(k->type, text, (char *)record + k->offset, &p->config->arena, e) ==
		    -1)
			return sw_fail_in(e, "%s", k->name);
	}
	return 0;
}

static int
close_record(struct config_parser *p, struct sw_error *e)
{
	struct sw_slurm_config *c = p->config;
	struct sw_hosts hosts = {0};
	int status = p->record == &p->node ? sw_slurm_hosts(p->node.name, &hosts, &c->arena, e) : 0;

	for (size_t h = 0; h < hosts.count; h++) {
		size_t i = sw_index_add(&c->node_index, hosts.name[h], c->nodes);

		*(i == c->nodes ? SW_APPEND(c->node, c->nodes, &c->arena) : &c->node[i]) = p->node;
		c->node[i].name = hosts.name[h];
	}
	p->keys = NULL;
	p->record = NULL;
	p->from_scontrol = false;
	return status;
}

static struct sw_partition *
open_partition(struct config_parser *p, const char *name)
{
	struct sw_slurm_config *c = p->config;
	size_t i = sw_index_add(&c->partition_index, name, c->partitions);

	if (i == c->partitions)
		*SW_APPEND(c->partition, c->partitions, &c->arena) = p->default_partition;
	c->partition[i].name = name;
	return &c->partition[i];
}

/*
 * Returns the Priority key of which `name` is a misspelling, or NULL. Other unknown keys are
 * ignored, but a typo in one of these would silently change the priorities.
 */
static const char *
misspelt_key(const char *name)
{
	const char *meant = NULL;

	for (const struct config_key *k = global_keys; k->name != NULL; k++)
		if (strcasecmp(k->name, name) == 0)
			return NULL;
		else if (strncmp(k->name, "Priority", 8) == 0 && sw_spelling_is_typo(name, k->name))
			meant = k->name;
	return meant;
}

static uint64_t
key_in_any_case(const char *name)
{
	uint64_t key = 0;

	for (; *name != '\0'; name++)
		key = sw_key_mix(key, (uint64_t)tolower((unsigned char)*name));
	return key;
}

static void
store_text(struct sw_slurm_config *c, const char *name, const char *text)
{
	size_t count = c->parameter_index.count;
	size_t i = sw_index_add_key(&c->parameter_index, key_in_any_case(name), count);

	*(i == count ? SW_APPEND(c->value, count, &c->arena) : &c->value[i]) =
	    sw_arena_text(&c->arena, text);
}

static int
assign(struct config_parser *p, const char *name, const char *text, struct sw_error *e)
{
	bool is_default = strcasecmp(text, "DEFAULT") == 0;
	const char *meant = misspelt_key(name);

	if (meant != NULL)
		return sw_fail(e, "%.80s: no such key; should this be %s?", name, meant);
	p->understood += strncasecmp(name, "Scheduler", strlen("Scheduler")) == 0;
	if (p->keys == NULL && strcasecmp(name, "NodeName") == 0) {
		p->node = p->default_node;
		p->node.name = sw_arena_text(&p->config->arena, text);
		p->keys = node_keys;
		p->record = is_default ? &p->default_node : &p->node;
	} else if (p->keys == NULL && strcasecmp(name, "PartitionName") == 0) {
		p->keys = partition_keys;
		p->record = is_default ? &p->default_partition
				       : open_partition(p, sw_arena_text(&p->config->arena, text));
	}
	return set_key(p, global_keys, p->config, name, text, e) == -1
	    ? -1
	    : set_key(p, p->keys, p->record, name, text, e);
}

/* Cuts out the value at *text, which may be in quotes, and steps past it. */
static const char *
take_value(char **text)
{
	bool quoted = **text == '"';
	char *value = *text + quoted, *end = value + strcspn(value, quoted ? "\"" : BLANKS);

	*text = end + (*end != '\0');
	*end = '\0';
	return value;
}

/* Words that are not Key=value, as in scontrol's free texts, are passed over. */
static int
parse_line(struct config_parser *p, char *text, struct sw_error *e)
{
	char *start = text + strspn(text, BLANKS);

	if ((start == text || strncasecmp(start, "NodeName=", 9) == 0 ||
		strncasecmp(start, "PartitionName=", 14) == 0) &&
	    close_record(p, e) == -1)
		return -1;
	while (*(text += strspn(text, BLANKS)) != '\0') {
		char *name = text, *end = name + strcspn(name, "=" BLANKS);

		text = end + strspn(end, BLANKS);
		if (*text != '=')
			continue;
		text++;
		if (name == start)
			text += strspn(text, BLANKS);
		*end = '\0';
		p->from_scontrol |= strcmp(name, "CPUTot") == 0;
		/* scontrol prints these last on a line, unquoted, and they may hold anything. */
		if (p->from_scontrol && sw_list_has("Reason,Comment,Extra", name))
			return 0;

		const char *value = take_value(&text);

		if (name == start)
			store_text(p->config, name, value);
		if (assign(p, name, value, e) == -1 && !p->lenient)
			return -1;
	}
	return 0;
}

/* The length without the comment. A '#' in a node's OS= is part of the kernel's version. */
static size_t
before_comment(const char *line)
{
	size_t length = strcspn(line, "#");
	const char *kernel = strstr(line, " OS=");

	return kernel != NULL && kernel < line + length ? strlen(line) : length;
}

/* The next line, without its comment, and joined to those that backslashes continue it with. */
static int
next_line(struct sw_lines *lines, struct sw_text *text, struct sw_error *e)
{
	size_t length;
	char *line;
	int got;

	for (text->length = 0; (got = sw_lines_next(lines, &line, &length, e)) == 1;) {
		length = before_comment(line);
		while (length > 0 && strchr(BLANKS, line[length - 1]) != NULL)
			length--;

		bool continued = length > 0 && line[length - 1] == '\\';

		sw_text_add(text, line, length - continued);
		if (!continued)
			return 1;
	}
	return got == 0 && text->length > 0 ? 1 : got;
}

/* The file that an Include line names, or NULL. */
static const char *
included(char *text, const char *from, struct sw_arena *arena)
{
	const char *slash = strrchr(from, '/'), *name;

	text += strspn(text, BLANKS);
	if (strncasecmp(text, "Include", 7) != 0 || strspn(text + 7, BLANKS) == 0)
		return NULL;
	text += 7 + strspn(text + 7, BLANKS);
	name = take_value(&text);
	if (name[0] == '/')
		return name;
	return slash == NULL ? sw_arena_printf(arena, "./%s", name)
			     : sw_arena_printf(arena, "%.*s/%s", (int)(slash - from), from, name);
}

static int
parse_file(struct config_parser *p, const char *path, int depth, struct sw_error *e)
{
	struct sw_lines lines;
	struct sw_text text = {0};
	int status = sw_lines_open(&lines, path, e);

	while (status == 0 && (status = next_line(&lines, &text, e)) == 1) {
		const char *other = included(text.data, path, &p->config->arena);

		if (other == NULL)
			status = parse_line(p, text.data, e);
		else if (depth < MAX_INCLUDES)
			status = parse_file(p, other, depth + 1, e);
		else
			status = sw_fail(e, "Include: more than %d deep", MAX_INCLUDES);
		if (status == -1)
			sw_error_prefix(e, "%s:%zu", lines.name, lines.number);
	}
	if (status == 0 && close_record(p, e) == -1)
		status = sw_fail_in(e, "%s:%zu", lines.name, lines.number);
	free(text.data);
	sw_lines_close(&lines);
	return status;
}

int
sw_slurm_config_read(struct sw_slurm_config *config, const char *path, struct sw_error *e)
{
	struct config_parser p = {.config = config,
	    .default_node = {.boards = 1, .sockets = 1, .cores = 1, .threads = 1, .memory = 1},
	    .default_partition = default_partition};

	*config = (struct sw_slurm_config){
	    .file = path, .max_age_s = WEEK_S, .half_life_s = WEEK_S, .dampening = 1};
	if (path == NULL)
		return 0;
	if (parse_file(&p, path, 0, e) == -1)
		return -1;
	if (p.understood == 0)
		return sw_fail(
		    e, "%s: nothing in it is about priorities, nodes or partitions", path);
	if (config->dampening == 0)
		return sw_fail(e, "%s: FairShareDampeningFactor: must be above 0", path);
	if (config->basic) {
		config->age = config->assoc = config->fairshare = config->size = 0;
		config->partition_weight = config->qos = config->tres.count = 0;
	}
	return sw_slurm_config_sum(config, e);
}

int
sw_slurm_config_query(
    struct sw_slurm_config *config, const char *const *argv, double timeout_s, struct sw_error *e)
{
	struct config_parser p = {config, .default_partition = default_partition, .lenient = true};
	const char *output = sw_slurm_output(argv, timeout_s, &config->arena, e);
	int status = output != NULL ? 0 : -1;

	config->file = argv[0];
	for (char *line;
	     status == 0 && (line = sw_list_take(&output, "\n", &config->arena)) != NULL;)
		status = parse_line(&p, line, e);
	return status;
}

const char *
sw_slurm_config_value(const struct sw_slurm_config *config, const char *name)
{
	size_t i = sw_index_find_key(&config->parameter_index, key_in_any_case(name));

	return i == SW_NONE ? "" : config->value[i];
}

double
sw_slurm_config_number(const struct sw_slurm_config *config, const char *name)
{
	double value;

	return sw_number_scan(sw_slurm_config_value(config, name), &value) != NULL ? value : 0;
}

bool
sw_slurm_config_option(
    const struct sw_slurm_config *config, const char *name, const char *option, double *number)
{
	size_t length = strlen(option);
	double value;

	for (struct sw_item i = {.rest = sw_slurm_config_value(config, name)};
	     sw_list_next(&i, ",");)
		if (strcspn(i.text, "=,") == length && strncasecmp(i.text, option, length) == 0) {
			if (i.text[length] == '=' &&
			    sw_number_scan(i.text + length + 1, &value) != NULL)
				*number = value;
			return true;
		}
	return false;
}

bool
sw_slurm_config_contains(const struct sw_slurm_config *config, const char *name, const char *text)
{
	return strstr(sw_slurm_config_value(config, name), text) != NULL;
}
