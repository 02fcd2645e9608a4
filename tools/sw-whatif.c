#include <string.h>

#include "base/list.h"
#include "cli/cli.h"
#include "sim/sim.h"
#include "status/whatif.h"

struct options {
	bool show;
	double seconds;
	int clock, gpus;
	const char *last; /* the changes are collected by note_change */
	struct sw_change *change;
	size_t changes;
	struct sw_arena arena;
};

#define CHANGE(name, value) SW_FIELD(name, SW_TEXT, struct options, last), .argument = (value)

static const struct sw_field options[] = {
    {SW_FIELD("add-gpus", SW_INT, struct options, gpus), 1, SW_MAX_GPUS, .argument = "N",
	.help = "add so many GPUs, in nodes like the largest"},
    {CHANGE("drain", "NODE,..."), .help = "start no more jobs there"},
    {CHANGE("share", "ACCOUNT[/USER]=N,..."), .help = "give an account or user so many shares"},
    {CHANGE("submit", "TABLE"), .help = "submit these jobs"},
    {CHANGE("cancel", "JOB,..."), .help = "cancel these jobs"},
    {SW_FIELD("clock", SW_WORD, struct options, clock), .words = sw_sim_clock_words,
	.help = "when the planner decides, with and without the change"},
    SW_WHATIF_OPTIONS(struct options),
    {0},
};

static void
note_change(void *record, const struct sw_field *field, const char *value)
{
	struct options *opt = record;
	const char *list = NULL, *item = value;

	if (field->type == SW_INT)
		item = sw_arena_printf(&opt->arena, "%d", opt->gpus);
	else if (field->type != SW_TEXT)
		return;
	if (strcmp(field->name, "submit") != 0) {
		list = item;
		item = sw_list_take(&list, ",", &opt->arena);
	}
	for (; item != NULL; item = sw_list_take(&list, ",", &opt->arena))
		*SW_APPEND(opt->change, opt->changes, &opt->arena) =
		    (struct sw_change){field->name, item};
}

static const struct sw_tool tool = {
    .name = "sw-whatif",
    .synopsis = "[--show] [CHANGE ...] [DIR | SNAPSHOT]",
    .summary = "Say which jobs would start and finish sooner or later after a change.",
    .options = options,
    .note = note_change,
    .stages = SW_PIPELINE,
    .min_operands = 1,
    .max_operands = 1,
    .dir_operand = 1,
};

/* The changed future goes first, so that a bad question fails at once. Warnings come only once. */
static int
answer(const struct options *opt, struct sw_record *record, const struct sw_settings *given,
    struct sw_error *e)
{
	struct sw_question as_is = {record, sw_settings_default, .seconds = opt->seconds / 2};
	struct sw_question changed = {record, *given, opt->change, opt->changes, opt->seconds / 2};
	struct sw_diff_side a = {0}, b = {0};

	record->clock = opt->clock != -1 ? opt->clock : record->clock;
	/* The time is no change: both futures start from it. */
	if (sw_settings_given(given, "now"))
		sw_settings_give(&as_is.given, sw_setting_find("now"),
		    sw_arena_printf(&a.arena, "%.17g", given->now), e);
	sw_warn_as(tool.name);

	int status = sw_whatif_run(&b, &changed, e);

	sw_warn_as(NULL);
	if (status == 0 && (status = sw_whatif_run(&a, &as_is, e)) == 0 &&
	    (status = sw_diff_write(&a, &b, opt->show, e)) == 0) {
		sw_warn_as(tool.name);
		sw_whatif_name_horizon(&a, &b);
	}
	sw_diff_free(&a);
	sw_diff_free(&b);
	return status;
}

int
main(int argc, char *argv[])
{
	static struct options opt = {.seconds = SW_WHATIF_S, .clock = -1};
	struct sw_arguments args = sw_cli_parse(&tool, argc, argv, &opt);
	struct sw_record record;
	struct sw_error e;

	int status = sw_whatif_source(&record, args.operand[0], &opt.arena, &e);

	if (status == 0)
		status = answer(&opt, &record, &args.settings, &e);
	sw_arena_free(&opt.arena);
	return sw_cli_finish(&tool, status, &e);
}
