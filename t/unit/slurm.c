/* What later releases of Slurm print, declarations, and whether a job fits. */
#include <string.h>

#include "check.h"
#include "exec-slurm/capture.h"
#include "exec-slurm/constraints.h"
#include "exec-slurm/job_control.h"
#include "exec-slurm/node_fit.h"
#include "slurm-sched/raises.h"

static struct sw_arena arena;
static struct sw_error e;

/* A row from "Field=value;...", in which the first to name a field wins. */
static const char *
row_of(const char *const *fields, const char *given)
{
	const char *row = "";

	for (; *fields != NULL && **fields != '/'; fields++) {
		const char *at = strstr(
		    given, sw_arena_printf(&arena, ";%.*s=", (int)strcspn(*fields, "/"), *fields));
		const char *value = at != NULL ? strchr(at, '=') + 1 : "N/A";

		row = sw_arena_printf(&arena, "%s%.*s!!", row, (int)strcspn(value, ";"), value);
	}
	return sw_arena_printf(&arena, "%s\n", row);
}

static void
open_rows(
    struct sw_listing *a, const char *const *fields, const char *const *rows, const char *usual)
{
	const char *text = row_of(fields, "");

	for (; *rows != NULL; rows++)
		text = sw_arena_printf(&arena, "%s%s", text,
		    row_of(fields, sw_arena_printf(&arena, ";%s;%s", *rows, usual)));
	CHECK(sw_listing_open_text(a, "slurm", fields, text, "!!", &e) == 0, "%s", e.text);
}

static void
read_job(struct sw_squeue *q, const char *given)
{
	struct sw_listing a;

	sw_squeue_free(q);
	open_rows(&a, sw_squeue_fields, (const char *const[]){given, NULL},
	    "JobArrayID=7;JobID=7;State=PENDING;Reason=Priority;PriorityLong=5;SubmitTime=100;"
	    "NumNodes=1;NumTasks=1;OverSubscribe=OK;Partition=gpu;tres-alloc=cpu=1,mem=1G,node=1");
	CHECK(sw_squeue_parse(q, &a, 200, &e) == 0 && q->count == 1, "%s: %s", given, e.text);
	sw_listing_close(&a);
}

static void
check_requests(void)
{
	static const struct {
		const char *given, *type;
		int gpus;
		bool other_needs, blocked;
	} form[] = {
	    {"tres-per-node=gres:gpu:a100:2;NumNodes=3;NumTasks=3", "a100", 6},
	    {"tres-per-node=gres/gpu:a100:2;NumNodes=3;NumTasks=3", "a100", 6},
	    {"tres-per-node=gres/gpu:a100=2", "a100", 2},
	    {"tres-per-node=gpu:2", NULL, 2},
	    {"tres-per-node=gres/gpu", NULL, 1},
	    {"tres-per-job=gres/gpu=5", NULL, 5},
	    {"tres-per-task=cpu=4,gres/gpu=2;NumTasks=4", NULL, 8},
	    {"tres-per-task=cpu:4,gres/gpu:h100:1;NumTasks=2", "h100", 2},
	    {"tres-per-job=gres/gpu:2;mem-per-tres=gres/gpu:8000;cpus-per-tres=gres/gpu:4", NULL,
		2},
	    {"tres-alloc=cpu=8,gres/gpu=2,gres/gpu:a100=2", "a100", 2},
	    {"tres-alloc=cpu=8,gres/gpu:a100_1g.10gb=3", "a100_1g.10gb", 3},
	    {"tres-alloc=cpu=8,gres/gpu=1,gres/gpumem=80G,gres/gpuutil=100", NULL, 1},
	    {"tres-per-node=gres/shard:4", NULL, 0, .other_needs = true},
	    {"tres-per-node=gres/gpu:1,gres/nic:1", NULL, 1, .other_needs = true},
	    {"TimeLimit=Partition_Limit;StartTime=Unknown;EndTime=None"},
	    {"Reason=ReqNodeNotAvail, UnavailableNodes:n[1,3]"},
	    {"tres-per-node=gres/gpu:2;NumNodes=4;MaxNodes=4", NULL, 2},
	    {"Reason=ReqNodeNotAvail, Reserved for maintenance"},
	    {"Reason=Insufficient resources in topology unit"},
	    {"Reason=No suitable topology unit found"},
	    {"Reason=AReasonOfTheFuture", .blocked = true},
	    {"State=A_STATE_OF_THE_FUTURE", .blocked = true},
	};
	struct sw_squeue q = {0};

	for (size_t i = 0; i < SW_COUNT(form); i++) {
		read_job(&q, form[i].given);
		CHECK(q.job->gpus == form[i].gpus &&
			sw_name_order(q.job->type, form[i].type) == 0 &&
			(q.job->other_needs != NULL) == form[i].other_needs &&
			sw_squeue_blocked(q.job, q.now) == form[i].blocked,
		    "%s: %d GPUs", form[i].given, q.job->gpus);
	}
	sw_squeue_free(&q);
}

