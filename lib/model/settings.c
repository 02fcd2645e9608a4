#include "model/settings.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "table/keyvalue.h"
#include "table/upgrade.h"

static const char *const rules[] = {"restatement", "bayes", "greedy", "agnostic", "oracle", NULL};
static const char *const replans[] = {"reactive", "lazy", NULL};
static const char *const objectives[] = {"shockwave", "paper", NULL};
static const char *const solvers[] = {"auto", "price", "glpk", NULL};

const struct sw_settings sw_settings_default = {
    .now = NAN,
    .learn = true,
    .guess_s = 1800,
    .seed = 1,
    .wait_target_s = 86400,
    .half_life_s = 7 * 86400,
    .round_s = 120,
    .restart_s = 20,
    .window = 20,
    .guard = true,
    .k = 5,
    .lambda = 1e-3,
    .gap = 1e-4,
    .effort = 1,
    .time_limit_s = 15,
    .repack = true,
};

#define SETTING(name, type, member) SW_FIELD(name, type, struct sw_settings, member)

const struct sw_setting sw_setting_list[] = {
    {SW_PREDICT | SW_ESTIMATE | SW_LEASE,
	{SETTING("now", SW_TIME, now), 0, SW_MAX_SECONDS, .argument = "TIME",
	    .help = "the moment to plan from, in seconds"}},
    {SW_PREDICT,
	{SETTING("rule", SW_WORD, rule), .words = rules, .help = "how regimes are forecast"}},
    {SW_PREDICT, {SETTING("learn", SW_BOOL, learn), .help = "learn from other jobs"}},
    {SW_PREDICT,
	{SETTING("guess", SW_SECONDS, guess_s), 1e-3, SW_MAX_SECONDS, .argument = "S",
	    .help = "time left for a new job of which nothing is known"}},
    {SW_PREDICT,
	{SETTING("noise", SW_REAL, noise), 0, 1, .argument = "P",
	    .help = "for studies: scale each forecast by a factor in 1 +- P"}},
    {SW_PREDICT,
	{SETTING("seed", SW_INT, seed), 0, SW_MAX_INT, .argument = "N",
	    .help = "seed of anything random"}},
    {SW_ESTIMATE,
	{SETTING("wait-target", SW_SECONDS, wait_target_s), 1, SW_MAX_SECONDS, .argument = "S",
	    .help = "wait after which a short job goes first"}},
    {SW_BUDGET,
	{SETTING("half-life", SW_SECONDS, half_life_s), 0, SW_MAX_SECONDS, .argument = "S",
	    .help = "time in which past usage halves; 0 is never"}},
    {SW_BUDGET | SW_SOLVE,
	{SETTING("round", SW_SECONDS, round_s), 1e-2, 1e7, .argument = "S",
	    .help = "length of a round"}},
    {SW_SOLVE,
	{SETTING("window", SW_INT, window), 1, SW_MAX_WINDOW, .argument = "N",
	    .help = "rounds to plan"}},
    {SW_PREDICT | SW_ESTIMATE | SW_SOLVE | SW_PLACE,
	{SETTING("restart", SW_SECONDS, restart_s), 0, 1e7, .argument = "S",
	    .help = "time lost at each start of a job with no restart_s"}},
    {SW_SOLVE,
	{SETTING("min-lease", SW_SECONDS, min_lease_s), 0, SW_MAX_SECONDS, .argument = "S",
	    .help = "preempt no job sooner after its start"}},
    {SW_SOLVE,
	{SETTING("objective", SW_WORD, objective), .words = objectives,
	    .help = "what the market maximises"}},
    {SW_SOLVE, {SETTING("guard", SW_BOOL, guard), .help = "favour the jobs that set the makespan"}},
    {SW_SOLVE,
	{SETTING("k", SW_REAL, k), 0, 100, .argument = "X",
	    .help = "exponent of rho in the paper's objective"}},
    {SW_SOLVE,
	{SETTING("lambda", SW_REAL, lambda), 0, 1e9, .argument = "X",
	    .help = "weight of the makespan in the paper's objective"}},
    {SW_SOLVE,
	{SETTING("replan", SW_WORD, replan), .words = replans,
	    .help = "lazy follows the last plan while it holds"}},
    {SW_SOLVE,
	{SETTING("solver", SW_WORD, solver), .words = solvers,
	    .help = "auto calls GLPK if prices leave a gap"}},
    {SW_SOLVE,
	{SETTING("gap", SW_REAL, gap), 0, 1e9, .argument = "X",
	    .help = "relative gap that is good enough"}},
    {SW_SOLVE,
	{SETTING("effort", SW_REAL, effort), 0, 1e9, .argument = "X",
	    .help = "repeatable limit on GLPK's work"}},
    {SW_SOLVE,
	{SETTING("time-limit", SW_SECONDS, time_limit_s), 0, 1e6, .argument = "S",
	    .help = "limit on GLPK's time"}},
    {SW_PLACE,
	{SETTING("repack", SW_BOOL, repack), .help = "move running jobs to make room for a gang"}},
    {SW_LEASE,
	{SETTING("lapse-missing", SW_FLAG, lapse_missing),
	    .help = "lapse the leases of jobs that have no row"}},
    {0},
};

