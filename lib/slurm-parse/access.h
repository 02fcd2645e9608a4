/* What the caller may see and do on the cluster. */
#ifndef SW_SLURM_PARSE_ACCESS_H
#define SW_SLURM_PARSE_ACCESS_H

#include "slurm-parse/config.h"

/* Whether there is a database for sacct and sshare to read. */
bool sw_access_has_database(const struct sw_slurm_config *config);

enum { SW_PLAIN_USER, SW_OPERATOR, SW_ADMINISTRATOR };

/* Returns the caller's AdminLevel, or -1. */
int sw_access_rights(const struct sw_slurm_config *config, double timeout_s, struct sw_error *e);

/* Whether this PrivateData hides anything that a capture has: jobs, usage or the account tree. */
bool sw_access_is_private(const struct sw_slurm_config *config);

/* Fails if PrivateData hides other users' "jobs" or "usage", since the output would be partial. */
int sw_access_check(
    const struct sw_slurm_config *config, const char *what, double timeout_s, struct sw_error *e);

/* The same for the jobs in the database, whose own PrivateData may also set *is_private. */
int sw_access_check_database(
    const struct sw_slurm_config *config, bool *is_private, double timeout_s, struct sw_error *e);

#endif
