/* Trackable resources: cpu=4,mem=16G,gres/gpu=2,gres/gpu:a100=2, and lists of weights for them. */
#ifndef SW_SLURM_PARSE_TRES_H
#define SW_SLURM_PARSE_TRES_H

#include "base/error.h"

enum { SW_TRES_MAX = 512, SW_TRES_NAME = 80 };

struct sw_tres {
	int count;
	struct sw_tres_item {
		char name[SW_TRES_NAME]; /* in lower case, with gres/gpu for an older gres:gpu */
		double value;            /* memory is in megabytes */
	} item[SW_TRES_MAX];
};

/* Zeros are left out. A failure gives the cause; the caller adds the place. */
int sw_tres_parse(const char *text, struct sw_tres *tres, struct sw_error *e);

/* The same for weights, where mem=0.25G means 0.25 for each gigabyte. */
int sw_tres_weights(const char *text, struct sw_tres *tres, struct sw_error *e);

/* The same for the weights of a priority, which may be negative. */
int sw_tres_signed_weights(const char *text, struct sw_tres *tres, struct sw_error *e);

/* Reads a Gres or --gres: gpu:a100:4(S:0-1),gpu:2 gives gres/gpu:a100=4,gres/gpu=6. */
int sw_tres_gres(const char *text, struct sw_tres *tres, struct sw_error *e);

/* Adds to a count, which need not be there yet. The name is in lower case. */
int sw_tres_add(struct sw_tres *tres, const char *name, double value, struct sw_error *e);

/* The value under this lower-case name, or 0. */
double sw_tres_get(const struct sw_tres *tres, const char *name);

/* The same, but gres/gpu also counts GPUs that are listed only by type. */
double sw_tres_amount(const struct sw_tres *tres, const char *name);

/* The number after gres/gpu= in a list of limits, or NAN. */
double sw_tres_gpu_limit(const char *text);

/* Parses a list, which may be NULL, and adds these CPUs and GPUs if it has none. */
int sw_tres_compose(
    const char *text, double cpus, double gpus, struct sw_tres *tres, struct sw_error *e);

/*
 * The GPUs, each counted once whether it is listed with its type, without, or both. Unless type is
 * NULL it is set to their one type, inside *tres, or to NULL if they have none or several.
 */
double sw_tres_gpus(const struct sw_tres *tres, const char **type);

#endif
