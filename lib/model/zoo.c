#include "model/zoo.h"

#include <string.h>

#include "model/trajectory.h"

enum { RESNET18, RESNET50, TRANSFORMER, LM, RECOMMENDATION };

static const struct sw_zoo_model models[] = {
    [RESNET18] = {"ResNet-18", 50000, 256},
    [RESNET50] = {"ResNet-50", 100000, 128},
    [TRANSFORMER] = {"Transformer", 10000, 128},
    [LM] = {"LM", 59675, 80},
    [RECOMMENDATION] = {"Recommendation", 117907, 8192},
};

enum { MOST_DOUBLINGS = 4, LAST_CRITICAL_EPOCH = 599 };

/* The epochs, from 0, at which GNS doubles on 1, 2 and 4 GPUs. Any other job never does. */
static const struct {
	int model, batch;
	int at[3][MOST_DOUBLINGS];
} doublings[] = {
    {RESNET18, 16, {{31, 41, 51, 71}, {21, 31, 91, 111}, {11, 21, 81, 91}}},
    {RESNET18, 32, {{21, 31, 51}, {11, 21, 41}, {21, 31, 61}}},
    {RESNET18, 64, {{11, 31}, {21, 41}, {11, 61}}},
    {RESNET18, 128, {{11}, {41}, {11}}},
    {RESNET50, 32, {{0}, {101, 111}, {131, 221}}},
    {RESNET50, 64, {{101}, {81}, {191}}},
    {LM, 5, {{31, 41, 61, 71}, {31, 51, 61, 71}, {11, 31, 71, 91}}},
    {LM, 10, {{11, 21, 41}, {11, 31, 41}, {11, 31, 61}}},
    {LM, 20, {{11, 41}, {31, 41}, {11, 61}}},
    {LM, 40, {{11}, {11}, {61}}},
    {RECOMMENDATION, 512, {{21, 41, 71, 91}}},
    {RECOMMENDATION, 1024, {{21, 51, 91}}},
    {RECOMMENDATION, 2048, {{21, 41}}},
    {RECOMMENDATION, 4096, {{41}}},
};

const struct sw_zoo_model *
sw_zoo_find(const char *name)
{
	for (size_t i = 0; i < SW_COUNT(models); i++)
		if (strcmp(models[i].name, name) == 0)
			return &models[i];
	return NULL;
}

static bool
is_accordion(const struct sw_zoo_model *model, enum sw_mode mode, int batch)
{
	return mode == SW_ACCORDION && model != &models[TRANSFORMER] && batch < model->cap;
}

void
sw_zoo_sizes(
    struct sw_pairs *profile, const struct sw_zoo_model *model, enum sw_mode mode, int batch)
{
	sw_pairs_add(profile, batch, 0);
	if (is_accordion(model, mode, batch))
		sw_pairs_add(profile, model->cap, 0);
	while (mode == SW_GNS && batch <= model->cap / 2)
		sw_pairs_add(profile, batch *= 2, 0);
}

static bool
is_critical(const struct sw_zoo_model *model, int batch, int epoch)
{
	int ten = epoch / 10;

	switch (model - models) {
	case RESNET18:
		return ten == 0 || ten == 15 || ten == 25;
	case RESNET50:
		return ten % 3 == 0;
	case RECOMMENDATION:
		return ten < (batch <= 1024 ? 3 : batch <= 2048 ? 4 : 1) || ten == 6 || ten == 8;
	default:
		return ten == 0;
	}
}

static void
add_epochs(struct sw_pairs *regimes, int batch, int epochs)
{
	if (epochs > 0)
		sw_trajectory_add(regimes, batch, epochs);
}

/* Accordion runs at the cap once past 30% of the epochs, except in critical ones. */
static void
add_accordion(struct sw_pairs *regimes, const struct sw_zoo_model *model, int batch, int epochs)
{
	int epoch = (int)(epochs * 0.3) + 1;

	add_epochs(regimes, batch, epoch);
	for (; epoch < epochs && epoch <= LAST_CRITICAL_EPOCH; epoch++)
		add_epochs(regimes, is_critical(model, batch, epoch) ? batch : model->cap, 1);
	add_epochs(regimes, model->cap, epochs - epoch);
}

/* In the authors' traces a job that gets to its second doubling ends with an epoch as it began. */
static void
add_gns(struct sw_pairs *regimes, const int at[MOST_DOUBLINGS], int batch, int epochs)
{
	int end = epochs - (at[1] > 0 && epochs > at[1]), done = 0, k = 0;

	for (; k < MOST_DOUBLINGS && at[k] > 0 && at[k] < end; done = at[k++])
		add_epochs(regimes, batch << k, at[k] - done);
	add_epochs(regimes, batch << k, end - done);
	add_epochs(regimes, batch, epochs - end);
}

void
sw_zoo_regimes(struct sw_pairs *regimes, const struct sw_zoo_model *model, enum sw_mode mode,
    int batch, int gpus, int epochs)
{
	static const int never[MOST_DOUBLINGS];
	const int *at = never;

	for (size_t i = 0; i < SW_COUNT(doublings) && mode == SW_GNS; i++)
		if (&models[doublings[i].model] == model && doublings[i].batch == batch &&
		    (gpus == 1 || gpus == 2 || gpus == 4))
			at = doublings[i].at[gpus / 2];
	if (is_accordion(model, mode, batch))
		add_accordion(regimes, model, batch, epochs);
	else
		add_gns(regimes, at, batch, epochs);
}
