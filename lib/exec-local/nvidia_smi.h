/* Asking nvidia-smi which GPUs there are, and who computes on them. */
#ifndef SW_EXEC_LOCAL_NVIDIA_SMI_H
#define SW_EXEC_LOCAL_NVIDIA_SMI_H

#include "base/memory.h"

/* Sets *program to its path on PATH, which cron's PATH may lack, and counts the GPUs. */
int sw_smi_find(const char **program, int *gpus, struct sw_arena *arena, struct sw_error *e);

/*
 * Sets obstacle[i], in the arena, for each of the first `gpus` that a process uses or that is not
 * listed, and leaves the others alone.
 */
int sw_smi_obstacles(const char *program, const char **obstacle, int gpus, struct sw_arena *arena,
    struct sw_error *e);

#endif
