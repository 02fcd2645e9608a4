/* Slurm's text forms, with the values worked out by hand. */
#include <math.h>
#include <string.h>

#include "check.h"
#include "slurm-parse/tres.h"
#include "slurm-parse/values.h"

/* A value of -1 stands for a refusal. */
struct example {
	const char *text;
	double value;
};

static void
try_all(int (*parse)(const char *, double *, struct sw_error *), const struct example *x)
{
	for (; x->text != NULL; x++) {
		struct sw_error e;
		double got;

		if (parse(x->text, &got, &e) == -1)
			got = -1;
		CHECK(got == x->value || (isnan(got) && isnan(x->value)), "%s: %g", x->text, got);
	}
}

static int
tres_gpus(const char *text, double *gpus, struct sw_error *e)
{
	struct sw_tres tres;
	int status =
	    strstr(text, "cpu") ? sw_tres_parse(text, &tres, e) : sw_tres_gres(text, &tres, e);

	*gpus = sw_tres_gpus(&tres, NULL);
	return status;
}

static void
test_ids(void)
{
	struct sw_slurm_id id;
	struct sw_error e;

	CHECK(sw_slurm_id("11_3.batch", &id, &e) == 0 && id.job == 11 && id.task == 3 &&
		strcmp(id.step, "batch") == 0,
	    "a task's step");
	CHECK(sw_slurm_id("15+1", &id, &e) == 0 && id.component == 1 && !id.step, "a component");
	CHECK(sw_slurm_id("12_[1,3-4,8...]", &id, &e) == 0 && id.range && !id.step, "a cut range");
	CHECK(sw_slurm_id("12x", &id, &e) == -1 && sw_slurm_id("", &id, &e) == -1, "not ids");
}

static void
test_hosts(void)
{
	static const char *const want[] = {"g09", "g10", "g7", "login", "r1n1", "r2n1"};
	struct sw_arena arena = {0};
	struct sw_hosts hosts = {0};
	struct sw_error e;

	CHECK(sw_slurm_hosts("g[09-10,7],login,r[1-2]n[1]", &hosts, &arena, &e) == 0, "%s", e.text);
	CHECK(hosts.count == SW_COUNT(want), "%zu names", hosts.count);
	for (size_t i = 0; i < hosts.count; i++)
		CHECK(strcmp(hosts.name[i], want[i]) == 0, "%s", hosts.name[i]);
	CHECK(sw_slurm_hosts("g[2-1]", &hosts, &arena, &e) == -1, "backwards");
	CHECK(sw_slurm_hosts("g[1-2", &hosts, &arena, &e) == -1, "unclosed");
	sw_arena_free(&arena);
}

int
main(void)
{
	static const struct example durations[] = {{"30", 1800}, {"2:41", 161}, {"00:02:41", 161},
	    {"1-02:02:50", 93770}, {"7-0", 604800}, {"1-2:30", 95400}, {"UNLIMITED", INFINITY},
	    {"Partition_Limit", NAN}, {"1:2:3:4", -1}, {"1h", -1}, {0}};
	static const struct example times[] = {{"1798083418", 1798083418},
	    {"2026-12-24T03:36:58Z", 1798083418}, {"2026-12-24T09:06:58+0530", 1798083418},
	    {"2026-12-23T22:36:58", 1798083418}, {"Unknown", NAN}, {"2026-02-29T00:00:00", -1},
	    {"Ystday 12:00", -1},
	    /* Midnight in EST, whatever follows the end of a short date in memory. */
	    {"2026-1-1", 1767243600}, {"2026-1-1\0 Z-", 1767243600}, {0}};
	static const struct example gpus[] = {{"cpu=1,gres/gpu:a100=2,gres/gpu=2", 2},
	    {"cpu=1,gres/gpu:a100=2,gres/gpu:v100=1", 3}, {"cpu=1,gres/gpumem=8G", 0}, {"cpu=", -1},
	    {"gpu:a100:4(S:0,1),gpu:2", 6}, {"gres:gpu", 1}, {"gres/gpu:a100=3", 3},
	    {"gpu:(null):2(IDX:0-1)", 2}, {"gpu:2080ti", 1}, {"(null)", 0}, {0}};
	struct sw_tres tres;
	struct sw_error e;

	setenv("TZ", "EST5", 1);
	try_all(sw_slurm_duration, durations);
	try_all(sw_slurm_time, times);
	try_all(tres_gpus, gpus);
	CHECK(sw_tres_parse("mem=62.50G", &tres, &e) == 0 && sw_tres_get(&tres, "mem") == 64000,
	    "megabytes");
	CHECK(sw_tres_read("Mem=2G", SW_TRES_WEIGHTS, &tres, &e) == 0 &&
		sw_tres_get(&tres, "mem") == 1.0 / 512,
	    "a weight per gigabyte");
	test_ids();
	test_hosts();
	return 0;
}
