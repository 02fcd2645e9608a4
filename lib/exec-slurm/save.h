/* A capture that stands alone, as a snapshot folder. */
#ifndef SW_EXEC_SLURM_SAVE_H
#define SW_EXEC_SLURM_SAVE_H

#include "exec-slurm/exec_config.h"

/*
 * The folder must be new, empty or an earlier capture. A failure leaves it as it was, or without
 * jobs.tsv. Of *config only `events`, which may be NULL, fair_share and call_timeout_s count.
 */
int sw_capture_save(const char *folder, const struct sw_exec_config *config, struct sw_error *e);

#endif
