/*
 * What format 1 means for a snapshot's tables. The stages read old snapshots as they are, and lie
 * below exec-local/upgrade.h, which converts a state folder.
 */
#ifndef SW_TABLE_UPGRADE_H
#define SW_TABLE_UPGRADE_H

#include "table/field.h"

/* Whether the table is older than the field, so that a column with a similar name is the user's. */
bool sw_upgrade_predates(const char *table, const struct sw_field *field);

/* Whether every record of format 1 has this setting, which no longer means anything. */
bool sw_upgrade_is_retired(const char *key);

#endif
