/* Asking nvidia-smi which GPUs there are, and who computes on them. */
#ifndef SW_EXEC_LOCAL_NVIDIA_SMI_H
#define SW_EXEC_LOCAL_NVIDIA_SMI_H

#include "base/memory.h"

/* Counts the GPUs, and sets *program to an absolute path, since cron has another PATH. */
int sw_smi_find(const char **program, int *gpus, struct sw_arena *arena, struct sw_error *e);

/*
 * For each GPU i below `gpus` that a process uses or that is not listed, sets unusable[i] to the
 * reason, in the arena. The other entries are left alone.
 */
int sw_smi_unusable(const char *program, const char **unusable, int gpus, struct sw_arena *arena,
    struct sw_error *e);

#endif
