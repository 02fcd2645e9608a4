/* On small random problems, every solver against a search of all matrices. */
#include "model/leases.h"
#include "solve/branch.h"
#include "solve/paper_value.h"
#include "world.h"

enum { SEEDS = 1500, MOST_JOBS = 4 };

static int with_choice; /* problems in which some job had several offers */

/* The epochs done after this much work, an epoch or what is left of one at a time. */
static double
walk(const struct sw_job *job, double work_s, double *epochs)
{
	double done = job->epochs_done;

	*epochs = 0;
	for (size_t i = 0; i < job->forecast.count; i++) {
		double each_s = sw_pairs_find(&job->epoch_s, job->forecast.pair[i].batch)->value;

		*epochs += job->forecast.pair[i].value;

		double step = fmin(fmax(*epochs - done, 0), work_s / each_s);

		done += step;
		work_s -= step * each_s;
	}
	return done;
}

/* The paper's objective, from its formula and not from the solver's tables. */
static double
paper_value(const struct sw_problem *p, const int *count)
{
	double sum = 0, spread_s = 0, longest_s = 0, z0 = 0, epochs;

	for (size_t j = 0; j < p->count; j++) {
		const struct sw_job *job = p->bidder[j].job;
		double work_s = fmax(0, 120.0 * count[j] - (p->bidder[j].running ? 0 : 20));
		double done = walk(job, work_s, &epochs),
		       left_s = fmax(0, job->remaining_s - work_s);

		sum += job->weight * pow(job->rho, 5) * log(fmax(done / epochs, 1e-6));
		spread_s += job->gpus * left_s / p->gpus;
		longest_s = fmax(longest_s, left_s);
		z0 += job->remaining_s;
	}
	return sum / ((double)p->count * p->gpus) -
	    p->settings->lambda * fmax(spread_s, longest_s) / z0;
}

/* The default objective, from its formula and not by the solver's own sums. */
static double
market_value(const struct sw_problem *p, const struct sw_schedule *x)
{
	double sum = 0;

	for (size_t j = 0; j < p->count; j++) {
		const struct sw_bidder *b = &p->bidder[j];
		const struct sw_offer *o = &b->offer[x->offer[j]];
		bool ran = b->lease_status == SW_STAYS && b->held == 0;
		int had = 0;

		if (ran && !o->present) {
			sum -= b->stop_cost;
			ran = false;
		}
		for (int t = 0; t < p->window; t++) {
			bool runs = x->run[j * p->window + t];

			if (runs && t >= b->held)
				sum += o->value * (p->window - t) / p->window;
			if (ran && !runs && (had < o->most || t == 0))
				sum -= b->stop_cost;
			had += ran = runs;
		}
	}
	return sum;
}

/* Steps to the next choice of offers. Returns false after the last. */
static bool
next_offers(const struct sw_problem *p, int *offer)
{
	for (size_t j = 0; j < p->count; j++)
		if ((offer[j] = (offer[j] + 1) % p->bidder[j].offers) != 0)
			return true;
	return false;
}

static void
set_rounds(struct sw_schedule *x, const struct sw_problem *p, unsigned bits)
{
	for (size_t j = 0; j < p->count; j++) {
		x->count[j] = 0;
		for (int t = 0; t < p->window; t++)
			x->count[j] += x->run[j * p->window + t] = bits >> (j * p->window + t) & 1;
	}
}