_Static_assert(SW_COUNT(sw_setting_list) <= 64, "each setting needs a bit of `given`");

static uint64_t
bit_of(const struct sw_setting *setting)
{
	return UINT64_C(1) << (setting - sw_setting_list);
}

const struct sw_setting *
sw_setting_find(const char *name)
{
	for (const struct sw_setting *s = sw_setting_list; s->field.name != NULL; s++)
		if (strcmp(s->field.name, name) == 0)
			return s;
	return NULL;
}

int
sw_settings_give(struct sw_settings *settings, const struct sw_setting *setting, const char *text,
    struct sw_error *e)
{
	settings->given |= bit_of(setting);
	return sw_field_parse(&setting->field, text, settings, NULL, e);
}

bool
sw_settings_given(const struct sw_settings *settings, const char *name)
{
	const struct sw_setting *setting = sw_setting_find(name);

	return setting != NULL && (settings->given & bit_of(setting)) != 0;
}

static const struct sw_field format_field = {
    .name = "format", .type = SW_INT, .min = 1, .max = SW_MAX_INT};

static int
check_format(const struct sw_keyvalue *row, struct sw_error *e)
{
	int format = 1;

	if (strcmp(row->key, "format") != 0 || row->value == NULL)
		return 0;
	if (sw_field_parse(&format_field, row->value, &format, NULL, e) == -1)
		return sw_fail_in(e, "format");
	if (format > SW_FORMAT)
		return sw_fail(e, "format: %d is newer than this release, which reads up to %d",
		    format, SW_FORMAT);
	return 0;
}

static int
apply(struct sw_settings *settings, const struct sw_keyvalue *row, struct sw_error *e)
{
	const struct sw_setting *s = sw_setting_find(row->key);
	struct sw_settings ignored = {0}; /* a value that an option overrides is still checked */

	if (s == NULL && strcmp(row->key, "format") != 0 && !sw_upgrade_is_retired(row->key))
		return sw_fail(e, "key: '%.80s' is not a setting", row->key);
	if (s == NULL || row->value == NULL)
		return 0;
	if (sw_settings_give(settings->given & bit_of(s) ? &ignored : settings, s, row->value, e) ==
	    -1)
		return sw_fail_in(e, "%s", row->key);
	return 0;
}

int
sw_settings_read(struct sw_settings *settings, const char *path, struct sw_error *e)
{
	struct sw_arena arena = {0};
	size_t count;
	const struct sw_keyvalue *row = sw_keyvalue_read_rows(path, SW_AS_SAVED, &count, &arena, e);
	int status = row != NULL ? 0 : -1;

	/* Check the format first: it explains why a newer release's keys are not known. */
	for (size_t i = 0; status == 0 && i < count; i++)
		if (check_format(&row[i], e) == -1)
			status = sw_fail_in(e, "%s:%zu", path, row[i].line);
	for (size_t i = 0; status == 0 && i < count; i++)
		if (apply(settings, &row[i], e) == -1)
			status = sw_fail_in(e, "%s:%zu", path, row[i].line);
	sw_arena_free(&arena);
	return status;
}

int
sw_settings_write_some(const struct sw_settings *settings,
    bool (*wanted)(const struct sw_settings *, const char *key), const char *path,
    struct sw_error *e)
{
	struct stored_settings {
		int format; /* first, as format_field has no offset */
		struct sw_settings settings;
	} stored = {SW_FORMAT, *settings};
	struct sw_field fields[SW_COUNT(sw_setting_list) + 1] = {0}, *f = fields;

	if (wanted == NULL || wanted(settings, "format"))
		*f++ = format_field;
	for (const struct sw_setting *s = sw_setting_list; s->field.name != NULL; s++)
		if (wanted == NULL || wanted(settings, s->field.name)) {
			*f = s->field;
			f->offset += offsetof(struct stored_settings, settings);
			f++->help = NULL;
		}
	return sw_keyvalue_write(fields, path, &stored, e);
}

int
sw_settings_write(const struct sw_settings *settings, const char *path, struct sw_error *e)
{
	return sw_settings_write_some(settings, NULL, path, e);
}
