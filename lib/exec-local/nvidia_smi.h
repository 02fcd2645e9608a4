/* The machine's GPUs, as nvidia-smi lists them. gpus.tsv remembers which UUID has each number. */
#ifndef SW_EXEC_LOCAL_NVIDIA_SMI_H
#define SW_EXEC_LOCAL_NVIDIA_SMI_H

#include "round/state.h"

/* Counts and records the GPUs. Sets *program to an absolute path, since cron has another PATH. */
int sw_smi_find(struct sw_state *state, const char **program, int *gpus, struct sw_error *e);

/*
 * For each GPU i below `gpus` that a process uses or that is lost, sets unusable[i] to the reason.
 * The other entries are left alone. Updates gpus.tsv.
 */
int sw_smi_unusable(struct sw_state *state, const char *program, const char **unusable, size_t gpus,
    struct sw_error *e);

/* The UUID of one of our GPUs, if CUDA may number them otherwise since one is lost; or NULL. */
const char *sw_smi_uuid(struct sw_state *state, int gpu);

#endif
