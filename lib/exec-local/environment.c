#include "exec-local/environment.h"

#include <math.h>
#include <netinet/in.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <unistd.h>

#include "exec-local/nvidia_smi.h"
#include "exec-local/proctrack.h"

extern char **environ;

/*
 * AMD's runtime has two layers. ROCr hides GPUs, and HIP then chooses among the rest, by
 * CUDA_VISIBLE_DEVICES unless it has its own variable. So HIP's must count from 0.
 */
static int
set_devices(struct sw_task *task)
{
	const char *place = sw_task_open_run(task)->place.text, *cuda = "", *rocr = "", *hip = "";
	struct sw_arena *arena = &task->arena;
	struct sw_gpu_name gpu;

	for (int i = 0; sw_gpus_next(&place, &gpu); i++) {
		const char *comma = i > 0 ? "," : "",
			   *uuid = sw_smi_uuid(&task->host->state, gpu.index);

		cuda = uuid != NULL ? sw_arena_printf(arena, "%s%s%s", cuda, comma, uuid)
				    : sw_arena_printf(arena, "%s%s%d", cuda, comma, gpu.index);
		rocr = sw_arena_printf(arena, "%s%s%d", rocr, comma, gpu.index);
		hip = sw_arena_printf(arena, "%s%s%d", hip, comma, i);
	}
	/* PCI_BUS_ID is the order of nvidia-smi. CUDA's own puts the fastest first. */
	if (setenv("CUDA_VISIBLE_DEVICES", cuda, 1) == -1 ||
	    setenv("CUDA_DEVICE_ORDER", "PCI_BUS_ID", 1) == -1 ||
	    setenv("ROCR_VISIBLE_DEVICES", rocr, 1) == -1)
		return -1;
	return setenv("HIP_VISIBLE_DEVICES", hip, 1);
}

/* torchrun then starts a worker for each GPU of an elastic job, unless it is told otherwise. */
static int
set_width(struct sw_task *task)
{
	const char *text = sw_arena_printf(&task->arena, "%d", sw_task_open_run(task)->place.count);

	if (task->request.job.scaling.text != NULL && setenv("PET_NPROC_PER_NODE", text, 1) == -1)
		return -1;
	return setenv("SW_GPUS", text, 1);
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

/* torchrun takes its options' defaults from PET_*. Its own are port 29500 and 30 s. */
static int
set_torchrun_defaults(struct sw_task *task)
{
	double grace_s = fmin(task->request.grace_s, task->host->options.max_grace_s);
	int port = free_port();

	if (port != 0 && setenv("PET_MASTER_PORT", sw_arena_printf(&task->arena, "%d", port), 1))
		return -1;
	return setenv(
	    "PET_SHUTDOWN_TIMEOUT", sw_arena_printf(&task->arena, "%.0f", ceil(grace_s)), 1);
}

int
sw_environment_set(struct sw_task *task)
{
	environ = (char **)sw_request_unpack(task->request.environment, &task->arena);
	if (set_devices(task) == -1 || set_width(task) == -1 || set_torchrun_defaults(task) == -1 ||
	    setenv("SW_JOB", task->name, 1) == -1 ||
	    setenv("SW_EVENTS", sw_task_public(task, "events"), 1) == -1)
		return -1;
	return putenv((char *)sw_proctrack_variable(task, &task->arena)) == 0 ? 0 : -1;
}