static void
read_nodes(struct sw_nodes *nodes)
{
	static const char *const rows[] = {
	    ("NodeList=a;StateLong=mixed-;Gres=gpu:a100:4(S:0-1),shard:a100:16;"
	     "GresUsed=gpu:a100:2(IDX:0,3),shard:a100:0(0/4,0/4,0/4,0/4);features_act=ib,big"),
	    "NodeList=b;StateLong=idle~;Gres=gpu:2;GresUsed=gpu:(null):0(IDX:N/A)",
	    "NodeList=c;StateLong=idle*;Gres=gres/gpu:t4:1,gres/gpu:v100:2;GresUsed=gres/gpu:v100:1",
	    "NodeList=d;StateLong=idle;Gres=(null)", NULL};
	struct sw_listing a;

	open_rows(&a, sw_nodes_fields, rows,
	    "PartitionName=gpu;Available=up;PriorityTier=1;CPUsState=4/4/0/8;Memory=9000;AllocMem=0");
	CHECK(sw_nodes_read(nodes, &a, 0, &e) == 0, "%s", e.text);

	const char *summary = "";

	for (const struct sw_node_gres *b = nodes->gres; b < nodes->gres + nodes->gres_count; b++)
		summary = sw_arena_printf(&arena, "%s%s %s %d/%d %s;", summary, b->name, b->pool,
		    b->used, b->gpus, nodes->node[b->node].state == SW_UP ? "up" : "not");
	CHECK(
	    strcmp(summary, "a a100 2/4 up;b gpu 0/2 up;c/t4 t4 0/1 not;c/v100 v100 1/2 not;") == 0,
	    "%s", summary);
}

static void
check_fit(void)
{
	static const struct {
		const char *given;
		bool fits;
	} request[] = {
	    {"tres-per-node=gres/gpu:2", true},
	    {"tres-per-node=gres/gpu:3", false},
	    {"tres-per-node=gres/gpu:2;NumNodes=2;NumTasks=2", true},
	    {"tres-per-node=gres/gpu:a100:2;NumNodes=2;NumTasks=2", false},
	    {"tres-per-node=gres/gpu:t4:1", false},
	    {"tres-per-job=gres/gpu:1;tres-alloc=cpu=5", false},
	    {"tres-per-job=gres/gpu:1;OverSubscribe=NO", false},
	    {"tres-per-job=gres/gpu:1;Feature=ib&big", true},
	    {"tres-per-job=gres/gpu:1;Feature=ib&fast", false},
	    {"tres-per-job=gres/gpu:1;Feature=ib|fast", true},
	    {"tres-per-job=gres/gpu:1;ReqNodes=c", false},
	    {"tres-per-job=gres/gpu:3;MaxNodes=2", true},
	    {"tres-per-job=gres/gpu:5;MaxNodes=2", false},
	    {"tres-per-job=gres/gpu:1;NumNodes=2", false},
	    {"tres-per-task=gres/gpu:3;MaxNodes=2", false},
	    {"tres-per-job=gres/gpu:1;Partition=other", false},
	};
	struct sw_slurm_config conf = {0};
	struct sw_nodes nodes = {0};
	struct sw_squeue q = {0};
	struct sw_node_fit fit;

	read_nodes(&nodes);
	for (size_t i = 0; i < SW_COUNT(request); i++) {
		read_job(&q, request[i].given);
		CHECK(sw_node_fit_make(&fit, &nodes, &q, &conf, &e) == 0, "%s", e.text);
		CHECK(sw_node_fit_fits(&fit, q.job, false) == request[i].fits, "%s",
		    request[i].given);
		sw_node_fit_free(&fit);
	}
	sw_squeue_free(&q);
	sw_nodes_free(&nodes);
}

