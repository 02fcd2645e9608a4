/* A capture that stands alone, as a snapshot folder. */
#ifndef SW_SLURM_SAVE_H
#define SW_SLURM_SAVE_H

#include "slurm/mandate.h"

/*
 * The folder must be new, empty or an earlier capture. A failure leaves it as it was, or without
 * jobs.tsv. Of the mandate only `events`, which may be NULL, fair_share and call_timeout_s count.
 */
int sw_capture_save(const char *folder, const struct sw_mandate *how, struct sw_error *e);

#endif
