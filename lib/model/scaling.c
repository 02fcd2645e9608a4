#include "model/scaling.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/number.h"

/*
 * A width whose speed is not known is taken to be (its GPUs / a known width's)^power times as
 * fast. Both powers are on the careful side of linear: a job that is believed to scale well is
 * given GPUs that it wastes.
 */
#define WIDER_POWER 0.6
#define NARROWER_POWER 0.8

static char *
trim(char *text)
{
	size_t length = strlen(text += strspn(text, " "));

	while (length > 0 && text[length - 1] == ' ')
		text[--length] = '\0';
	return text;
}

static int
parse_count(const char *what, char *text, int *count, struct sw_error *e)
{
	double value;

	if (!sw_number_parse(text = trim(text), &value) || value < 1 || value > SW_MAX_INT ||
	    value != (int)value)
		return sw_fail(e, "%s '%.40s' is not a whole number above 0", what, text);
	*count = (int)value;
	return 0;
}

/* Parses `[batch/]gpus[:speed]` or `type[:speed]`. A type may hold colons if its speed follows. */
static int
parse_item(char *item, bool by_type, struct sw_rate *rate, struct sw_error *e)
{
	char *colon = strrchr(item, ':'), *slash;

	rate->speed = NAN;
	if (colon != NULL) {
		const char *speed = trim(colon + 1);

		*colon = '\0';
		if (!sw_number_parse(speed, &rate->speed) || rate->speed > SW_MAX_SPEED ||
		    (rate->speed < SW_MIN_SPEED && !(by_type && rate->speed == 0)))
			return sw_fail(e, "speed '%.40s' of '%.40s' is not a number from %g to %g",
			    speed, trim(item), SW_MIN_SPEED, SW_MAX_SPEED);
	}
	if (by_type) {
		rate->type = trim(item);
		return rate->type[0] != '\0' ? 0 : sw_fail(e, "an item names no type");
	}
	if ((slash = strchr(item, '/')) != NULL) {
		*slash = '\0';
		if (parse_count("batch size", item, &rate->batch, e) == -1)
			return -1;
	}
	return parse_count("width", slash != NULL ? slash + 1 : item, &rate->gpus, e);
}

static int
by_setting(const void *pa, const void *pb)
{
	const struct sw_rate *a = pa, *b = pb;

	if (a->type != NULL)
		return strcmp(a->type, b->type);
	return a->gpus != b->gpus ? a->gpus - b->gpus : a->batch - b->batch;
}

static int
parse_list(struct sw_rates *rates, bool by_type, struct sw_arena *arena, struct sw_error *e)
{
	size_t count = 1, with_speed = 0;

	rates->count = 0;
	if (rates->text == NULL)
		return 0;
	for (const char *p = rates->text; *p != '\0'; p++)
		count += *p == ',';

	struct sw_rate *rate = sw_arena_alloc(arena, count * sizeof *rate);
	char *item = sw_arena_text(arena, rates->text);

	for (size_t i = 0; i < count; i++) {
		size_t length = strcspn(item, ",");

		item[length] = '\0';
		if (parse_item(item, by_type, &rate[i], e) == -1)
			return -1;
		with_speed += !isnan(rate[i].speed);
		item += length + 1;
	}
	/* Otherwise 2:1,8 with a decimal comma would allow 8 GPUs. */
	if (with_speed != 0 && with_speed != count)
		return sw_fail(
		    e, "give a speed for every item or for none; a fraction has a point");
	sw_sort(rate, count, sizeof *rate, by_setting);
	for (size_t i = 1; i < count; i++)
		if (by_setting(&rate[i - 1], &rate[i]) == 0)
			return by_type ? sw_fail(e, "type '%.40s' is repeated", rate[i].type)
				       : sw_fail(e, "width %d is repeated", rate[i].gpus);
	rates->rate = rate;
	rates->count = count;
	return 0;
}

