#include "slurm-sched/usage.h"

#include <math.h>
#include <string.h>
#include <strings.h>
#include <time.h>

#include "slurm-parse/sacct.h"
#include "table/reader.h"

struct past_run {
	const char *account, *user, *partition, *qos, *tres;
	double start, finish, run_s, cpus, gpus;
};

#define RUN(name, type, member) SW_FIELD(name, type, struct past_run, member)

static const struct sw_field run_fields[] = {
    {RUN("account", SW_NAME, account)},
    {RUN("user", SW_NAME, user)},
    {RUN("partition", SW_NAME, partition)},
    {RUN("qos", SW_NAME, qos)},
    {RUN("tres", SW_TEXT, tres)},
    {RUN("start", SW_TIME, start), 0, SW_MAX_SECONDS},
    {RUN("finish", SW_TIME, finish), 0, SW_MAX_SECONDS},
    {RUN("run_s", SW_SECONDS, run_s), 0, SW_MAX_SECONDS},
    {RUN("cpus", SW_REAL, cpus), 0, SW_MAX_INT},
    {RUN("gpus", SW_REAL, gpus), 0, SW_MAX_INT},
    {0},
};

struct sw_share_rule
sw_share_rule_of(const struct sw_slurm_config *config)
{
	int algorithm = config->flags & SW_NO_FAIR_TREE ? SW_CLASSIC : SW_FAIR_TREE;

	return (struct sw_share_rule){config->flags & SW_DEPTH_OBLIVIOUS ? SW_OBLIVIOUS : algorithm,
	    config->dampening, config->half_life_s};
}

double
sw_usage_last_reset(const struct sw_slurm_config *config, double now)
{
#define EVERY(period)                                                                              \
	(strcasecmp(sw_slurm_config_value(config, "PriorityUsageResetPeriod"), period) == 0)
	int months = EVERY("YEARLY") ? 12 : EVERY("QUARTERLY") ? 3 : EVERY("MONTHLY") ? 1 : 0;
	struct tm day;

	if (isnan(now) || (months == 0 && !EVERY("WEEKLY") && !EVERY("DAILY")) ||
	    localtime_r(&(time_t){(time_t)now}, &day) == NULL)
		return 0;
	return (double)mktime(&(struct tm){.tm_year = day.tm_year,
	    .tm_mon = day.tm_mon - (months > 0 ? day.tm_mon % months : 0),
	    .tm_mday = months > 0 ? 1 : day.tm_mday - (EVERY("WEEKLY") ? day.tm_wday : 0),
	    .tm_isdst = -1});
#undef EVERY
}

double
sw_usage_decayed_s(double start, double end, double now, double decay)
{
	end = fmin(end, now);
	if (end <= start)
		return 0;
	if (decay == 0)
		return end - start;
	return exp(-decay * (now - end)) * -expm1(-decay * (end - start)) / decay;
}

/* With MAX_TRES, only the largest cost among a node's resources counts. Global ones are added. */
static double
billable_tres(const struct sw_tres *held, const struct sw_tres *weights, unsigned flags)
{
	double sum = 0, largest = 0;

	for (const struct sw_tres_item *w = weights->item; w < weights->item + weights->count;
	     w++) {
		bool gres = strncmp(w->name, "gres/", 5) == 0;
		bool of_node = gres ? !(flags & SW_MAX_TRES_GRES) : strchr(w->name, '/') == NULL;
		double cost = w->value * sw_tres_amount(held, w->name);

		if ((flags & SW_MAX_TRES) && of_node)
			largest = fmax(largest, cost);
		else
			sum += cost;
	}
	return sum + largest;
}

double
sw_usage_units(const struct sw_billing *b, const char *name, const struct sw_tres *held)
{
	const struct sw_partition *partition = sw_slurm_partition(b->config, name);

	if (b->weights.count > 0)
		return billable_tres(held, &b->weights, b->config->flags);
	if (partition != NULL && partition->billing.count > 0)
		return billable_tres(held, &partition->billing, b->config->flags);
	if (sw_tres_get(held, "billing") > 0)
		return sw_tres_get(held, "billing");
	return sw_tres_get(held, "cpu") > 0 ? sw_tres_get(held, "cpu") : sw_tres_gpus(held, NULL);
}

