#include "live/outlook.h"

#include <math.h>

#include "live/assemble.h"
#include "sim/sim.h"

enum { PASSES = 6, COARSER = 8, LEAST_ROUNDS = 20, MOST_ROUNDS = 2000 };

#define LONGEST_ROUND_S 1e7

/* Fills in what is still unknown, and returns whether a longer look could tell more. */
static bool
harvest(struct sw_prospect *prospect, size_t count, const struct sw_sim *sim)
{
	struct sw_index wanted = {0};
	bool open = false;

	for (size_t i = 0; i < count; i++)
		sw_index_add(&wanted, prospect[i].job, i);
	for (size_t id = 0; id < sim->ids; id++) {
		size_t i = sw_index_find(&wanted, sim->results.row[id].job);

		if (i == SW_NONE)
			continue;
		if (isnan(prospect[i].start))
			prospect[i].start = sim->results.row[id].start;
		if (isnan(prospect[i].finish))
			prospect[i].finish = sim->results.row[id].finish;
		open |= isnan(prospect[i].finish);
	}
	sw_index_free(&wanted);
	return open && sim->world.jobs.count > 0;
}

/* Returns 1 if a longer look could tell more, 0 or -1. */
static int
look(struct sw_prospect *prospect, size_t count, struct sw_snapshot *start, double stretch,
    double effort, struct sw_error *e)
{
	struct sw_sim_options options = sw_sim_defaults;
	double rounds = effort / PASSES / fmax(1, (double)start->jobs.count);
	struct sw_sim sim;

	start->settings.round_s = fmin(start->settings.round_s * stretch, LONGEST_ROUND_S);
	options.until_s = start->settings.round_s * fmin(fmax(rounds, LEAST_ROUNDS), MOST_ROUNDS);

	int status = sw_sim_load(&sim, &options, start, NULL, e) == -1 || sw_sim_run(&sim, e) == -1
	    ? -1
	    : harvest(prospect, count, &sim);

	sw_sim_free(&sim);
	return status;
}

int
sw_outlook(struct sw_prospect *prospect, size_t count, const struct sw_record *record,
    struct sw_state *state, double effort, struct sw_error *e)
{
	int status = 1;

	for (size_t i = 0; i < count; i++)
		prospect[i].start = prospect[i].finish = NAN;
	for (int pass = 0; pass < PASSES && status == 1; pass++) {
		struct sw_snapshot start;

		if ((status = sw_assemble_read(&start, record, state, e)) == 0)
			status = look(prospect, count, &start, pow(COARSER, pass), effort, e);
		sw_snapshot_free(&start);
	}
	return status == -1 ? -1 : 0;
}