/* The item for this width at this batch size, else the one for any size, else NULL. */
static const struct sw_rate *
find_width(const struct sw_rates *scaling, int batch, int gpus)
{
	const struct sw_rate *found = NULL;

	for (size_t i = 0; i < scaling->count && scaling->rate[i].gpus <= gpus; i++)
		if (scaling->rate[i].gpus == gpus &&
		    (scaling->rate[i].batch == batch || scaling->rate[i].batch == 0))
			found = &scaling->rate[i];
	return found;
}

static int
check_widths(const struct sw_job *job, struct sw_error *e)
{
	const struct sw_rates *scaling = &job->scaling;
	bool own = scaling->count == 0;
	int widths = 0;

	for (size_t i = 0; i < scaling->count; i++) {
		const struct sw_rate *r = &scaling->rate[i];

		if ((widths += i == 0 || r->gpus != r[-1].gpus) > SW_MAX_WIDTHS)
			return sw_fail(e, "more than %d widths", SW_MAX_WIDTHS);
		own |= r->gpus == job->gpus;
		if (r->batch != 0 && find_width(scaling, r->batch, job->gpus) == NULL)
			return sw_fail(e, "the job's own width, %d, is missing at batch size %d",
			    job->gpus, r->batch);
		if (r->gpus == job->gpus && r->speed != 1 && !isnan(r->speed))
			return sw_fail(e,
			    "speeds are relative to the job's own width, %d, so that one's is 1, not %g",
			    job->gpus, r->speed);
		if (job->shape.pod_gpus > 0 && r->gpus % job->shape.pod_gpus != 0)
			return sw_fail(e, "width %d is not a multiple of pod_gpus, %d", r->gpus,
			    job->shape.pod_gpus);
	}
	return own ? 0 : sw_fail(e, "the job's own width, %d, is missing", job->gpus);
}

int
sw_scaling_parse(struct sw_job *job, struct sw_arena *arena, struct sw_error *e)
{
	if (parse_list(&job->scaling, false, arena, e) == -1 || check_widths(job, e) == -1)
		return sw_fail_in(e, "scaling");
	if (parse_list(&job->speeds, true, arena, e) == -1)
		return sw_fail_in(e, "speeds");
	if (parse_list(&job->forecast.type_speeds, true, arena, e) == -1)
		return sw_fail_in(e, "type_speeds");
	for (size_t i = 0; i < job->forecast.width_speeds.count; i++) {
		const struct sw_pair *p = &job->forecast.width_speeds.pair[i];

		if (!sw_scaling_names(job, p->batch) || (i > 0 && p->batch <= p[-1].batch))
			return sw_fail(
			    e, "width_speeds: %d is out of order, or not in scaling", p->batch);
	}
	if (job->forecast.width_speeds.count > 0 &&
	    sw_pairs_find(&job->forecast.width_speeds, job->gpus) == NULL)
		return sw_fail(e, "width_speeds: the job's own width, %d, is missing", job->gpus);
	if (job->plan.width > 0 && !sw_scaling_names(job, job->plan.width))
		return sw_fail(e, "width: the job does not allow %d", job->plan.width);
	return 0;
}

bool
sw_scaling_names(const struct sw_job *job, int gpus)
{
	for (size_t i = 0; i < job->scaling.count; i++)
		if (job->scaling.rate[i].gpus == gpus)
			return true;
	return gpus == job->gpus;
}

static bool
suits_all_sizes(const struct sw_rates *scaling, int gpus)
{
	for (size_t i = 0; i < scaling->count; i++)
		if (scaling->rate[i].batch != 0 &&
		    find_width(scaling, scaling->rate[i].batch, gpus) == NULL)
			return false;
	return true;
}

int
sw_scaling_claims(const struct sw_job *job, int batch, struct sw_width width[SW_MAX_WIDTHS])
{
	bool capped = job->quotas != NULL && strstr(job->quotas, ":gpus=") != NULL;
	int count = 0;

	width[0] = (struct sw_width){job->gpus, 1};
	for (size_t i = 0; i < job->scaling.count; i++) {
		const struct sw_rate *r = &job->scaling.rate[i];
		bool own = r->gpus == job->gpus;

		if (!own &&
		    ((r->batch != batch && r->batch != 0) ||
			(!job->preemptible && !suits_all_sizes(&job->scaling, r->gpus))))
			continue;
		if (capped && r->gpus > job->gpus)
			break;
		count -= count > 0 && width[count - 1].gpus == r->gpus;
		width[count++] = (struct sw_width){r->gpus, own ? 1 : r->speed};
	}
	return count > 0 ? count : 1;
}

