/*
 * All that happens to a job is a line appended to jobs/JOB/journal, and one function replays those
 * lines into a task. See sw-state(5).
 *
 * The executor and the supervisors append under sw_host_lock, and keep two copies: exec/jobs/JOB
 * while the job is in the queue, and exec/running/JOB while it has a supervisor. So the listings of
 * those folders are the queue and the runs. A journal only grows, so the longest one is right.
 */
#ifndef SW_EXEC_LOCAL_JOURNAL_H
#define SW_EXEC_LOCAL_JOURNAL_H

#include "exec-local/task.h"

/* To add one, give it a word and its keys in journal.c, and its effect in apply() there. */
enum sw_job_event {
	SW_EVENT_SUBMIT,
	SW_EVENT_CHANGE,
	SW_EVENT_CANCEL,
	SW_EVENT_DISPATCH,
	SW_EVENT_ADOPT,
	SW_EVENT_START,
	SW_EVENT_STOP,
	SW_EVENT_EXIT,
	SW_EVENT_STALL,
	SW_EVENT_DAMAGE,
	SW_EVENT_END,
};

/* Replays what is new in the journal. Anyone may. Returns whether the job is known. */
bool sw_journal_read(struct sw_task *task);

/*
 * The same for the executor, which also repairs the journal and its copies from each other. If all
 * are lost, task->journal stays empty. Fails if another user could have changed one.
 */
int sw_journal_load(struct sw_task *task, struct sw_error *e);

/*
 * Adds an event to the task in memory only. Its values are taken from `record`: a struct sw_owner,
 * sw_job_update, sw_run or sw_ending, as the event needs, or NULL if it has none.
 */
void sw_journal_note(
    struct sw_task *task, enum sw_job_event event, double time, const void *record);

/* Puts a task that was made by notes into the queue, in place of any journal that it had. */
int sw_journal_create(struct sw_task *task, struct sw_error *e);

/*
 * Appends an event, and fails if that cannot follow those before it. A caller that decides by the
 * task's state must hold sw_host_lock from its sw_journal_load on.
 */
int sw_journal_add(struct sw_task *task, enum sw_job_event event, double time, const void *record,
    struct sw_error *e);

/* Makes the events outlast a power cut, as sw_host_sync does. It needs no lock. */
int sw_journal_sync(struct sw_task *task, struct sw_error *e);

/* Ends a task that waits: with `forced` if that is not NULL, and else if an ending is due. */
int sw_journal_settle(struct sw_task *task, const struct sw_ending *forced, struct sw_error *e);

/* The copy that makes the task a member of the queue. */
const char *sw_journal_queue_path(struct sw_task *task);

bool sw_journal_is_queued(struct sw_host *host, const char *name);

#endif
