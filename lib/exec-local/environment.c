#include "exec-local/environment.h"

#include <math.h>
#include <netinet/in.h>
#include <stdarg.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <unistd.h>

#include "exec-local/devices.h"
#include "exec-local/stop.h"
#include "os/files.h"

extern char **environ;

/* Sets NAME=VALUE. It fails only without memory, and a job must not run without its variables. */
static void SW_PRINTF(2, 3) put(struct sw_task *task, const char *format, ...)
{
	va_list args;

	va_start(args, format);
	if (putenv(sw_arena_vprintf(&task->arena, format, args)) != 0)
		abort();
	va_end(args);
}

static void
put_default(struct sw_task *task, const char *name, const char *value)
{
	if (getenv(name) == NULL)
		put(task, "%s=%s", name, value);
}

/* The device is that of AMD's compute driver. Some programs refuse AMD's variables elsewhere. */
static bool
has_amd_gpus(const struct sw_host *host)
{
	return host->options.nvidia_smi == NULL &&
	    (host->options.amd_smi != NULL || sw_files_exist("/dev/kfd"));
}

/*
 * AMD's runtime has two layers. ROCr hides GPUs, and HIP then chooses among the rest, by
 * CUDA_VISIBLE_DEVICES unless it has its own variable. So HIP's must count from 0.
 */
static void
put_devices(struct sw_task *task, const char *place)
{
	const char *visible = "", *hip = "";
	struct sw_arena *arena = &task->arena;
	bool amd = has_amd_gpus(task->host);

	for (int i = 0, gpu; (gpu = sw_machine_next_gpu(&task->host->cluster, &place)) != -1; i++) {
		const char *comma = i > 0 ? "," : "",
			   *uuid = amd ? NULL : sw_devices_uuid(&task->host->state, gpu);

		visible = uuid != NULL ? sw_arena_printf(arena, "%s%s%s", visible, comma, uuid)
				       : sw_arena_printf(arena, "%s%s%d", visible, comma, gpu);
		hip = sw_arena_printf(arena, "%s%s%d", hip, comma, i);
	}
	put(task, "CUDA_VISIBLE_DEVICES=%s", visible);
	/* This is the order of nvidia-smi. CUDA's own puts the fastest first. */
	put(task, "CUDA_DEVICE_ORDER=PCI_BUS_ID");
	if (amd) {
		put(task, "ROCR_VISIBLE_DEVICES=%s", visible);
		put(task, "HIP_VISIBLE_DEVICES=%s", hip);
	}
}

/* A TCP port that nothing uses now, or 0. */
static int
free_port(void)
{
	struct sockaddr_in address = {.sin_family = AF_INET};
	socklen_t size = sizeof address;
	int fd = socket(AF_INET, SOCK_STREAM, 0);

	if (fd == -1)
		return 0;
	if (bind(fd, (struct sockaddr *)&address, size) == 0)
		getsockname(fd, (struct sockaddr *)&address, &size);
	close(fd);
	return ntohs(address.sin_port);
}

/* torchrun takes its options' defaults from PET_*. Its own are port 29500, 30 s and one worker. */
static void
put_torchrun_defaults(struct sw_task *task, int gpus)
{
	int port = free_port();

	if (port != 0)
		put(task, "PET_MASTER_PORT=%d", port);
	put(task, "PET_SHUTDOWN_TIMEOUT=%.0f",
	    ceil(fmin(task->request.grace_s, task->host->options.max_grace_s)));
	put(task, SW_STOP_TORCHRUN_VARIABLE);
	if (task->request.job.scaling.text != NULL)
		put(task, "PET_NPROC_PER_NODE=%d", gpus);
}

/* The request may have been made by a job. */
static void
drop_ours(void)
{
	static const char *const ours[] = {"CUDA_VISIBLE_DEVICES", "SW_JOB", "SW_LEASE",
	    "ROCR_VISIBLE_DEVICES", "HIP_VISIBLE_DEVICES", "PET_MASTER_PORT",
	    "PET_SHUTDOWN_TIMEOUT", "PET_SIGNALS_TO_HANDLE", "SW_GPUS", "SW_EVENTS", "SW_OUTCOME"};

	/* With any other value it is the user's own. */
	if (sw_text_same(getenv("SW_GPUS"), getenv("PET_NPROC_PER_NODE")))
		unsetenv("PET_NPROC_PER_NODE");
	for (size_t i = 0; i < SW_COUNT(ours); i++)
		unsetenv(ours[i]);
}

void
sw_environment_set(struct sw_task *task)
{
	const struct sw_run *run = sw_task_supervised_run(task);
	struct sw_proctrack processes = {task->name, 0, run->pid, run->start_ticks};

	environ = (char **)sw_request_unpack(task->request.environment, &task->arena);
	drop_ours();
	put(task, "SW_JOB=%s", task->name);
	put(task, "%s", sw_proctrack_variable(&processes, &task->arena));
	put_default(task, "PYTHONUNBUFFERED", "1");
	put_devices(task, run->place.text);
	if (sw_task_ended(task)) {
		put(task, "SW_OUTCOME=%s", sw_outcome_words[task->ending.outcome]);
		put(task, "SW_DIR=%s", task->host->state.dir);
		return;
	}
	put(task, "SW_GPUS=%d", run->place.count);
	put(task, "SW_EVENTS=%s", sw_task_public(task, "events"));
	put_torchrun_defaults(task, run->place.count);
	/* JAX and TensorFlow would otherwise take most of the GPU's memory as they start. */
	if (task->request.job.shape.gpu_mem_gib > 0) {
		put_default(task, "XLA_PYTHON_CLIENT_PREALLOCATE", "false");
		put_default(task, "TF_FORCE_GPU_ALLOW_GROWTH", "true");
	}
}