void
sw_scaling_guess(struct sw_width *width, int count)
{
	for (int i = 0, below = -1, above = 0; i < count; i++) {
		if (!isnan(width[i].speed)) {
			below = i;
			continue;
		}
		while (above < count && (above < i || isnan(width[above].speed)))
			above++;
		if (below == -1 && above == count)
			return;

		const struct sw_width *from = &width[below == -1 ? above : below];
		double power = below == -1 ? NARROWER_POWER : WIDER_POWER;

		if (below != -1 && above < count)
			power = log(width[above].speed / from->speed) /
			    log((double)width[above].gpus / from->gpus);
		width[i].speed = sw_number_digits(
		    from->speed * pow((double)width[i].gpus / from->gpus, power), 4);
		width[i].speed = fmin(fmax(width[i].speed, SW_MIN_SPEED), SW_MAX_SPEED);
	}
}

int
sw_scaling_widths(const struct sw_job *job, struct sw_width width[SW_MAX_WIDTHS])
{
	const struct sw_pairs *believed = &job->forecast.width_speeds;

	for (size_t i = 0; i < believed->count; i++)
		width[i] = (struct sw_width){believed->pair[i].batch, believed->pair[i].value};
	if (believed->count > 0)
		return (int)believed->count;

	/* sw-predict has not run. Go by the least batch size of the narrowest width. */
	int count =
	    sw_scaling_claims(job, job->scaling.count > 0 ? job->scaling.rate[0].batch : 0, width);

	sw_scaling_guess(width, count);
	return count;
}

double
sw_scaling_speed(const struct sw_job *job, int gpus)
{
	struct sw_width width[SW_MAX_WIDTHS];

	if (gpus == job->gpus)
		return 1;
	for (int i = sw_scaling_widths(job, width); i-- > 0;)
		if (width[i].gpus == gpus)
			return width[i].speed;
	return 0;
}

int
sw_scaling_narrowest(const struct sw_job *job)
{
	struct sw_width width[SW_MAX_WIDTHS];

	if (job->scaling.count == 0 && job->forecast.width_speeds.count == 0)
		return job->gpus;
	sw_scaling_widths(job, width);
	return width[0].gpus;
}

struct sw_rates
sw_rates_make(const struct sw_rate *rate, size_t count, struct sw_arena *arena)
{
	size_t size = 0;

	if (count == 0)
		return (struct sw_rates){0};
	for (size_t i = 0; i < count; i++)
		size +=
		    (rate[i].type != NULL ? strlen(rate[i].type) : 0) + (size_t)2 * SW_NUMBER_MAX;

	char *text = sw_alloc(size, 1), *end = text;

	for (const struct sw_rate *r = rate; r < rate + count; r++) {
		end = stpcpy(end, r == rate ? "" : ",");
		if (r->batch != 0)
			end = stpcpy(end + sw_number_format(end, r->batch), "/");
		end = r->type != NULL ? stpcpy(end, r->type) : end + sw_number_format(end, r->gpus);
		if (!isnan(r->speed)) {
			*end++ = ':';
			end += sw_number_format(end, r->speed);
		}
	}

	struct sw_rates rates = {
	    sw_arena_text(arena, text), sw_arena_copy(arena, rate, count * sizeof *rate), count};

	free(text);
	return rates;
}

void
sw_rates_level(struct sw_rates *rates, double speed, struct sw_arena *arena)
{
	struct sw_rate *rate = sw_alloc(rates->count, sizeof *rate);
	size_t count = 0;

	for (size_t i = 0; i < rates->count; i++)
		if (rates->rate[i].speed != 0) {
			rate[count] = rates->rate[i];
			rate[count++].speed = speed;
		}
	if (count > 0)
		*rates = sw_rates_make(rate, count, arena);
	free(rate);
}
