/*
 * Converts a state folder of format 1, in which a job was a folder of tables and flags in
 * exec/queue. Its supervisor may still be running, and is left to finish. See sw-changes(7), and
 * table/upgrade.h for snapshots.
 */
#ifndef SW_EXEC_LOCAL_UPGRADE_H
#define SW_EXEC_LOCAL_UPGRADE_H

#include "exec-local/task.h"

/* Whether the folder has anything left to upgrade. */
bool sw_upgrade_is_due(struct sw_state *state);

/* Gives each queued job a journal. It may be interrupted at any step, and repeated. */
int sw_upgrade(struct sw_host *host, struct sw_error *e);

/* Replays into a blank task the tables that format 1 left in jobs/JOB. Returns whether any are. */
bool sw_upgrade_read(struct sw_task *task);

/* Whether the task's run has a supervisor of format 1. */
bool sw_upgrade_supervises(struct sw_task *task);

/* If so, and if the run is to stop, tells that supervisor. */
void sw_upgrade_wake(struct sw_task *task);

#endif
