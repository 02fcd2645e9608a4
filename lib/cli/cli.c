#include "cli/cli.h"

#include <math.h>
#include <signal.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "base/list.h"
#include "base/number.h"
#include "os/clock.h"
#include "table/datetime.h"
#include "table/writer.h"

enum { HELP_COLUMN = 24, MAX_NAME = 64 };

static const struct sw_field settings_option = {.name = "settings",
    .type = SW_TEXT,
    .argument = "FILE",
    .help = "read settings from a table; the command line wins"};

void
sw_cli_warn(const struct sw_tool *tool, const struct sw_error *e)
{
	if (e->text[0] != '\0')
		fprintf(stderr, "%s: %s\n", tool->name, e->text);
}

int
sw_cli_finish(const struct sw_tool *tool, int status, const struct sw_error *e)
{
	if (status != -1)
		return EXIT_SUCCESS;
	sw_cli_warn(tool, e);
	return SW_EXIT_FAILURE;
}

void
sw_cli_usage(const struct sw_tool *tool, const char *format, ...)
{
	struct sw_error e;
	va_list args;

	va_start(args, format);
	sw_error_vset(&e, format, args);
	va_end(args);
	sw_cli_warn(tool, &e);
	fprintf(stderr, "usage: %s %s\n", tool->name, tool->synopsis);
	exit(SW_EXIT_USAGE);
}

/* Describes one option. Its default is shown if `defaults` is the record that holds it. */
static void
describe_option(struct sw_writer *w, const struct sw_field *f, const void *defaults)
{
	char value[256] = "";

	if (f->argument != NULL)
		snprintf(value, sizeof value, "%s", f->argument);
	else if (f->type == SW_WORD)
		sw_field_words(f, "|", value, sizeof value);
	else if (f->type == SW_BOOL)
		snprintf(value, sizeof value, "yes|no");

	int width = (int)(strlen(f->name) + strlen(value) + strlen("  -- "));

	sw_writef(w, "  --%s %s", f->name, value);
	if (width >= HELP_COLUMN) {
		sw_put_end(w);
		width = 0;
	}
	sw_writef(w, "%*s%s", HELP_COLUMN - width, "", f->help);
	if (defaults != NULL && f->type != SW_FLAG && f->type != SW_TIME) {
		sw_writef(w, " (");
		sw_put_field(w, f, defaults);
		sw_writef(w, ")");
	}
	sw_put_end(w);
}

static void
write_help(struct sw_writer *w, const struct sw_tool *tool)
{
	sw_writef(w, "usage: %s %s\n%s\n\n", tool->name, tool->synopsis, tool->summary);
	for (const struct sw_field *f = tool->options; f != NULL && f->name != NULL; f++)
		describe_option(w, f, NULL);
	for (const struct sw_setting *s = sw_setting_list; s->field.name != NULL; s++)
		if (s->stages & tool->stages)
			describe_option(w, &s->field, &sw_settings_default);
	if (tool->stages != 0)
		describe_option(w, &settings_option, NULL);
	sw_writef(w, "  --help, --version\n\nSee %s(1).\n", tool->name);
}

static _Noreturn void
print_help_or_version(const struct sw_tool *tool, bool help)
{
	struct sw_writer w = sw_writer_to(NULL);
	struct sw_error e;

	if (help)
		write_help(&w, tool);
	else
		sw_writef(&w, "%s (shockwave) %s\n", tool->name, SW_VERSION);
	exit(sw_cli_finish(tool, sw_writer_close(&w, &e), &e));
}

struct option_parser {
	const struct sw_tool *tool;
	void *options;
	struct sw_settings *settings;
	const char *settings_path;
};

/* Parses the option in word[0], and returns how many words it used. */
static int
parse_option(struct option_parser *p, char *const *word)
{
	const char *equals = strchr(word[0], '='), *value = equals != NULL ? equals + 1 : word[1];
	char name[MAX_NAME] = "";
	struct sw_error e;

	if (word[0][1] == '-')
		snprintf(name, sizeof name, "%.*s", (int)strcspn(word[0] + 2, "="), word[0] + 2);
	if (strcmp(name, "help") == 0 || strcmp(word[0], "-h") == 0 || strcmp(name, "version") == 0)
		print_help_or_version(p->tool, name[0] != 'v');

	const struct sw_field *field = sw_field_find(p->tool->options, name);
	const struct sw_setting *setting = field == NULL ? sw_setting_find(name) : NULL;
	void *record = p->options;

	if (setting != NULL && (setting->stages & p->tool->stages)) {
		field = &setting->field;
	} else if (p->tool->stages != 0 && strcmp(name, settings_option.name) == 0) {
		field = &settings_option;
		record = (void *)&p->settings_path;
	}
	if (field == NULL)
		sw_cli_usage(p->tool, "%.80s: no such option", word[0]);

	bool bare = field->type == SW_FLAG && equals == NULL;

	if (bare)
		value = "yes";
	if (value == NULL || value[0] == '\0')
		sw_cli_usage(p->tool, "--%s needs a value", name);
	if ((setting != NULL ? sw_settings_give(p->settings, setting, value, &e)
			     : sw_field_parse(field, value, record, NULL, &e)) == -1)
		sw_cli_usage(p->tool, "--%s: %s", name, e.text);
	if (setting == NULL && record == p->options && p->tool->note != NULL)
		p->tool->note(record, field, value);
	return bare || equals != NULL ? 1 : 2;
}

