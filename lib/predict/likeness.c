#include "predict/likeness.h"

#include <math.h>

#include "base/text.h"

#define BURST_S 600

/* Jobs with neither a user nor an account have one owner. */
static uint64_t
owner_key(const char *user, const char *account)
{
	return user != NULL ? sw_key_mix(1, sw_name_hash(user))
			    : sw_key_mix(2, account != NULL ? sw_name_hash(account) : 0);
}

static uint64_t
mix_without_digits(uint64_t key, const char *name)
{
	for (key = sw_key_mix(key, 0); *name != '\0'; name++)
		if (*name < '0' || *name > '9')
			key = sw_key_mix(key, (unsigned char)*name);
	return key;
}

struct sw_likeness
sw_likeness_of(const struct sw_job *job)
{
	struct sw_likeness l = {.owner = owner_key(job->user, job->account)};
	uint64_t limit_ms = isnan(job->limit_s) ? 0 : (uint64_t)(job->limit_s * 1000 + 0.5);
	uint64_t key = sw_key_mix(sw_key_mix(l.owner, (uint64_t)job->gpus), limit_ms);

	l.key[SW_SAME_WIDTH] = sw_key_mix(sw_key_mix(0, job->gpus == 0 ? 0 : 1 + ilogb(job->gpus)),
	    limit_ms == 0 ? 0 : 64 + ilogb(job->limit_s));
	if (job->user != NULL || job->account != NULL)
		l.key[SW_SAME_USER] = key;
	/* The digits of a model count: resnet18 is not resnet152. */
	if (job->label != NULL)
		l.key[SW_SAME_NAME] = key = mix_without_digits(key, job->label);
	else if (job->model != NULL)
		l.key[SW_SAME_NAME] = key = sw_key_mix(key, sw_name_hash(job->model));
	if (!isnan(job->submit))
		l.key[SW_SAME_BURST] = sw_key_mix(~key, (uint64_t)(job->submit / BURST_S));
	return l;
}

bool
sw_likeness_same(const struct sw_job *a, const struct sw_job *b)
{
	return a->gpus == b->gpus && floor(a->submit / BURST_S) == floor(b->submit / BURST_S) &&
	    (isnan(a->limit_s) ? isnan(b->limit_s) : a->limit_s == b->limit_s) &&
	    sw_text_same(a->user, b->user) && sw_text_same(a->account, b->account) &&
	    sw_text_same(a->label, b->label) && sw_text_same(a->model, b->model);
}

struct sw_likeness
sw_likeness_without_limit(const char *user, int gpus)
{
	struct sw_likeness l = {.owner = owner_key(user, NULL)};

	if (user != NULL)
		l.key[SW_SAME_USER] = sw_key_mix(~l.owner, (uint64_t)gpus);
	return l;
}
