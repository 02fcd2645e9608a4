#include "model/reserved.h"

#include "model/fit.h"

struct sw_planned_run
sw_reserved_run(const struct sw_cluster *cluster, const struct sw_job *job, int pool,
    const struct sw_settings *settings)
{
	if (cluster->reservations == 0)
		return (struct sw_planned_run){job, job->now};

	double speed = pool == -1 || job->gpus == 0
	    ? 1
	    : sw_fit_speed(job, sw_fit_work_speed(job, &cluster->pool[pool], sw_job_width(job)));
	double run_s = sw_job_restart_s(job, settings->restart_s) + sw_fit_latest_s(job, speed);

	return (struct sw_planned_run){job, job->now, job->now + run_s, sw_reservation_bits(job)};
}

void
sw_reserved_put_off(struct sw_planned_run *run, double start)
{
	run->end += start - run->start;
	run->start = start;
}

static bool
in_the_way(const struct sw_reservation *r, const struct sw_planned_run *run)
{
	return (sw_reservation_holds(r, run->start) ||
		   (run->start < r->start && r->start < run->end && r->start != r->end)) &&
	    !sw_reservation_is_for(r, run->job);
}

double
sw_reserved_next_end(const struct sw_planned_run *run, const struct sw_cluster *cluster)
{
	double end = INFINITY;

	for (size_t i = 0; i < cluster->reservations; i++)
		if (in_the_way(&cluster->reservation[i], run))
			end = fmin(end, cluster->reservation[i].end);
	return end;
}

bool
sw_reserved_bars(const struct sw_planned_run *run, const struct sw_node *node, int gpu)
{
	bool own = false;

	for (size_t i = 0; i < node->reservations; i++) {
		const struct sw_reservation *r = node->reservation[i];
		bool has = sw_reservation_has(r, node, gpu);

		if (has && in_the_way(r, run))
			return true;
		own |= run->only_own && (has || gpu == -1) && sw_reservation_holds(r, run->start) &&
		    sw_reservation_is_for(r, run->job);
	}
	return run->only_own && !own;
}

const struct sw_reservation *
sw_reserved_largest(const struct sw_planned_run *run, const struct sw_node *node,
    const struct sw_reservation *other)
{
	for (size_t i = 0; i < node->reservations; i++) {
		const struct sw_reservation *r = node->reservation[i];

		if ((other == NULL || r->gpus > other->gpus) && in_the_way(r, run))
			other = r;
	}
	return other;
}

const char *
sw_reserved_words(const struct sw_reservation *r, double now, struct sw_arena *arena)
{
	return sw_arena_printf(arena, "reservation %s%s", r->name,
	    now < r->start ? ", which starts before the job could end" : "");
}
