#include <math.h>
#include <string.h>

#include "cli/cli.h"
#include "import/swf.h"

/* Groups of options. A format refuses those that it would ignore. */
enum { TRACE = 1 << 0 };

static const struct format {
	const char *name;
	sw_importer *import;
	unsigned takes;
} formats[] = {
    {"swf", sw_import_swf, TRACE},
};

struct options {
	const char *from;
	struct sw_import_options import;
};

#define OPTION(name, type, member) SW_FIELD(name, type, struct options, member)

static const struct sw_field options[] = {
    {OPTION("from", SW_TEXT, from), .argument = "FORMAT", .help = "the format of the input"},
    {OPTION("reveal", SW_FLAG, import.reveal), .help = "let policies see how long jobs are"},
    {0},
};

static const struct sw_tool tool = {
    .name = "sw-import",
    .synopsis = "--from FORMAT [OPTION ...] [FILE]",
    .summary =
	"Turn a foreign trace, a training log or a saved spreadsheet into one of our tables.",
    .options = options,
    .required = "from",
    .max_operands = 1,
};

static const struct format *
find_format(const char *name)
{
	for (size_t i = 0; i < SW_COUNT(formats); i++)
		if (strcmp(formats[i].name, name) == 0)
			return &formats[i];
	sw_cli_usage(&tool, "--from: '%.80s' is not a format", name);
}

int
main(int argc, char *argv[])
{
	struct options opt = {
	    .import = {.batch = -1, .first_epoch = -1, .epoch_s = NAN, .preemptible = true}};
	struct sw_arguments args = sw_cli_parse(&tool, argc, argv, &opt);
	struct sw_import im = {.opt = opt.import};
	struct sw_error e, note;

	im.opt.path = args.operand[0];

	int status = find_format(opt.from)->import(&im, &e);

	for (size_t i = 0; i < im.notes; i++) {
		sw_import_explain(&im, i, &note);
		sw_cli_warn(&tool, &note);
	}
	sw_import_free(&im);
	return sw_cli_finish(&tool, status, &e);
}
