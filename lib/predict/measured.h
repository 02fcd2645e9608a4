/* Epoch times by batch size, width and type, as the text of sw-priors(5) and pooled by model. */
#ifndef SW_PREDICT_MEASURED_H
#define SW_PREDICT_MEASURED_H

#include "base/names.h"
#include "model/log.h"

struct sw_measurements {
	struct sw_measurement *item;
	size_t count;
};

/* What the jobs of each model have measured. A zeroed one is empty. */
struct sw_models {
	struct sw_measurements *list;
	struct sw_index index;
	struct sw_arena arena;
};

/* The log's measurements as batch/gpus/type:seconds,... in the arena; NULL if it has none. */
const char *sw_measured_text(const struct sw_log *log, struct sw_arena *arena);

/* Adds the items of such a text, which may be NULL, to a model. */
int sw_models_parse(
    struct sw_models *models, const char *model, const char *text, struct sw_error *e);

/* Borrows the model and the item's type. A NULL model is passed over. */
void sw_models_add(struct sw_models *models, const char *model, struct sw_measurement item);

/* Leaves the median of each batch size, width and type, in that order: one odd job does not move
 * it. */
void sw_models_keep_medians(struct sw_models *models);

/* The list is empty for NULL, and for a model that is not known. */
struct sw_measurements sw_models_find(const struct sw_models *models, const char *model);

void sw_models_free(struct sw_models *models);

#endif