/* As in Slurm, the usage of a user who has left stays with the account. */
static int
charge(struct sw_tree *tree, const struct sw_billing *b, const struct past_run *run,
    const struct sw_tres *held, struct sw_error *e)
{
	size_t i = sw_tree_find(tree, run->account, run->user, run->partition);
	double end = isnan(run->run_s) ? run->finish : run->start + run->run_s;
	struct sw_qos qos;

	if (i == SW_NONE && (i = sw_tree_find(tree, run->account, NULL, NULL)) == SW_NONE)
		return sw_fail(e, "%s: '%.80s' is not in %s", run->account ? "account" : "user",
		    run->account    ? run->account
			: run->user ? run->user
				    : "",
		    tree->file);
	if (sw_qos_find(b->qos, run->qos, &qos, e) == -1)
		return -1;
	if (!isnan(run->start))
		sw_tree_charge(tree, i,
		    sw_usage_units(b, run->partition, held) * qos.usage_factor *
			sw_usage_decayed_s(fmax(run->start, b->since), end, b->now, b->decay));
	return 0;
}

static void
reset_usage(struct sw_tree *tree)
{
	for (size_t i = 0; i < tree->count; i++)
		tree->assoc[i].usage = 0;
}

static int
charge_row(
    struct sw_tree *tree, const struct sw_billing *b, struct past_run *run, struct sw_error *e)
{
	struct sw_tres held;

	if (run->finish < run->start)
		return sw_fail(e, "finish: %.15g is before start, %.15g", run->finish, run->start);
	if (isnan(run->start))
		run->start = run->finish - run->run_s;
	if (isnan(run->start) && !(isnan(run->finish) && isnan(run->run_s)))
		return sw_fail(e, "start: a job that ran needs it, or both finish and run_s");
	if (sw_tres_compose(run->tres, run->cpus, run->gpus, &held, e) == -1)
		return sw_fail_in(e, "tres");
	return charge(tree, b, run, &held, e);
}

int
sw_usage_from_table(
    struct sw_tree *tree, const char *path, const struct sw_billing *b, struct sw_error *e)
{
	static const struct past_run blank = {.start = NAN, .finish = NAN, .run_s = NAN};
	struct sw_reader r;
	int got = sw_reader_open(&r, path, "user", e);

	reset_usage(tree);
	if (got == 0 && sw_reader_column(&r, "start") == SW_NONE &&
	    sw_reader_column(&r, "finish") == SW_NONE)
		got = sw_reader_fail(&r, e, "no column start or finish");
	if (got == 0)
		sw_reader_bind(&r, run_fields);
	for (struct past_run run = blank;
	     got == 0 && (got = sw_reader_next(&r, &run, NULL, e)) == 1; run = blank)
		if ((got = charge_row(tree, b, &run, e)) == -1)
			sw_error_prefix(e, "%s:%zu", r.lines.name, r.lines.number);
	sw_reader_close(&r);
	return got;
}

int
sw_usage_from_sacct(
    struct sw_tree *tree, const char *path, const struct sw_billing *b, struct sw_error *e)
{
	struct sw_listing l;
	struct sw_sacct_row row;
	int got = sw_sacct_open(
	    &l, path, "JobID/JobIDRaw User Account Start End/Elapsed/ElapsedRaw AllocTRES", e);

	reset_usage(tree);
	while (got != -1 && (got = sw_sacct_next(&l, &row, e)) == 1) {
		if (row.id.step != NULL || isnan(row.job.start) ||
		    sw_sacct_is_runaway(
			&row, isnan(row.run_s) ? b->now - row.job.start : row.run_s))
			continue;

		struct past_run run = {row.job.account, row.job.user, row.job.partition,
		    row.job.qos, .start = row.job.start, .finish = row.job.end, .run_s = row.run_s};

		if (charge(tree, b, &run, &row.tres, e) == -1)
			got = sw_listing_fail_at(&l, SW_NONE, e);
	}
	sw_listing_close(&l);
	return got;
}
