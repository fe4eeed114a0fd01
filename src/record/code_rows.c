/* Writes a frame's counts by function and line, and reads them back. Each name is stored once in a tick. */
#include <limits.h>
#include <stdlib.h>

#include "format.h"
#include "misstop/alloc.h"
#include "misstop/emit.h"
#include "misstop/file.h"
#include "misstop/keymap.h"
#include "read.h"

/* More would not leave the tick's line reasonable. */
enum { MAX_CODE_ROWS = 200000, MAX_CODE_NAMES_BYTES = 8 << 20 };

/* The rows of a function share these names, which a "site" gives as indices into "names". */
static const size_t site_names[] = {
    offsetof(struct code_site, function), offsetof(struct code_site, function_file),
    offsetof(struct code_site, object),   offsetof(struct code_site, file),
    offsetof(struct code_site, data),     offsetof(struct code_site, process),
    offsetof(struct code_site, cgroup),
};

/* A site is an array of the names' indices, the pid and the CPU. */
enum { SITE_PID = COUNT_OF(site_names), SITE_CPU, SITE_ITEMS };

/* A row is an array of its site's index, the line, for samples their two numbers, and the counts. */
enum { ROW_SITE, ROW_LINE, ROW_SAMPLES, ROW_IMPRECISE };

static const char **name_in(struct code_site *site, int which)
{
    return (const char **)(void *)((char *)site + site_names[which]);
}

static int first_count(const struct code_method *method)
{
    return method->sampled_event ? ROW_IMPRECISE + 1 : ROW_LINE + 1;
}

struct code_writer {
    struct keymap names, sites;
    struct text sites_json, rows_json;
};

static int add_site(struct code_writer *writer, struct code_site site)
{
    int items[SITE_ITEMS] = {[SITE_PID] = site.pid, [SITE_CPU] = site.cpu};
    for (int i = 0; i < SITE_PID; i++)
        items[i] = keymap_add_string(&writer->names, *name_in(&site, i));
    int known = writer->sites.count, index = keymap_add(&writer->sites, items, sizeof items);
    if (index < known)
        return index;
    emit_raw(&writer->sites_json, NULL, "[");
    for (int i = 0; i < SITE_ITEMS; i++)
        emit_integer(&writer->sites_json, NULL, items[i]);
    emit_close(&writer->sites_json, "]");
    return index;
}

static void add_row(struct code_writer *writer, const struct code *code, int index)
{
    const struct code_row *row = &code->rows[index];
    const uint64_t *counts = code_counts(code, index);
    struct text *out = &writer->rows_json;
    emit_raw(out, NULL, "[");
    emit_integer(out, NULL, add_site(writer, row->site));
    emit_integer(out, NULL, row->site.line);
    if (code->method.sampled_event) {
        emit_count(out, NULL, row->samples);
        emit_count(out, NULL, row->imprecise);
    }
    int count = code->method.measure_count;
    while (count > 0 && counts[count - 1] == 0)
        count--;
    for (int i = 0; i < count; i++)
        emit_count(out, NULL, counts[i]);
    emit_close(out, "]");
}

static void emit_method(struct text *out, const struct code_method *method)
{
    emit_raw(out, "measures", "[");
    for (int i = 0; i < method->measure_count; i++)
        emit_string(out, NULL, method->measures[i]);
    emit_close(out, "]");
    emit_string(out, "sampled", method->sampled_event);
    emit_flag(out, "estimate", method->marks & MARK_ESTIMATE);
    emit_flag(out, "proxy", method->marks & MARK_PROXY);
    emit_flag(out, "prefetches", method->marks & MARK_PREFETCHES);
    if (method->lost)
        emit_count(out, "lost", method->lost);
    if (method->throttled)
        emit_count(out, "throttled", method->throttled);
    emit_string(out, "partial", method->partial);
}

static void emit_rows(struct text *out, const struct code_writer *writer)
{
    emit_raw(out, "names", "[");
    for (int i = 0; i < writer->names.count; i++)
        emit_string(out, NULL, keymap_string(&writer->names, i));
    text_add(out, "],\"sites\":[%s],\"rows\":[%s]", text_string(&writer->sites_json), text_string(&writer->rows_json));
}

void write_code_rows(struct text *out, const struct code *code)
{
    struct code_writer writer = {0};
    for (int i = 0; i < code->row_count; i++)
        add_row(&writer, code, i);
    emit_raw(out, "code", "{");
    if (code->method.absent) {
        emit_string(out, "absent", code->method.absent);
    } else if (code->row_count > MAX_CODE_ROWS || writer.names.bytes.length > MAX_CODE_NAMES_BYTES) {
        emit_string(out, "absent", "a tick had too many lines of code to record; use a shorter --delay");
    } else {
        emit_method(out, &code->method);
        emit_rows(out, &writer);
    }
    emit_close(out, "}");
    keymap_free(&writer.names);
    keymap_free(&writer.sites);
    text_free(&writer.sites_json);
    text_free(&writer.rows_json);
}