static void
check_declarations(void)
{
	static const struct {
		const char *comment, *complaint;
		bool preempt;
	} form[] = {
	    {"sw: epochs=90 preempt=yes", NULL, true},
	    {"run 7 SW:preempt=yes\tepochs=9\r\npreempt=no", NULL, true},
	    {"lr=0.1 epochs=90"},
	    {"sweep=3"},
	    {"sw epochs=90", "must begin with 'sw:'"},
	    {"nosw: preempt=yes", "must begin with 'sw:'"},
	    {"sw: epoch=90 preempt=yes", "'epoch' is none of", true},
	    {"sw: epochs=9O", "epochs: "},
	    {"sw: epochs=90,preempt=yes", "epochs: "},
	    {"sw: preempt=yes preempt=no", "given twice"},
	    {"sw: preempt=maybe", "preempt: "},
	    {"sw: preempt", "not KEY=VALUE"},
	    {"sw: weight=1000", "'weight' is none of"},
	    {"sw: profile=8:1,8:2", "repeated"},
	};

	for (size_t i = 0; i < SW_COUNT(form); i++) {
		struct sw_job job = sw_job_default;
		int status = sw_declare(&job, form[i].comment, &arena, &e);

		CHECK(form[i].complaint == NULL ? status == 0
						: status == -1 && strstr(e.text, form[i].complaint),
		    "%s: %s", form[i].comment, e.text);
		CHECK(job.preemptible == form[i].preempt, "%s", form[i].comment);
		sw_job_free(&job);
	}
}

static void
check_torn_output(void)
{
	static const char *const fields[] = {"a", "b", NULL};
	static const char *const torn[] = {
	    "", "a!!b!!\n1!!", "a!!b!!\n1!!2!!", "a!!b!!\n1!!2!!3!!\n"};

	for (size_t i = 0; i < SW_COUNT(torn); i++) {
		struct sw_listing a;

		CHECK(sw_listing_open_text(&a, "slurm", fields, torn[i], "!!", &e) == -1 ||
			sw_listing_next(&a, &e) == -1,
		    "%s", torn[i]);
		sw_listing_close(&a);
	}
}

/* A query's delimiter keeps a comment whole, and a bad cell is reported with its row and field. */
static void
check_query_rows(void)
{
	struct sw_squeue q = {0};
	struct sw_listing l;

	read_job(&q, "Comment=a|b\n8|8|root|RUNNING\n");
	CHECK(strcmp(q.job->comment, "a|b\n8|8|root|RUNNING\n") == 0, "%s", q.job->comment);
	sw_squeue_free(&q);
	open_rows(&l, sw_squeue_fields, (const char *const[]){"TimeLimit=soon", NULL}, "JobID=7");
	CHECK(sw_squeue_parse(&q, &l, 200, &e) == -1 &&
		strstr(e.text, "slurm: row 1 (7): TimeLimit: ") == e.text,
	    "%s", e.text);
	sw_listing_close(&l);
	sw_squeue_free(&q);
}

/* squeue's %t prints a state as a code. */
static void
check_state_codes(void)
{
	static const struct {
		const char *given;
		enum sw_slurm_phase phase;
	} form[] = {{"State=PD", SW_SLURM_PENDING}, {"State=R", SW_SLURM_RUNNING},
	    {"State=S", SW_SLURM_OCCUPYING}, {"State=CG", SW_SLURM_COMPLETING},
	    {"State=CD;NodeList=a", SW_SLURM_ENDED}, {"State=TO;NodeList=a", SW_SLURM_ENDED}};
	struct sw_squeue q = {0};

	for (size_t i = 0; i < SW_COUNT(form); i++) {
		read_job(&q, form[i].given);
		CHECK(q.job->phase == form[i].phase, "%s", form[i].given);
	}
	sw_squeue_free(&q);
}

