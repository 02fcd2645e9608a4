#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <time.h>

#include "cli/cli.h"
#include "import/mapping.h"
#include "os/files.h"
#include "status/trace.h"

enum format_kind { TABLE, TRACE, TRACE_OF_STEPS, LOG };

static const struct format {
	const char *name;
	sw_importer *import;
	enum format_kind kind;
	const struct sw_field *mapped; /* what --map may name, if the format takes it */
} formats[] = {
    {"table", sw_import_table, TABLE},
    {"state", sw_import_state, TABLE},
    {"sacct", sw_import_sacct, TRACE},
    {"swf", sw_import_swf, TRACE},
    {"gavel", sw_import_gavel, TRACE_OF_STEPS},
    {"shockwave", sw_import_gavel, TRACE_OF_STEPS},
    {"philly", sw_import_csv, TRACE, sw_import_csv_fields},
    {"helios", sw_import_csv, TRACE, sw_import_csv_fields},
    {"csv", sw_import_csv, TRACE, sw_import_csv_fields},
    {"lightning", sw_import_log, LOG, sw_import_log_fields},
    {"keras", sw_import_log, LOG, sw_import_log_fields},
    {"timm", sw_import_log, LOG, sw_import_log_fields},
    {"ultralytics", sw_import_log, LOG, sw_import_log_fields},
    {"tensorboard", sw_import_log, LOG, sw_import_log_fields},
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
	    {"zone", opt->zone != NULL, f->mapped != NULL || f->import == sw_import_sacct},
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

/* The C library would silently take an unknown zone for UTC. */
static void
set_zone(const struct sw_tool *tool, struct sw_import *im)
{
	const char *zone = im->opt.zone;
	struct stat file;

	if (strcmp(zone, "UTC") != 0 &&
	    (stat(sw_files_path(&im->arena, "/usr/share/zoneinfo", zone), &file) == -1 ||
		!S_ISREG(file.st_mode)))
		sw_cli_usage(tool, "--zone: '%.80s' is not in /usr/share/zoneinfo", zone);
	setenv("TZ", zone, 1);
	tzset();
}

int
main(int argc, char *argv[])
{
	const char *names[SW_COUNT(formats) + 1] = {0};

	for (size_t i = 0; i < SW_COUNT(formats); i++)
		names[i] = formats[i].name;

	const struct sw_field options[] = {
	    {SW_FIELD("from", SW_WORD, struct options, from), .words = names,
		.help = "the format of the input"},
	    {OPTION("map", SW_TEXT, map), .argument = "NAME=COLUMN[:UNIT],...",
		.help = "the columns that hold our values"},
	    {OPTION("zone", SW_NAME, zone), .argument = "ZONE",
		.help = "where dates without a zone were written, such as Europe/Paris"},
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
	struct sw_error e;

	if (opt.from == -1)
		sw_cli_usage(&tool, "--from is required");
	check_options(&tool, &formats[opt.from], &im.opt);
	if (im.opt.zone != NULL)
		set_zone(&tool, &im);
	im.opt.format = formats[opt.from].name;
	im.opt.path = args.operand[0];

	int status = formats[opt.from].import(&im, &e);

	sw_import_close(&im);
	return sw_cli_finish(&tool, status, &e);
}