/* Takes the text over, and returns it. */
static const char *keep(struct names *kept, char *text)
{
    kept->items = xgrow(kept->items, kept->count, sizeof *kept->items);
    return kept->items[kept->count++] = text;
}

/* These texts are printed as they are, so field_name sanitises them. */
static const char *read_text(struct field field, struct names *kept)
{
    return field.json ? keep(kept, field_name(field)) : NULL;
}

static struct code_method read_method(struct field from, struct names *kept)
{
    struct field measures = field_member(from, "measures");
    struct field lost = field_member(from, "lost"), throttled = field_member(from, "throttled");
    struct code_method method = {.measure_count = field_length(measures, 1, MAX_CODE_MEASURES)};
    for (int i = 0; i < method.measure_count; i++)
        method.measures[i] = keep(kept, field_name(field_item(measures, i)));
    method.sampled_event = read_text(field_member(from, "sampled"), kept);
    method.partial = read_text(field_member(from, "partial"), kept);
    method.marks |= field_flag(field_member(from, "estimate")) ? MARK_ESTIMATE : 0;
    method.marks |= field_flag(field_member(from, "proxy")) ? MARK_PROXY : 0;
    method.marks |= field_flag(field_member(from, "prefetches")) ? MARK_PREFETCHES : 0;
    method.lost = lost.json ? field_count(lost) : 0;
    method.throttled = throttled.json ? field_count(throttled) : 0;
    return method;
}

static struct code_site read_site(struct field from, const struct names *names)
{
    struct code_site site = {0};
    field_length(from, SITE_ITEMS, INT_MAX);
    for (int i = 0; i < SITE_PID; i++) {
        int64_t index = field_integer(field_item(from, i), -1, names->count - 1);
        *name_in(&site, i) = index >= 0 && index < names->count ? names->items[index] : NULL;
    }
    site.pid = (int)field_integer(field_item(from, SITE_PID), NOWHERE, INT_MAX);
    site.cpu = (int)field_integer(field_item(from, SITE_CPU), NOWHERE, MAX_CPUS - 1);
    return site;
}

static void read_row(struct field from, struct field sites, const struct names *names, const struct code_method *method,
                     struct code_builder *builder)
{
    int first = first_count(method), length = field_length(from, first, first + method->measure_count);
    int site = (int)field_integer(field_item(from, ROW_SITE), 0, field_length(sites, 1, MAX_CODE_ROWS) - 1);
    struct code_row row = {.site = read_site(field_item(sites, site), names)};
    row.site.line = (int)field_integer(field_item(from, ROW_LINE), 0, INT_MAX);
    if (method->sampled_event) {
        row.samples = (uint32_t)field_integer(field_item(from, ROW_SAMPLES), 0, UINT32_MAX);
        row.imprecise = (uint32_t)field_integer(field_item(from, ROW_IMPRECISE), 0, row.samples);
    }
    uint64_t counts[MAX_CODE_MEASURES] = {0};
    for (int i = first; i < length; i++)
        counts[i - first] = field_count(field_item(from, i));
    code_builder_add(builder, &row, counts);
}

static struct code *read_rows(struct field from, const struct code_method *method)
{
    struct field texts = field_member(from, "names"), rows = field_member(from, "rows");
    struct field sites = field_member(from, "sites");
    struct names names = {0};
    for (int i = 0, count = field_length(texts, 0, SITE_PID * MAX_CODE_ROWS); i < count; i++)
        keep(&names, field_outside_text(field_item(texts, i)));
    struct code_builder *builder = code_builder_new(method->measure_count);
    for (int i = 0, count = field_length(rows, 0, MAX_CODE_ROWS); i < count; i++) {
        if (from.check->failed)
            break;
        read_row(field_item(rows, i), sites, &names, method, builder);
    }
    names_free(&names);
    return code_builder_finish(builder, method);
}

struct code *read_code_rows(struct field from)
{
    if (!from.json)
        return NULL;
    struct names kept = {0};
    struct code_method method = {.absent = keep(&kept, field_prose(field_member(from, "absent")))};
    if (!method.absent)
        method = read_method(from, &kept);
    struct code *code = method.absent ? code_new_absent(method.absent) : read_rows(from, &method);
    names_free(&kept);
    return code;
}
