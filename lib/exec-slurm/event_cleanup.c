#include "exec-slurm/event_cleanup.h"

#include <dirent.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#include "exec-slurm/cluster_state.h"
#include "exec-slurm/exec_config.h"

void
sw_event_cleanup(const char *folder, const struct sw_jobs *jobs)
{
	DIR *dir = opendir(folder);
	struct sw_index wanted = {0};
	struct stat status;

	if (dir == NULL)
		return;
	if (fstat(dirfd(dir), &status) == -1 || status.st_uid != geteuid() ||
	    (status.st_mode & 01777) != SW_EVENTS_MODE) {
		closedir(dir);
		return;
	}
	for (const struct sw_job *job = jobs->job; job < jobs->job + jobs->count; job++) {
		const char *id = sw_jobs_cell(jobs, job, "slurm_id");

		if (job->status != SW_FINISHED)
			sw_index_add(&wanted, id != NULL ? id : job->name, 0);
	}
	for (const struct dirent *entry; (entry = readdir(dir)) != NULL;) {
		const char *name = entry->d_name;

		if (name[strspn(name, "0123456789")] == '\0' &&
		    sw_index_find(&wanted, name) == SW_NONE &&
		    fstatat(dirfd(dir), name, &status, AT_SYMLINK_NOFOLLOW) == 0 &&
		    S_ISREG(status.st_mode) && status.st_mtime + SW_SLURM_PAST_S < time(NULL))
			unlinkat(dirfd(dir), name, 0);
	}
	sw_index_free(&wanted);
	closedir(dir);
}
