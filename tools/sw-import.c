#include <math.h>
#include <string.h>

#include "cli/cli.h"
#include "import/mapping.h"

enum format_kind { TABLE, TRACE, TRACE_OF_STEPS, LOG };

static const struct format {
	const char *name;
	sw_importer *import;
	enum format_kind kind;
	const struct sw_field *mapped; /* what --map may name, if the format takes it */
} formats[] = {
    {"table", sw_import_table, TABLE},
    {"sacct", sw_import_sacct, TRACE},
    {"swf", sw_import_swf, TRACE},
    {"gavel", sw_import_gavel, TRACE_OF_STEPS},
    {"shockwave", sw_import_gavel, TRACE_OF_STEPS},
    {"philly", sw_import_philly, TRACE, sw_import_csv_fields},
    {"helios", sw_import_helios, TRACE, sw_import_csv_fields},
    {"csv", sw_import_csv, TRACE, sw_import_csv_fields},
    {"lightning", sw_import_lightning, LOG, sw_import_log_fields},
    {"keras", sw_import_keras, LOG, sw_import_log_fields},
    {"timm", sw_import_keras, LOG, sw_import_log_fields},
    {"ultralytics", sw_import_ultralytics, LOG, sw_import_log_fields},
    {"tensorboard", sw_import_tensorboard, LOG, sw_import_log_fields},
    {"log", sw_import_log, LOG, sw_import_log_fields},
};

struct options {
	int from; /* an index into formats */
	struct sw_import_options import;
};

#define OPTION(name, type, member) SW_FIELD(name, type, struct options, import.member)

/* Refuses the options that the format would ignore. */
static void
check_options(
    const struct sw_tool *tool, const struct format *f, const struct sw_import_options *opt)
{
	bool trace = f->kind == TRACE || f->kind == TRACE_OF_STEPS;
	const struct {
		const char *name;
		bool given, taken;
	} uses[] = {
	    {"map", opt->map != NULL, f->mapped != NULL},
	    {"reveal", opt->reveal, trace},
	    {"preemptible", !opt->preemptible, trace},
	    {"throughputs", opt->throughputs != NULL, f->kind == TRACE_OF_STEPS},
	    {"job", opt->job != NULL, f->kind == LOG},
	    {"batch", opt->batch != -1, f->kind == LOG},
	    {"epoch-time", !isnan(opt->epoch_s), f->kind == LOG},
	    {"first-epoch", opt->first_epoch != -1, f->kind == LOG},
	};
	struct sw_error e;

	for (size_t i = 0; i < SW_COUNT(uses); i++)
		if (uses[i].given && !uses[i].taken)
			sw_cli_usage(
			    tool, "--%s does not go with --from %s", uses[i].name, f->name);
	if (f->kind == TRACE_OF_STEPS && opt->throughputs == NULL)
		sw_cli_usage(tool, "--from %s needs --throughputs", f->name);
	if (opt->map != NULL && sw_mapping_check(f->mapped, opt->map, &e) == -1)
		sw_cli_usage(tool, "--map: %s", e.text);
}

int
main(int argc, char *argv[])
{
	const char *names[SW_COUNT(formats) + 1] = {0};

	sw_warn_as("sw-import");
	for (size_t i = 0; i < SW_COUNT(formats); i++)
		names[i] = formats[i].name;

	const struct sw_field options[] = {
	    {SW_FIELD("from", SW_WORD, struct options, from), .words = names,
		.help = "the format of the input"},
	    {OPTION("map", SW_TEXT, map), .argument = "NAME=COLUMN[:UNIT],...",
		.help = "the columns that hold our values"},
	    {OPTION("reveal", SW_FLAG, reveal), .help = "let a trace's jobs declare their length"},
	    {OPTION("preemptible", SW_BOOL, preemptible), .help = "whether they may be preempted"},
	    {OPTION("throughputs", SW_TEXT, throughputs), .argument = "FILE",
		.help = "steps a second, for gavel and shockwave"},
	    {OPTION("job", SW_NAME, job), .argument = "NAME", .help = "the job that wrote a log"},
	    {OPTION("batch", SW_INT, batch), 1, SW_MAX_INT, .argument = "N",
		.help = "its batch size, where the log has none"},
	    {OPTION("epoch-time", SW_SECONDS, epoch_s), 0, SW_MAX_SECONDS, .argument = "S",
		.help = "the length of an epoch, where the log has none"},
	    {OPTION("first-epoch", SW_INT, first_epoch), 0, 1, .argument = "0|1",
		.help = "what the log counts epochs from"},
	    {0},
	};
	const struct sw_tool tool = {
	    .name = "sw-import",
	    .synopsis = "--from FORMAT [OPTION ...] [FILE]",
	    .summary =
		"Turn a foreign trace, a training log or a spreadsheet into one of our tables.",
	    .options = options,
	    .max_operands = 1,
	};
	struct options opt = {-1, sw_import_defaults};
	struct sw_arguments args = sw_cli_parse(&tool, argc, argv, &opt);
	struct sw_import im = {.opt = opt.import};
	struct sw_error e, note;

	if (opt.from == -1)
		sw_cli_usage(&tool, "--from is required");
	check_options(&tool, &formats[opt.from], &im.opt);
	im.opt.path = args.operand[0];

	int status = formats[opt.from].import(&im, &e);

	for (size_t i = 0; i < im.notes; i++) {
		sw_import_explain(&im, i, &note);
		sw_cli_warn(&tool, &note);
	}
	sw_import_free(&im);
	return sw_cli_finish(&tool, status, &e);
}
