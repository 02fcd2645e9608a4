/* The machine's real GPUs, and which of them may be used. gpus.tsv has the UUID of each number. */
#ifndef SW_EXEC_LOCAL_DEVICES_H
#define SW_EXEC_LOCAL_DEVICES_H

#include "exec-local/machine.h"
#include "exec-local/queue.h"
#include "exec-local/smi.h"
#include "round/notes.h"

/*
 * Records the GPUs, and returns them or NULL. Sets their program's absolute path, since cron has
 * another PATH.
 */
struct sw_machine_gpu *sw_devices_find(
    struct sw_state *state, struct sw_host_options *options, int *gpus, struct sw_error *e);

/* Fills *smi, with our number for the GPU of each row. Pretend GPUs have no rows. */
int sw_devices_read(struct sw_smi *smi, struct sw_host *host, struct sw_error *e);

/*
 * Returns, for each GPU that has room beside the queue's jobs, why it must be withheld, or NULL.
 * Adds notes of failures, and of processes on another job's GPU. Updates gpus.tsv.
 */
const char **sw_devices_withheld(
    struct sw_host *host, const struct sw_queue *queue, struct sw_notes *notes);

/* Whether the GPUs of a run that is about to start are sound, and free of outside processes. */
bool sw_devices_are_usable(struct sw_task *task);

/* The first of the queue's jobs that holds the GPU, or NULL. */
const struct sw_task *sw_devices_holder(int gpu, const struct sw_queue *queue);

/* The UUID of one of our GPUs, if CUDA may number them otherwise since one is lost; or NULL. */
const char *sw_devices_uuid(struct sw_state *state, int gpu);

#endif
