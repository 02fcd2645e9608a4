/* What the caller may see and do on the cluster. */
#ifndef SW_SLURM_PARSE_ACCESS_H
#define SW_SLURM_PARSE_ACCESS_H

#include "slurm-parse/config.h"

/* Whether there is a database for sacct and sshare to read. */
bool sw_access_has_database(const struct sw_slurm_config *config);

/* Returns 1 if the caller has at least an Operator's rights, 0 if not, or -1. */
int sw_access_is_operator(
    const struct sw_slurm_config *config, double timeout_s, struct sw_error *e);

/* Fails if PrivateData hides other users' "jobs" or "usage", since the output would be partial. */
int sw_access_check(
    const struct sw_slurm_config *config, const char *what, double timeout_s, struct sw_error *e);

/* The same for the jobs in the database, which has a PrivateData of its own. */
int sw_access_check_database(
    const struct sw_slurm_config *config, double timeout_s, struct sw_error *e);

#endif
