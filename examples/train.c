/*
 * A small training job that does all that the planner can use. It fits a linear model by SGD,
 * doubles its batch as its gradient noise scale grows, and reports each epoch. On SIGTERM or
 * SIGUSR1 it saves a checkpoint and exits. However often it is stopped, it ends with the same
 * checkpoint. It pretends to run on SW_GPUS GPUs, and their number changes only the rounding.
 *
 *	cc -O2 -o train train.c -lm
 *	sw-submit --preemptible --epochs 40 --mode gns --batch 8 -- ./train -p 3 model.bin
 *	sw-submit --preemptible --epochs 40 --scaling 1,2,4 -- ./train -p 3 model.bin
 */
#include <err.h>
#include <errno.h>
#include <fcntl.h>
#include <math.h>
#include <signal.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

enum { FEATURES = 16, SAMPLES = 1024, EXIT_STOPPED = 75 };

#define RATE 6e-5 /* for each sample of a batch, so that the step grows with the batch */
#define LABEL_NOISE 1.0

struct options {
	double epochs, batch, largest, seed, gpus;
	double pace_s, warm_up_s; /* they stand in for the time that a GPU would take */
	const char *checkpoint;
};

/* All that the future depends on. The data and its order follow from the seed and the epoch. */
struct model {
	int32_t epoch, next, batch, seed;
	double weight[FEATURES];
	double gradient[FEATURES], squares, loss, seconds; /* sums over the present epoch */
};

static volatile sig_atomic_t stopping;

static void
note_signal(int number)
{
	stopping = number;
}

/* A number from -1 to 1 for each key. */
static double
draw(uint64_t key)
{
	for (int i = 0; i < 3; i++)
		key = (key ^ key >> 29) * 6364136223846793005U + 1442695040888963407U;
	return (double)(key >> 11) / 0x1p52 - 1;
}

/* Fills x[] with the epoch's next sample, and returns its label. An odd stride visits them all. */
static double
next_sample(struct model *m, double x[FEATURES])
{
	uint64_t seed = (uint64_t)m->seed << 32;
	uint64_t key = seed + 100 * (1 + (2 * (uint64_t)m->epoch + 1) * m->next++ % SAMPLES);
	double label = LABEL_NOISE * draw(key + FEATURES);

	for (int f = 0; f < FEATURES; f++) {
		x[f] = 2 * draw(key + f);
		label += draw(seed + f) * x[f];
	}
	return label;
}

/* One GPU's part of a step: it accumulates the gradients of so many samples, and adds them in. */
static void
accumulate(struct model *m, int samples, double total[FEATURES])
{
	double sum[FEATURES] = {0}, x[FEATURES];

	for (int i = 0; i < samples && m->next < SAMPLES; i++) {
		double error = -next_sample(m, x);

		for (int f = 0; f < FEATURES; f++)
			error += m->weight[f] * x[f];
		for (int f = 0; f < FEATURES; f++) {
			sum[f] += error * x[f];
			m->squares += error * x[f] * error * x[f];
		}
		m->loss += error * error;
	}
	for (int f = 0; f < FEATURES; f++)
		total[f] += sum[f];
}

/* The GPUs divide the batch among them, so the step is the same on any number. */
static void
step(struct model *m, int gpus)
{
	double sum[FEATURES] = {0};

	for (int gpu = 0; gpu < gpus; gpu++)
		accumulate(m, (m->batch + gpu) / gpus, sum);
	for (int f = 0; f < FEATURES; f++) {
		m->gradient[f] += sum[f];
		m->weight[f] -= RATE * sum[f];
	}
}

/* The variance of the samples' gradients over the square of their mean: tr(S) / |G|^2. */
static double
noise_scale(const struct model *m)
{
	double signal = 0;

	for (int f = 0; f < FEATURES; f++)
		signal += pow(m->gradient[f] / SAMPLES, 2);
	return (m->squares / SAMPLES - signal) / signal;
}

static double
seconds_of(clockid_t clock)
{
	struct timespec t;

	clock_gettime(clock, &t);
	return (double)t.tv_sec + (double)t.tv_nsec / 1e9;
}

/* One append, as in sw-events(5). Training goes on whatever comes of it. */
static void
report(int epoch, int batch, double seconds)
{
	const char *path = getenv("SW_EVENTS");
	FILE *f = path != NULL ? fopen(path, "a") : NULL;

	if (f == NULL)
		return;
	fprintf(f, "%d\t%d\t", epoch, batch);
	if (!isnan(seconds))
		fprintf(f, "%.6f", seconds);
	fprintf(f, "\t%.3f\n", seconds_of(CLOCK_REALTIME));
	fclose(f);
}