static void
read_config(struct sw_slurm_config *conf, const char *text)
{
	FILE *file = fopen("config.txt", "w");

	CHECK(file != NULL && fprintf(file, "PriorityWeightAge = 1\n%s\n", text) > 0 &&
		fclose(file) == 0,
	    "config.txt");
	CHECK(sw_slurm_config_read(conf, "config.txt", &e) == 0, "%s", e.text);
}

/* 26.05 prints OverSubscribe=NO for every plain job, and has the field Exclusive. */
static void
check_exclusive(void)
{
	static const struct {
		const char *version, *given;
		bool exclusive;
	} form[] = {{"25.11.1", "OverSubscribe=OK"}, {"25.11.1", "OverSubscribe=NO", true},
	    {"26.05.0", "OverSubscribe=NO;Exclusive=NO"},
	    {"26.05.0", "OverSubscribe=NO;Exclusive=NODE", true},
	    {"26.05.0", "OverSubscribe=NO;Exclusive=USER", true}};

	for (size_t i = 0; i < SW_COUNT(form); i++) {
		struct sw_slurm_config conf;
		struct sw_squeue q = {0};
		struct sw_listing l;

		read_config(&conf, sw_arena_printf(&arena, "SLURM_VERSION = %s", form[i].version));
		open_rows(&l, sw_squeue_fields_of(&conf, &arena),
		    (const char *const[]){form[i].given, NULL},
		    "JobArrayID=7;JobID=7;State=PENDING;SubmitTime=100");
		CHECK(
		    sw_squeue_parse(&q, &l, 200, &e) == 0 && q.job->exclusive == form[i].exclusive,
		    "%s: %s", form[i].version, form[i].given);
		sw_listing_close(&l);
		sw_squeue_free(&q);
		sw_slurm_config_free(&conf);
	}
}

static void
check_requeue_delay(void)
{
	static const struct {
		const char *text;
		double delay_s;
	} form[] = {{"AuthInfo = (null)", 121}, {"AuthInfo = socket=/m,cred_expire=300", 301},
	    {"AuthInfo = cred_expire=300\nSchedulerParameters = bf_continue,requeue_delay=20", 21}};

	for (size_t i = 0; i < SW_COUNT(form); i++) {
		struct sw_slurm_config conf;

		read_config(&conf, form[i].text);
		CHECK(sw_job_control_requeue_delay_s(&conf) == form[i].delay_s, "%s", form[i].text);
		sw_slurm_config_free(&conf);
	}
}

static void
check_constraints(void)
{
	static const char *const form[][2] = {{"a", "a"}, {"a&b", "a,b"}, {"a|b", "a|b"},
	    {"(a|b)&c", "a|b,c"}, {"a&b|c", NULL}, {"(a&b)|c", NULL}, {"[a|b]", NULL},
	    {"a*2", NULL}};

	for (size_t i = 0; i < SW_COUNT(form); i++)
		CHECK(sw_name_order(sw_constraints_features(form[i][0], &arena), form[i][1]) == 0,
		    "%s", form[i][0]);
}

static void
check_shards(void)
{
	static const struct {
		const char *given;
		int shared;
	} form[] = {{"GresUsed=gpu:t4:1(IDX:3),shard:t4:2(IDX:0-1)", 2},
	    {"GresUsed=gpu:t4:0(IDX:N/A),shard:t4:9(4/4,0/4,1/4,4/4)", 3},
	    {"GresUsed=gpu:t4:0(IDX:N/A),shard:(null):5(4/4,1/4,0/4,0/4)", 2},
	    {"GresUsed=gpu:t4:0(IDX:N/A),shard:t4:0(0/4,0/4,0/4,0/4)", 0},
	    {"GresUsed=gpu:t4:2(IDX:0-1),shard:1(-/4,-/4,1/4,0/4)", 1},
	    {"GresUsed=gpu:0,mps:50", 1}};

	for (size_t i = 0; i < SW_COUNT(form); i++) {
		struct sw_nodes nodes = {0};
		struct sw_listing l;

		open_rows(&l, sw_nodes_fields, (const char *const[]){form[i].given, NULL},
		    "NodeList=a;StateLong=mixed;Gres=gpu:t4:4,shard:16;CPUsState=4/4/0/8");
		CHECK(sw_nodes_read(&nodes, &l, 0, &e) == 0 && nodes.gres->shared == form[i].shared,
		    "%s", form[i].given);
		sw_nodes_free(&nodes);
	}
}

