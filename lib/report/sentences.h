/* The words that sw-compare's verdicts share. All text that is returned is in the arena. */
#ifndef SW_REPORT_SENTENCES_H
#define SW_REPORT_SENTENCES_H

#include "report/compare.h"

struct sw_page {
	const struct sw_comparison *c;
	struct sw_writer w;
	struct sw_arena arena;
};

/* "1 job", "2 jobs". */
const char *sw_say_count(struct sw_page *p, double count, const char *noun);

/* "3 minutes". */
const char *sw_say_duration(struct sw_page *p, double seconds);

/* "from 3 minutes to 2 minutes (-33%)". */
const char *sw_say_change(struct sw_page *p, double from_s, double to_s);

/* The same for a group's average wait in a run, against the simulated Slurm. */
const char *sw_say_effect(struct sw_page *p, const struct sw_job_group *g, int run);

/* "user ann", "jobs of 5-8 GPUs". */
const char *sw_say_group(struct sw_page *p, const struct sw_job_group *g);

/* A list that names its first few items. A zeroed one is empty. */
struct sw_short_list {
	const char *text;
	size_t count;
};

void sw_say_item(
    struct sw_page *p, struct sw_short_list *list, const char *separator, const char *item);

/* Writes the paragraph on what the simulated Slurm was not told, and what it leaves out. */
void sw_say_model(struct sw_page *p);

#endif