static bool
is_given(const struct sw_tool *tool, const void *options, const char *name)
{
	const struct sw_field *field = sw_field_find(tool->options, name);

	return field != NULL &&
	    *(const char *const *)((const char *)options + field->offset) != NULL;
}

static void
check_required(const struct sw_tool *tool, const void *options)
{
	for (struct sw_item i = {.rest = tool->required}; sw_list_next(&i, " ");) {
		char name[MAX_NAME];

		snprintf(name, sizeof name, "%.*s", i.length, i.text);
		if (!is_given(tool, options, name) && !is_given(tool, options, "snapshot"))
			sw_cli_usage(tool, "--%s is required", name);
	}
}

/* The operands have moved up into argv[0], so there is room for one more. */
static void
add_dir_operand(const struct sw_tool *tool, struct sw_arguments *args)
{
	char *dir = getenv("SW_DIR");

	if (tool->dir_operand == 0 || args->operands != tool->min_operands - 1 || dir == NULL ||
	    dir[0] == '\0')
		return;
	for (int i = args->operands++; i >= tool->dir_operand; i--)
		args->operand[i] = args->operand[i - 1];
	args->operand[tool->dir_operand - 1] = dir;
}

struct sw_arguments
sw_cli_parse(const struct sw_tool *tool, int argc, char *argv[], void *options)
{
	struct sw_arguments args = {.settings = sw_settings_default, .operand = argv};
	struct option_parser p = {tool, options, &args.settings, NULL};
	bool ended = false;
	struct sw_error e;

	/* A limit on file size should be an error that we report, like a full disk. */
	signal(SIGXFSZ, SIG_IGN);
	/* The tools of a state folder would repeat the warnings on its admin's tables. */
	if (tool->dir_operand == 0 && sw_field_find(tool->options, "dir") == NULL)
		sw_warn_as(tool->name);
	for (int i = 1; i < argc;) {
		if (ended || argv[i][0] != '-' || argv[i][1] == '\0') {
			args.operand[args.operands++] = argv[i++];
		} else if (strcmp(argv[i], "--") == 0) {
			ended = true;
			i++;
		} else {
			i += parse_option(&p, &argv[i]);
		}
	}
	add_dir_operand(tool, &args);
	args.operand[args.operands] = NULL;
	check_required(tool, options);
	if (args.operands < tool->min_operands)
		sw_cli_usage(tool, "an operand is missing");
	if (args.operands > tool->max_operands)
		sw_cli_usage(tool, "%.80s: one operand too many", args.operand[tool->max_operands]);
	if (p.settings_path != NULL && sw_settings_read(&args.settings, p.settings_path, &e) == -1)
		exit(sw_cli_finish(tool, -1, &e));
	return args;
}

double
sw_cli_local_time(const struct sw_tool *tool, const char *option, const char *text)
{
	static const struct sw_field unix_time = {.type = SW_TIME, .max = SW_MAX_SECONDS};
	struct sw_error e;
	double time = NAN;

	if (text != NULL &&
	    !(sw_datetime_parse_local_date(text, &time) && time >= 0 && time <= SW_MAX_SECONDS) &&
	    (sw_field_parse(&unix_time, text, &time, NULL, &e) == -1 ||
		(time > 0 && time < SW_EARLIEST_UNIX_TIME)))
		sw_cli_usage(tool,
		    "--%s: '%.80s' is neither a date like '2030-03-05 22:00' nor Unix time; "
		    "for an hour from now, give $(date -d '1 hour' +%%s)",
		    option, text);
	return time;
}

double
sw_cli_size_gib(const struct sw_tool *tool, const char *option, const char *text)
{
	static const char units[] = "KkMmGgTt";
	double gib = NAN;

	if (text == NULL)
		return NAN;

	const char *unit = sw_number_scan(text, &gib);
	const char *at = unit != NULL && *unit != '\0' ? strchr(units, *unit) : NULL;

	if (at == NULL ||
	    (unit[1] != '\0' && strcasecmp(unit + 1, "B") != 0 && strcasecmp(unit + 1, "iB") != 0))
		sw_cli_usage(tool, "--%s: '%.80s' is not a number with a unit, such as 512M or 6G",
		    option, text);
	gib = ldexp(gib, (int)(at - units) / 2 * 10 - 20);
	if (gib < 2.0 / 1024 || gib > 1e6)
		sw_cli_usage(tool, "--%s: '%.80s' is not from 2M to 976T", option, text);
	return gib;
}
