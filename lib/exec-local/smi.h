/* What a vendor's program, nvidia-smi or amd-smi, says of the GPUs and of the processes on them. */
#ifndef SW_EXEC_LOCAL_SMI_H
#define SW_EXEC_LOCAL_SMI_H

#include <stdint.h>

#include "round/state.h"

enum sw_smi_kind { SW_SMI_GPU, SW_SMI_PROCESS, SW_SMI_COMPLAINT };

struct sw_smi_row {
	int kind;          /* enum sw_smi_kind */
	const char *uuid;  /* of the GPU */
	int number;        /* a GPU's index, or a pid; 0 for a pid that is unknown */
	const char *text;  /* a GPU's fault, a process's program, or the complaint; or NULL */
	double mem_gib;    /* all that a GPU has, or what a process uses; or NAN */
	double util;       /* a GPU's, in percent; or NAN */
	const char *model; /* a GPU's, if models were asked for; or NULL */
	int gpu;           /* our number for the GPU, or -1: see sw_devices_read */

	/* For keeping a reading. */
	int64_t start_ticks; /* of a process, or -1 */
	double until;
};

struct sw_smi {
	const char *program;
	struct sw_arena *arena;
	struct sw_smi_row *row;
	size_t count;
	bool with_models;  /* for some vendors they cost a call */
	double quickest_s; /* of its calls */
};

/* Each vendor has one. It adds the GPUs, then the rest. */
typedef int sw_smi_reader(struct sw_smi *smi, struct sw_error *e);
sw_smi_reader sw_nvidia_smi_read, sw_amd_smi_read;

/*
 * Fills *smi, whose program and with_models are set, in the state's arena. If the program is slow,
 * its answer is kept and serves for ten times as long as it took, without the processes that have
 * exited since.
 */
int sw_smi_read(
    struct sw_smi *smi, sw_smi_reader *reader, struct sw_state *state, struct sw_error *e);

/*
 * For a reader: runs the program with these arguments, which have spaces between them. *output is
 * set even if it fails, and *e then quotes it.
 */
int sw_smi_run(struct sw_smi *smi, const char *arguments, char **output, struct sw_error *e);

/* For a reader: adds a row with no readings. Control characters in its texts become '?'. */
struct sw_smi_row *sw_smi_add(
    struct sw_smi *smi, int kind, const char *uuid, int number, const char *text);

#endif
