/* Arithmetic on a trajectory (batch:epochs,...) with its epoch times (batch:seconds,...). */
#ifndef SW_MODEL_TRAJECTORY_H
#define SW_MODEL_TRAJECTORY_H

#include "table/field.h"

#define SW_MIN_EPOCH_S 1e-6

enum { SW_MAX_SIZES = 1024 }; /* different batch sizes of one job */

/* Appends epochs, joining them to the last regime if that has the same batch size. */
void sw_trajectory_add(struct sw_pairs *regimes, int batch, double epochs);

/* Replaces *to, which must be a list of its own. */
void sw_trajectory_copy(struct sw_pairs *to, const struct sw_pairs *from);

double sw_trajectory_epochs(const struct sw_pairs *regimes);

/* The time at this batch size or else at the nearest by ratio, or NAN if there are no times. */
double sw_trajectory_epoch_s(const struct sw_pairs *epoch_s, int batch);

/* The time that the epochs after the first `done` take. */
double sw_trajectory_seconds(
    const struct sw_pairs *regimes, const struct sw_pairs *epoch_s, double done);

/* The epochs done after running on from `done` for this long, or to the end. */
double sw_trajectory_advance(
    const struct sw_pairs *regimes, const struct sw_pairs *epoch_s, double done, double seconds);

/* The samples in an epoch of one of the Shockwave authors' models. 0 for any other, or NULL. */
double sw_samples_per_epoch(const char *model);

#endif
