#include "place/stay.h"

int
sw_stay_former(const struct sw_job *job, const struct sw_cluster *cluster)
{
	const struct sw_node *node = sw_fit_node(cluster, &job->lease.place, 0);

	return node == NULL ? -1 : node->pool;
}

int
sw_stay_pool(const struct sw_job *job, const struct sw_cluster *cluster)
{
	int pool = job->pool == NULL ? -1 : sw_cluster_pool(cluster, job->pool);

	return pool != -1 ? pool : sw_stay_former(job, cluster);
}

bool
sw_stay_put(
    const struct sw_job *job, const struct sw_cluster *cluster, enum sw_lease_status lease_status)
{
	if (lease_status != SW_STAYS && lease_status != SW_DRAINS)
		return lease_status == SW_PINNED;
	return (job->request || job->gpus == 0) &&
	    sw_stay_pool(job, cluster) == sw_stay_former(job, cluster);
}
