/* Epoch times by batch size, width and type, as the text of sw-priors(5) and pooled by model. */
#ifndef SW_PREDICT_MEASURED_H
#define SW_PREDICT_MEASURED_H

#include "model/log.h"

/* A list of measurements. A zeroed one is empty, and its holder frees `item`. */
struct sw_measurements {
	struct sw_measurement *item;
	size_t count, room;
};

/* The log's measurements as batch/gpus/type:seconds,... in the arena; NULL if it has none. */
const char *sw_measured_text(const struct sw_log *log, struct sw_arena *arena);

/* Appends the items of such a text, which may be NULL. Their types are put in the arena. */
int sw_measured_parse(
    struct sw_measurements *list, const char *text, struct sw_arena *arena, struct sw_error *e);

void sw_measured_add(struct sw_measurements *list, struct sw_measurement item);

/* Leaves the median of each batch size, width and type, in that order. */
void sw_measured_keep_medians(struct sw_measurements *list);

#endif