static void
end_epoch(struct model *m, const struct options *opt)
{
	struct model fresh = {.epoch = m->epoch + 1, .batch = m->batch, .seed = m->seed};
	double scale = noise_scale(m);

	printf("epoch %d batch %d loss %.6f noise scale %.1f\n", m->epoch, m->batch,
	    m->loss / SAMPLES, scale);
	report(m->epoch, m->batch, m->seconds);
	if (scale > 4 * m->batch && 2 * m->batch <= opt->largest && m->epoch < opt->epochs)
		report(fresh.epoch, fresh.batch *= 2, NAN);
	for (int f = 0; f < FEATURES; f++)
		fresh.weight[f] = m->weight[f];
	*m = fresh;
}

/* The rename keeps the last checkpoint whole if the job is killed while it saves. */
static void
save(const struct model *m, const char *path)
{
	char fresh[4096];

	snprintf(fresh, sizeof fresh, "%s.new", path);

	int fd = open(fresh, O_WRONLY | O_CREAT | O_TRUNC, 0666);

	if (fd == -1 || write(fd, m, sizeof *m) != sizeof *m || fsync(fd) == -1 ||
	    close(fd) == -1 || rename(fresh, path) == -1)
		err(1, "%s", path);
}

static struct model
load(const struct options *opt)
{
	struct model m = {.epoch = 1, .batch = (int32_t)opt->batch, .seed = (int32_t)opt->seed};
	int fd = open(opt->checkpoint, O_RDONLY);

	if (fd == -1 && errno == ENOENT)
		return m;
	if (fd == -1)
		err(1, "%s", opt->checkpoint);
	if (read(fd, &m, sizeof m) != sizeof m || m.seed != opt->seed || m.epoch < 1 ||
	    m.batch < 1 || m.batch > SAMPLES || m.next < 0 || m.next >= SAMPLES)
		errx(1, "%s: it is not a checkpoint of this job", opt->checkpoint);
	close(fd);
	return m;
}

static void
sleep_until(double moment)
{
	struct timespec t = {(time_t)moment, (long)(fmod(moment, 1) * 1e9)};

	if (!stopping)
		clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME, &t, NULL);
}

static void
train(struct model *m, const struct options *opt)
{
	double due = seconds_of(CLOCK_MONOTONIC) + opt->warm_up_s;

	sleep_until(due);
	for (double before = due; m->epoch <= opt->epochs && !stopping;) {
		step(m, (int)opt->gpus);
		/* On one GPU at the first batch size, half of a step's time is overhead. */
		sleep_until(
		    due += opt->pace_s * (opt->batch + m->batch / opt->gpus) / (2 * SAMPLES));

		double now = seconds_of(CLOCK_MONOTONIC);

		m->seconds += fmax(0, now - before);
		before = now;
		if (m->next == SAMPLES)
			end_epoch(m, opt);
	}
}

static double
number(const char *text, double least, double most)
{
	char *end;
	double value = strtod(text, &end);

	if (end == text || *end != '\0' || !(value >= least && value <= most))
		errx(2, "'%s' is not a number from %g to %g", text, least, most);
	return value;
}

static struct options
parse_options(int argc, char *argv[])
{
	struct options opt = {.epochs = 40, .batch = 8, .largest = 64, .seed = 1};
	const char *gpus = getenv("SW_GPUS");
	int letter;

	opt.gpus = gpus != NULL ? fmax(1, floor(number(gpus, 0, 4096))) : 1;
	while ((letter = getopt(argc, argv, "b:e:l:p:s:w:")) != -1 && letter != '?')
		if (letter == 'b' || letter == 'l')
			*(letter == 'b' ? &opt.batch : &opt.largest) =
			    floor(number(optarg, 1, SAMPLES));
		else if (letter == 'e' || letter == 's')
			*(letter == 'e' ? &opt.epochs : &opt.seed) = floor(number(optarg, 1, 1e9));
		else
			*(letter == 'p' ? &opt.pace_s : &opt.warm_up_s) = number(optarg, 0, 1e6);
	if (letter == '?' || optind != argc - 1)
		errx(2,
		    "usage: train [-e epochs] [-b batch] [-l largest batch] [-s seed]\n"
		    "\t[-p seconds of the first epoch] [-w seconds to warm up] checkpoint");
	opt.checkpoint = argv[optind];
	return opt;
}

int
main(int argc, char *argv[])
{
	struct sigaction action = {.sa_handler = note_signal, .sa_flags = SA_RESTART};

	sigaction(SIGTERM, &action, NULL);
	sigaction(SIGUSR1, &action, NULL);
	setvbuf(stdout, NULL, _IOLBF, 0);

	struct options opt = parse_options(argc, argv);
	struct model m = load(&opt);

	train(&m, &opt);
	save(&m, opt.checkpoint);
	/* Not 0, in case the signal came from someone other than the planner. */
	return m.epoch <= opt.epochs ? EXIT_STOPPED : EXIT_SUCCESS;
}
