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

enum sw_tres_kind {
	SW_TRES_AMOUNTS, /* zeros are left out */
	SW_TRES_LIMITS,
	SW_TRES_WEIGHTS, /* mem=0.25G means 0.25 for each gigabyte */
	SW_TRES_SIGNED_WEIGHTS,
};

/* The text may be NULL. A failure gives the cause; the caller adds the place. */
int sw_tres_read(
    const char *text, enum sw_tres_kind kind, struct sw_tres *tres, struct sw_error *e);

#define sw_tres_parse(text, tres, e) sw_tres_read(text, SW_TRES_AMOUNTS, tres, e)

/* Reads a Gres or --gres: gpu:a100:4(S:0-1),gpu:2 gives gres/gpu:a100=4,gres/gpu=6. */
int sw_tres_gres(const char *text, struct sw_tres *tres, struct sw_error *e);

/* Adds to a count, which need not be there yet. The name is in lower case. */
int sw_tres_add(struct sw_tres *tres, const char *name, double value, struct sw_error *e);

/* The value under this lower-case name, or 0. */
double sw_tres_get(const struct sw_tres *tres, const char *name);

/* The same, but gres/gpu also counts GPUs that are listed only by type. */
double sw_tres_amount(const struct sw_tres *tres, const char *name);

/* Parses a list, which may be NULL, and adds these CPUs and GPUs if it has none. */
int sw_tres_compose(
    const char *text, double cpus, double gpus, struct sw_tres *tres, struct sw_error *e);

/*
 * The GPUs, each counted once whether it is listed with its type, without, or both. Unless type is
 * NULL it is set to their one type, inside *tres, or to NULL if they have none or several.
 */
double sw_tres_gpus(const struct sw_tres *tres, const char **type);

#endif
