#include "modelled_code.h"

#include <math.h>
#include <string.h>

#include "misstop/alloc.h"

struct demo_line {
    const char *process; /* NULL for the kernel */
    double share;        /* of that process's events in user mode, or of any task's in the kernel */
    const char *function, *object, *file;
    int line;
    const char *data;
};

#define LIBC "/usr/lib/libc.so.6"
#define HEAP "[heap]"

/* The rest of a process's events have no symbol. */
static const struct demo_line lines[] = {
    {"graphwalk", 0.66, "graph::visit(node const*)", "/opt/graphwalk", "/demo/walk.cpp", 88, HEAP},
    {"graphwalk", 0.09, "graph::visit(node const*)", "/opt/graphwalk", "/demo/walk.cpp", 93, "seen (graphwalk)"},
    {"graphwalk", 0.04, "graph::visit(node const*)", "/opt/graphwalk", "/demo/queue.h", 31, HEAP},
    {"graphwalk", 0.19, "graph::rank(unsigned long)", "/opt/graphwalk", "/demo/rank.cpp", 142, HEAP},
    {"matmul", 0.95, "multiply", "/opt/matmul", "/demo/matmul.c", 24, "right (matmul)"},
    {"matmul", 0.05, "multiply", "/opt/matmul", "/demo/matmul.c", 24, "left (matmul)"},
    {"raytrace", 0.62, "scene::intersect(ray const&) const", "/opt/raytrace", "/demo/scene.cpp", 210, HEAP},
    {"raytrace", 0.30, "texture::sample(float, float) const", "/opt/raytrace", "/demo/texture.cpp", 57, "marble.tex"},
    {"postgres", 0.44, "hash_search_with_hash_value", "/usr/bin/postgres", NULL, 0, HEAP},
    {"postgres", 0.27, "__memmove_avx_unaligned_erms", LIBC, NULL, 0, HEAP},
    {"logscan", 0.81, "__memchr_avx2", LIBC, NULL, 0, "access.log"},
    {"logscan", 0.17, "parse_line", "/opt/logscan", "/demo/logscan.c", 61, "access.log"},
    {"ringqueue", 0.52, "ring_push", "/opt/ringqueue", "/demo/ring.c", 19, "ring (ringqueue)"},
    {"ringqueue", 0.47, "ring_pop", "/opt/ringqueue", "/demo/ring.c", 33, "ring (ringqueue)"},
    {"java", 0.58, "com.example.Cart.total()", "[jit]", NULL, 0, HEAP},
    {NULL, 0.55, "clear_page_erms", "[kernel]", NULL, 0, "[kernel]"},
    {NULL, 0.45, "_copy_to_iter", "[kernel]", NULL, 0, "[kernel]"},
};

void demo_sampling_run(struct demo_sampling *sampling, const struct demo_activity *activities, enum mode mode,
                       double seconds)
{
    for (int task = 0; task < DEMO_TASKS; task++) {
        const struct demo_activity *activity = &activities[task];
        double rate = 0;
        for (int event = 0; event < DEMO_EVENTS; event++)
            rate += sampling->sampled[event] ? activity->rates[event] * sampling->plan.factors[0] : 0;
        for (int kernel = mode == MODE_KERNEL; kernel <= (mode != MODE_USER); kernel++) {
            double part = seconds * (kernel ? activity->in_kernel : 1 - activity->in_kernel);
            sampling->counts[activity->cpu][task][kernel] += rate * part;
            sampling->seconds[activity->cpu][task][kernel] += activity->share * part;
        }
    }
}

static void add_line(struct code_builder *builder, struct code_site site, const struct demo_line *line, double count,
                     double samples)
{
    uint64_t own = (uint64_t)round(count * line->share);
    site.function = line->function;
    site.object = line->object;
    site.file = line->file;
    site.line = line->line;
    site.data = line->data;
    if (own)
        code_builder_add(builder, &(struct code_row){site, (uint32_t)ceil(fmin(samples, count) * line->share), 0},
                         &own);
}

static void add_task(struct code_builder *builder, const struct demo_sampling *sampling, int cpu, int task, bool kernel)
{
    const struct demo_identity *identity = demo_identity(task);
    struct code_site site = {
        .process = identity->process, .cgroup = identity->cgroup, .pid = identity->pid, .cpu = cpu};
    struct demo_line rest = {.share = 1, .object = kernel ? "[kernel]" : identity->process, .data = HEAP};
    double count = sampling->counts[cpu][task][kernel],
           samples = sampling->seconds[cpu][task][kernel] * sampling->plan.frequency_hz;
    for (const struct demo_line *line = lines; line < lines + COUNT_OF(lines); line++) {
        if (kernel ? !line->process
                   : line->process && identity->process && strcmp(line->process, identity->process) == 0) {
            add_line(builder, site, line, count, samples);
            rest.share = fmax(rest.share - line->share, 0);
        }
    }
    add_line(builder, site, &rest, count, samples);
}

struct code *demo_sampling_collect(struct demo_sampling *sampling)
{
    struct code_builder *builder = code_builder_new(1);
    for (int cpu = 0; cpu < DEMO_CPUS; cpu++) {
        if (!cpulist_has(&sampling->plan.cpus, cpu))
            continue;
        for (int task = 0; task < DEMO_TASKS; task++) {
            add_task(builder, sampling, cpu, task, false);
            add_task(builder, sampling, cpu, task, true);
        }
    }
    memset(sampling->counts, 0, sizeof sampling->counts);
    memset(sampling->seconds, 0, sizeof sampling->seconds);
    struct text event = {0};
    sampling_name_events(&sampling->plan, &event);
    struct code *code = code_builder_finish(builder, &(struct code_method){.measures = {sampling->plan.quantity},
                                                                           .measure_count = 1,
                                                                           .sampled_event = event.data,
                                                                           .marks = sampling->plan.marks});
    text_free(&event);
    return code;
}
