/* Any profile that loads can be planned, and gives no value that is negative or not finite. */
#include <math.h>

#include "fuzz.h"
#include "misstop/planner.h"
#include "misstop/table.h"

static void evaluate(struct plan *plan, const uint8_t *data, size_t size)
{
    struct frame *frame = frame_new(plan, 1);
    struct row *row = frame_add_row(frame, OWNER_CPU, 0, 0);
    frame->duration_ns = frame->tick_ns = 1000;
    for (int i = 0; i < plan->kinds[0].group_count; i++)
        row->readings[i] = (struct reading){.running_ns = 500, .window_ns = 1000, .status = STATUS_OK};
    for (int i = 0; i < plan->kinds[0].counts_per_row && size; i++)
        row->counts[i] = (uint64_t)(data[(size_t)i % size] % 4) << data[(size_t)i % size] / 4;
    frame_finish(frame);

    struct table table = {0};
    table_build(&table, frame, SCOPE_CPU, plan->wanted);
    BITS_EACH (column, plan->wanted) {
        const struct cell *cell = &table.rows[0].cells[column];
        REQUIRE(cell->status == STATUS_OK ? isfinite(cell->value) && cell->value >= 0 : cell->reason != NULL);
    }
    table_free(&table);
    frame_release(frame);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct error error = {0};
    struct profile_setting setting = {.built_in_only = true};
    struct profile *profile = profile_parse("input", (const char *)data, size, &setting, &error);
    struct catalog *catalog = profile ? catalog_new(&profile, 1, &error) : NULL;
    if (!catalog) {
        require_explained(&error);
        return 0;
    }
    struct machine *machine = machine_new(1);
    machine->cpus[0] = (struct cpu){0};
    machine->kind_count = 1;
    machine_number(machine);
    struct bits all = {{0}};
    for (int column = 0; column < catalog->column_count; column++)
        all = bits_with(all, column);
    struct plan *plan = plan_on_paper(machine, catalog, &(struct method){.mux = MUX_KERNEL}, all);
    evaluate(plan, data, size);
    plan_release(plan);
    machine_release(machine);
    catalog_release(catalog);
    return 0;
}
