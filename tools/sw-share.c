#include <math.h>

#include "cli/cli.h"
#include "fairshare/algorithm.h"
#include "slurm-parse/sshare.h"
#include "slurm-sched/usage.h"

struct options {
	struct sw_tree_source tree;
	const char *config, *jobs, *sacct, *qos, *billing, *user;
	struct sw_share_rule rule;
	double now, idle_s, target;
};

static const char *const algorithms[] = {"tree", "classic", "oblivious", "agave", NULL};

#define OPTION(name, type, member) SW_FIELD(name, type, struct options, member)
#define FILE_OPTION(name, member) OPTION(name, SW_TEXT, member), .argument = "FILE"

static const struct sw_field options[] = {
    SW_TREE_OPTIONS(struct options),
    {FILE_OPTION("config", config), .help = "slurm.conf, or what scontrol shows of it"},
    {OPTION("algorithm", SW_WORD, rule.algorithm), .words = algorithms,
	.help = "how the factor is worked out"},
    {OPTION("dampening", SW_REAL, rule.dampening), 1e-9, 1e9, .argument = "N",
	.help = "divides the exponent of the factor"},
    {OPTION("half-life", SW_SECONDS, rule.half_life_s), 0, SW_MAX_SECONDS, .argument = "S",
	.help = "time in which past usage halves; 0 is never"},
    {FILE_OPTION("jobs", jobs), .help = "take usage from a table of past jobs"},
    {FILE_OPTION("sacct", sacct), .help = "take usage from sacct -a -D -P"},
    {OPTION("now", SW_TIME, now), 0, SW_MAX_SECONDS, .argument = "TIME",
	.help = "the moment to which their usage is decayed"},
    {OPTION("billing", SW_TEXT, billing), .argument = "LIST",
	.help = "their billing weights, such as cpu=1,gres/gpu=10"},
    {FILE_OPTION("qos", qos), .help = "the output of sacctmgr -P show qos"},
    {OPTION("user", SW_NAME, user), .argument = "NAME", .help = "only this user"},
    {OPTION("idle", SW_SECONDS, idle_s), 0, SW_MAX_SECONDS, .argument = "S",
	.help = "look ahead, to when the user has run nothing for so long"},
    {OPTION("target", SW_REAL, target), 0, 1, .argument = "X",
	.help = "say how long the user must idle for this factor"},
    {0},
};

static const struct sw_tool tool = {
    .name = "sw-share",
    .synopsis = "--sshare FILE | --accounts FILE [--algorithm NAME] [OPTION ...]",
    .summary = "Work out Slurm's fair-share factor for each association.",
    .options = options,
};

static void
check_usage(const struct options *opt, struct sw_tres *weights)
{
	bool past = opt->jobs != NULL || opt->sacct != NULL;
	struct sw_error e;

	if (sw_sshare_usage_error(&opt->tree) != NULL)
		sw_cli_usage(&tool, "%s", sw_sshare_usage_error(&opt->tree));
	if (opt->tree.sshare == NULL && opt->tree.accounts == NULL)
		sw_cli_usage(&tool, "give either --sshare or --accounts");
	if (opt->jobs != NULL && opt->sacct != NULL)
		sw_cli_usage(&tool, "give either --jobs or --sacct");
	if (past && isnan(opt->now))
		sw_cli_usage(&tool, "past jobs need --now");
	if (!past && (!isnan(opt->now) || opt->billing != NULL || opt->qos != NULL))
		sw_cli_usage(&tool, "--now, --billing and --qos go with --jobs or --sacct");
	if (!isnan(opt->target) && opt->user == NULL)
		sw_cli_usage(&tool, "--target needs --user");
	if (sw_tres_read(opt->billing, SW_TRES_WEIGHTS, weights, &e) == -1)
		sw_cli_usage(&tool, "--billing: %s", e.text);
}

/* The command line wins over the configuration. */
static struct sw_share_rule
choose_rule(const struct sw_share_rule *given, const struct sw_slurm_config *config)
{
	struct sw_share_rule rule = sw_share_rule_of(config);

	if (given->algorithm != -1)
		rule.algorithm = given->algorithm;
	if (!isnan(given->dampening))
		rule.dampening = given->dampening;
	if (!isnan(given->half_life_s))
		rule.half_life_s = given->half_life_s;
	return rule;
}

static int
run(const struct options *opt, struct sw_tree *tree, struct sw_billing *billing, struct sw_error *e)
{
	struct sw_share_rule rule = choose_rule(&opt->rule, billing->config);

	billing->decay = sw_share_decay(&rule);
	billing->since = sw_usage_last_reset(billing->config, billing->now);
	if (sw_sshare_load(tree, &opt->tree, e) == -1 ||
	    (opt->jobs != NULL && sw_usage_from_table(tree, opt->jobs, billing, e) == -1) ||
	    (opt->sacct != NULL && sw_usage_from_sacct(tree, opt->sacct, billing, e) == -1))
		return -1;
	if (opt->idle_s > 0)
		sw_share_idle(tree, &rule, opt->user, opt->idle_s);
	return sw_share_report(tree, &rule, opt->user, opt->target, e);
}

int
main(int argc, char *argv[])
{
	struct options opt = {.rule = {-1, NAN, NAN}, .now = NAN, .target = NAN};
	struct sw_slurm_config config = {0};
	struct sw_qos_list qos = {0};
	struct sw_billing billing = {.config = &config, .qos = &qos};
	struct sw_tree tree = {0};
	struct sw_error e;
	int status = -1;

	sw_cli_parse(&tool, argc, argv, &opt);
	check_usage(&opt, &billing.weights);
	billing.now = opt.now;
	if (sw_slurm_config_read(&config, opt.config, &e) == 0 &&
	    sw_qos_read(&qos, opt.qos, &e) == 0)
		status = run(&opt, &tree, &billing, &e);
	if (status == 0 && tree.warning != NULL) {
		sw_error_set(&e, "%s", tree.warning);
		sw_cli_warn(&tool, &e);
	}
	sw_tree_free(&tree);
	sw_qos_free(&qos);
	sw_slurm_config_free(&config);
	return sw_cli_finish(&tool, status, &e);
}