static double
brute_force(struct sw_snapshot *s, int seed)
{
	struct sw_problem p;
	struct sw_schedule x;
	struct sw_error e;
	double best = -INFINITY, by_formula = 0;

	CHECK(sw_solve_open(&p, &s->jobs, &s->cluster, &s->settings, &e) == 0, "%s", e.text);
	if (p.paper)
		sw_paper_tabulate(&p);
	sw_schedule_init(&x, &p);
	with_choice += p.choice;
	do {
		for (unsigned bits = 0; bits < 1U << p.count * p.window; bits++) {
			set_rounds(&x, &p, bits);
			if (!sw_problem_allows(&p, &x))
				continue;

			double value =
			    p.paper ? sw_paper_objective(&p, x.count) : market_value(&p, &x);

			if (value > best) {
				best = value;
				by_formula =
				    p.paper && p.count > 0 ? paper_value(&p, x.count) : value;
			}
		}
	} while (next_offers(&p, x.offer));
	CHECK(fabs(by_formula - best) <= 1e-4 * fabs(best) + 1e-6,
	    "seed %d: %.9g by the formula, %.9g by the tables", seed, by_formula, best);
	sw_schedule_free(&x);
	sw_problem_free(&p);
	return best;
}

/* The simulator's shortcut must give the round 0 that the whole plan has just given. */
static void
check_shortcut(struct sw_snapshot *s, int seed)
{
	struct sw_job whole[MOST_JOBS];
	struct sw_error e;

	for (size_t j = 0; j < s->jobs.count; j++)
		whole[j] = s->jobs.job[j];
	CHECK(sw_solve_round(&s->jobs, &s->cluster, &s->settings, &e) == 0, "%s", e.text);
	for (size_t j = 0; j < s->jobs.count; j++)
		CHECK(s->jobs.job[j].request == whole[j].request &&
			(!whole[j].request ||
			    (s->jobs.job[j].pool == whole[j].pool &&
				s->jobs.job[j].width == whole[j].width)),
		    "seed %d: %s", seed, whole[j].name);
}

int
main(void)
{
	static const struct {
		int solver;
		double gap, effort;
	} ways[] = {{SW_SOLVER_PRICE, 1e-4, 1}, {SW_SOLVER_AUTO, 1e-4, 1},
	    {SW_SOLVER_AUTO, 2e-4, 1}, {SW_SOLVER_AUTO, 0.05, 1}, {SW_SOLVER_AUTO, 0, 1},
	    {SW_SOLVER_GLPK, 0, 1}, {SW_SOLVER_GLPK, 0, 3e-5}};
	int short_of_optimum = 0;

	for (int seed = 1; seed <= SEEDS; seed++) {
		struct sw_snapshot s;
		double optimum = NAN;

		random_world(&s, seed, &(struct world_size){MOST_JOBS, 2, 3, seed % 2 == 0});
		for (size_t i = 0; i < SW_COUNT(ways); i++) {
			s.settings.solver = ways[i].solver;
			s.settings.gap = ways[i].gap;
			s.settings.effort = ways[i].effort;

			struct sw_plan plan = must_plan(&s, seed);
			struct sw_stats r = plan.stats;

			check_shortcut(&s, seed);
			optimum = i == 0 ? brute_force(&s, seed) : optimum;

			double slack = 1e-9 * fabs(optimum), behind = optimum - r.objective;

			CHECK(r.bound >= optimum - slack, "seed %d way %zu: %.17g", seed, i,
			    r.bound - optimum);
			CHECK(behind >= -slack, "seed %d way %zu", seed, i);
			CHECK(behind <= r.gap * fabs(r.objective) + slack, "seed %d way %zu", seed,
			    i);
			if (ways[i].solver != SW_SOLVER_PRICE && ways[i].effort == 1 &&
			    sw_branch_decides(&s.settings))
				CHECK(r.gap <= ways[i].gap && r.stopped == SW_STOP_GAP,
				    "seed %d way %zu: gap %g, stop %d", seed, i, r.gap, r.stopped);
			short_of_optimum += i == 0 && behind > slack;
			sw_actions_free(&plan.actions);
		}
		sw_snapshot_free(&s);
	}
	CHECK(short_of_optimum > 10, "prices alone missed only %d: GLPK was hardly tried",
	    short_of_optimum);
	CHECK(with_choice > 10, "only %d problems had a choice of offers", with_choice);
	return 0;
}
