#include "report/sentences.h"

#include <math.h>
#include <string.h>

#include "base/list.h"

enum { NAMED_ITEMS = 8 };

const char *
sw_say_count(struct sw_page *p, double count, const char *noun)
{
	return sw_arena_printf(&p->arena, "%.0f %s%s", count, noun, count == 1 ? "" : "s");
}

/* sw-plot rounds its labels in the same way. */
const char *
sw_say_duration(struct sw_page *p, double seconds)
{
	static const struct {
		double from_s, unit_s;
		const char *word;
	} units[] = {{3 * 86400, 86400, "days"}, {5400, 3600, "hours"}, {90, 60, "minutes"}};

	seconds = rint(seconds); /* as in the tables, from which the charts are drawn */
	for (size_t i = 0; i < SW_COUNT(units); i++) {
		double count = seconds / units[i].unit_s;

		if (seconds >= units[i].from_s)
			return sw_arena_printf(&p->arena, "%.15g %s",
			    count < 10 ? rint(10 * count) / 10 : rint(count), units[i].word);
	}
	return seconds > 0 ? sw_say_count(p, seconds, "second") : "under a second";
}

const char *
sw_say_change(struct sw_page *p, double from_s, double to_s)
{
	double percent = rint(100 * (rint(to_s) / fmax(1, rint(from_s)) - 1));
	const char *from = sw_say_duration(p, from_s), *to = sw_say_duration(p, to_s);

	if (strcmp(from, to) == 0)
		return sw_arena_printf(&p->arena, "from %s to the same", from);
	return percent != 0 && percent > -100 && percent < 1000 && rint(from_s) > 0
	    ? sw_arena_printf(&p->arena, "from %s to %s (%+.0f%%)", from, to, percent)
	    : sw_arena_printf(&p->arena, "from %s to %s", from, to);
}

const char *
sw_say_effect(struct sw_page *p, const struct sw_job_group *g, int run)
{
	return sw_say_change(p, sw_group_wait_s(g, SW_RUN_SLURM), sw_group_wait_s(g, run));
}

const char *
sw_say_group(struct sw_page *p, const struct sw_job_group *g)
{
	if (g->kind == SW_WIDTHS)
		return sw_arena_printf(
		    &p->arena, "jobs of %s GPU%s", g->name, strcmp(g->name, "1") == 0 ? "" : "s");
	return sw_arena_printf(&p->arena, "%s %s", sw_group_kind_words[g->kind], g->name);
}

void
sw_say_item(struct sw_page *p, struct sw_short_list *list, const char *separator, const char *item)
{
	if (list->count < NAMED_ITEMS)
		list->text = sw_list_append(list->text, separator, item, &p->arena);
	else if (list->count == NAMED_ITEMS)
		list->text = sw_list_append(list->text, " ", "and others", &p->arena);
	list->count++;
}

void
sw_say_model(struct sw_page *p)
{
	const struct sw_replay_inputs *in = &p->c->in;

	if (in->site.config == NULL)
		sw_writef(&p->w,
		    "Without --config this judges invented weights, not the site's, in a Slurm that backfills at once. ");
	if (in->site.qos == NULL)
		sw_writef(&p->w, "Without --qos no QOS has a priority or a limit. ");
	if (!p->c->has_shares)
		sw_writef(&p->w, "Without --sshare all shares are invented, and equal. ");
	if (in->site.assoc == NULL)
		sw_writef(&p->w, "Without --assoc no association has a limit. ");
	if (in->gpus_not_up > 0)
		sw_writef(&p->w,
		    "The replay lacks %s whose nodes were not up when the configuration was saved. ",
		    sw_say_count(p, in->gpus_not_up, "GPU"));
	if (in->merged)
		sw_writef(&p->w,
		    "The planner is replayed with --same-class ALL, since all jobs were of one class. Without that option, the weights leave it no room below a higher QOS. ");
	if (in->without_room > 0)
		sw_writef(&p->w,
		    "The weights leave no room to raise %s below a higher QOS: raise PriorityWeightQOS, or see --same-class. ",
		    sw_say_count(p, (double)in->without_room, "job"));
	if (in->ignores_raises)
		sw_writef(&p->w,
		    "The planner cannot steer priority/basic; it needs priority/multifactor. ");
	if (in->unmodelled != NULL)
		sw_writef(&p->w, "These settings affect waits and are not modelled: %s. ",
		    in->unmodelled);
	sw_writef(&p->w,
	    "The model leaves out %s%sthe nodes' CPUs and memory, jobs without GPUs, reservations and outages.\n",
	    p->c->cluster->source.by_node ? "" : "node boundaries, the nodes of partitions, ",
	    in->has_features ? "features, " : "");
}