/* Whatever holds a job that no column can express is said on its row, and if unknown to the admin.
 */
static void
check_unmodelled(void)
{
	static const char *const rows[] = {"JobID=1;JobArrayID=1;Reason=Priority",
	    "JobID=2;JobArrayID=2;Reason=ANewReason", "JobID=3;JobArrayID=3;Reason=ANewReason",
	    "JobID=4;JobArrayID=4;State=A_NEW_STATE",
	    "JobID=5;JobArrayID=5;Reason=AssocGrpCpuLimit",
	    "JobID=6;JobArrayID=6;Reason=Dependency;Dependency=afterok:1(unfulfilled)?afterok:2(unfulfilled)",
	    "JobID=7;JobArrayID=7;Reason=Dependency;Dependency=afterok:1(unfulfilled),afterany:2(unfulfilled)",
	    "JobID=8;JobArrayID=8;Reason=JobHeldUser;PriorityLong=0", NULL};
	static const char *const said[] = {NULL, "its reason, 'ANewReason', is unknown",
	    "'ANewReason'", "its state, 'A_NEW_STATE', is unknown", "a limit", "its dependency",
	    NULL, NULL};
	struct sw_capture c = {.now = 200};
	struct sw_listing l;
	int warnings = 0;

	read_nodes(&c.slurm.nodes);
	open_rows(&l, sw_squeue_fields, rows,
	    "State=PENDING;PriorityLong=5;SubmitTime=100;Partition=gpu;tres-per-job=gres/gpu:1");
	CHECK(sw_squeue_parse(&c.slurm.queue, &l, 200, &e) == 0 &&
		sw_capture_convert(&c, &e) == 0 && c.count == SW_COUNT(said),
	    "%s", e.text);
	for (size_t i = 0; i < c.count; i++) {
		const char *text = c.row[i].unmodelled;

		CHECK(
		    said[i] == NULL ? text == NULL : text != NULL && strstr(text, said[i]) != NULL,
		    "%s", rows[i]);
		CHECK(c.row[i].job.held == (i != 0 && i != 6), "%s", rows[i]);
	}
	CHECK(strcmp(c.row[6].job.after, "1,2") == 0, "%s", c.row[6].job.after);
	for (size_t i = 0; i < c.notes.count; i++)
		warnings += c.notes.note[i].job == NULL && c.notes.note[i].kind == SW_WARNING;
	CHECK(warnings == 2, "%d warnings", warnings);
	sw_listing_close(&l);
	sw_capture_free(&c);
}

/* The first of the order has no room. The second could pass the third only by passing the first. */
static void
check_unequal_room(void)
{
	struct sw_waiting_job job[] = {{.own = 100, .base = 100, .most = 0, .orderable = true},
	    {.own = 50, .base = 50, .most = 1000, .orderable = true},
	    {.own = 200, .base = 200, .most = 1000, .orderable = true}};

	sw_raises_set(&(struct sw_raises){job, 3, (const size_t[]){0, 1, 2}, 3});
	for (int i = 0; i < 3; i++)
		CHECK(job[i].factor == 0, "job %d is raised by %g", i, job[i].factor);
}

int
main(void)
{
	check_exclusive();
	check_requeue_delay();
	check_constraints();
	check_shards();
	check_unmodelled();
	check_query_rows();
	check_state_codes();
	check_requests();
	check_fit();
	check_declarations();
	check_torn_output();
	check_unequal_room();
	sw_arena_free(&arena);
	return 0;
}
