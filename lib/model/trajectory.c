#include "model/trajectory.h"

#include <math.h>
#include <string.h>

void
sw_trajectory_add(struct sw_pairs *regimes, int batch, double epochs)
{
	if (epochs <= 0)
		return;
	if (regimes->count > 0 && regimes->pair[regimes->count - 1].batch == batch)
		regimes->pair[regimes->count - 1].value += epochs;
	else
		sw_pairs_add(regimes, batch, epochs);
}

void
sw_trajectory_copy(struct sw_pairs *to, const struct sw_pairs *from)
{
	to->count = 0;
	for (size_t i = 0; i < from->count; i++)
		sw_pairs_add(to, from->pair[i].batch, from->pair[i].value);
}

double
sw_trajectory_epochs(const struct sw_pairs *regimes)
{
	double sum = 0;

	for (size_t i = 0; i < regimes->count; i++)
		sum += regimes->pair[i].value;
	return sum;
}

double
sw_trajectory_epoch_s(const struct sw_pairs *epoch_s, int batch)
{
	const struct sw_pair *exact = sw_pairs_find(epoch_s, batch);
	double nearest = INFINITY, seconds = NAN;

	if (exact != NULL)
		return exact->value;
	for (size_t i = 0; i < epoch_s->count; i++) {
		double ratio = (double)epoch_s->pair[i].batch / batch;

		if (fmax(ratio, 1 / ratio) < nearest) {
			nearest = fmax(ratio, 1 / ratio);
			seconds = epoch_s->pair[i].value;
		}
	}
	return seconds;
}

double
sw_trajectory_seconds(const struct sw_pairs *regimes, const struct sw_pairs *epoch_s, double done)
{
	double seconds = 0, end = 0;

	for (size_t i = 0; i < regimes->count; i++) {
		const struct sw_pair *r = &regimes->pair[i];

		end += r->value;
		if (end > done)
			seconds +=
			    fmin(end - done, r->value) * sw_trajectory_epoch_s(epoch_s, r->batch);
	}
	return seconds;
}

double
sw_trajectory_advance(
    const struct sw_pairs *regimes, const struct sw_pairs *epoch_s, double done, double seconds)
{
	double end = 0;

	for (size_t i = 0; i < regimes->count; i++) {
		end += regimes->pair[i].value;
		if (end <= done)
			continue;

		double each_s = sw_trajectory_epoch_s(epoch_s, regimes->pair[i].batch);

		if (seconds < (end - done) * each_s)
			return done + seconds / each_s;
		seconds -= (end - done) * each_s;
		done = end;
	}
	return done;
}

double
sw_samples_per_epoch(const char *model)
{
	static const struct {
		const char *model;
		int samples;
	} sets[] = {{"ResNet-18", 50000}, {"ResNet-50", 100000}, {"Transformer", 10000},
	    {"LM", 59675}, {"Recommendation", 117907}};

	for (size_t i = 0; model != NULL && i < SW_COUNT(sets); i++)
		if (strcmp(sets[i].model, model) == 0)
			return sets[i].samples;
	return 0;
}
