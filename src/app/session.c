#include "session.h"

#include <stdlib.h>
#include <string.h>

#include "misstop/encode.h"
#include "misstop/planner.h"
#include "misstop/profile_check.h"
#include "misstop/simulator.h"

bool session_open_whole(struct session *session, const struct options *options, enum mode mode, struct error *error)
{
    if (options->demo) {
        session->source = source_open_demo(clock_system(), mode);
        return true;
    }
    struct machine *machine = machine_discover(error);
    session->source = machine ? source_open_native(machine, mode) : NULL;
    machine_release(machine);
    return session->source;
}

static struct profile_setting setting_for(const struct source *source, int kind)
{
    return (struct profile_setting){source->machine, &source->machine->kinds[kind], source->names,
                                    source->profile != NULL};
}

static bool suits_some_kind(const struct source *source, const char *name)
{
    for (int kind = 0; kind < source->machine->kind_count; kind++) {
        struct profile_setting setting = setting_for(source, kind);
        if (profile_accepts(name, &setting))
            return true;
    }
    return false;
}

/* On a hybrid CPU, --profile applies only to the kinds of core that it matches. The others keep their own profiles. */
static struct profile *load_profile(const struct session *session, const char *chosen, int kind, struct error *error)
{
    const struct source *source = session->source;
    struct profile_setting setting = setting_for(source, kind);
    if (source->profile)
        return profile_parse(source->profile->name, source->profile->text, strlen(source->profile->text), &setting,
                             error);
    if (chosen && (!session->present || profile_accepts(chosen, &setting)))
        return profile_load(chosen, &setting, error);
    char *name = profile_match(&setting, error);
    struct profile *profile = name ? profile_load(name, &setting, error) : NULL;
    free(name);
    return profile;
}

static bool encode_events(const struct options *options, const struct machine *machine, struct profile **profiles,
                          bool present, struct text *warning, struct error *error)
{
    for (int kind = 0; kind < machine->kind_count; kind++)
        if (!profiles[kind] || !encode_profile(profiles[kind], present, error))
            return false;
    for (int i = 0; i < options->events.count; i++)
        if (!encode_custom(options->events.items[i], machine, profiles, present, warning, error))
            return false;
    return true;
}

/* Takes the profiles over. Any of them may be NULL, if loading it failed. */
static bool make_catalog(struct session *session, const struct options *options, const struct machine *machine,
                         struct profile **profiles, bool present, struct error *error)
{
    struct text warning = {0};
    bool ok = encode_events(options, machine, profiles, present, &warning, error);
    if (ok && warning.length)
        report("%s", text_trim(warning.data));
    text_free(&warning);
    if (!ok)
        for (int kind = 0; kind < machine->kind_count; kind++)
            profile_free(profiles[kind]);
    session->catalog = ok ? catalog_new(profiles, machine->kind_count, error) : NULL;
    if (session->catalog && !session->source->profile) {
        profile_check_files(options->profile, machine->kinds[0].identity.vendor, &session->warnings);
        report_lines(text_string(&session->warnings));
    }
    return session->catalog;
}

bool session_load_catalog(struct session *session, const struct options *options, struct error *error)
{
    const struct machine *machine = session->source->machine;
    struct profile *profiles[MAX_KINDS] = {0};
    session->present = !options->profile || suits_some_kind(session->source, options->profile);
    for (int kind = 0; kind < machine->kind_count; kind++) {
        profiles[kind] = load_profile(session, options->profile, kind, error);
        if (!profiles[kind])
            break;
    }
    return make_catalog(session, options, machine, profiles, !session->source->profile, error);
}

static struct machine *machine_of_one_cpu(void)
{
    struct machine *machine = machine_new(1);
    machine->cpus[0] = (struct cpu){0};
    machine->kind_count = machine->core_count = machine->l3_count = machine->socket_count = 1;
    return machine;
}

static void load_absent_cpu(struct session *session, const struct options *options, struct error *error)
{
    struct machine *machine = session->absent_machine = machine_of_one_cpu();
    struct profile *profile = profile_load(options->profile, &(struct profile_setting){0}, error);
    session->present = false;
    make_catalog(session, options, machine, &profile, false, error);
}

bool session_open_for_report(struct session *session, const struct options *options, struct error *error)
{
    if (!session_open_whole(session, options, options->mode, error))
        return false;
    if (options->profile && !suits_some_kind(session->source, options->profile))
        load_absent_cpu(session, options, error);
    else
        session_load_catalog(session, options, error);
    return session->catalog;
}

enum mux session_mux(const struct session *session, const struct options *options)
{
    return options->has_mux ? options->mux : mux_default(session->source->machine);
}

struct plan *session_plan_unopened(const struct session *session, const struct options *options)
{
    struct method method = {
        .mux = session_mux(session, options), .mode = options->mode, .origin = session->source->origin};
    return plan_on_paper(session->absent_machine ? session->absent_machine : session->source->machine, session->catalog,
                         &method, catalog_all_columns(session->catalog));
}

struct plan *session_plan_simulator(struct error *error)
{
    const struct embedded *file = embedded_callgrind;
    struct profile *profile =
        profile_parse(file->name, file->text, strlen(file->text), &(struct profile_setting){0}, error);
    struct catalog *catalog = profile ? catalog_new(&profile, 1, error) : NULL;
    if (!catalog)
        return NULL;
    struct machine *machine = machine_of_one_cpu();
    struct method method = {.mode = MODE_USER, .origin = ORIGIN_SIMULATED};
    struct plan *plan = plan_on_paper(machine, catalog, &method, catalog_all_columns(catalog));
    machine_release(machine);
    catalog_release(catalog);
    return plan;
}

void session_close(struct session *session)
{
    if (session->source)
        session->source->ops->destroy(session->source);
    catalog_release(session->catalog);
    text_free(&session->warnings);
    machine_release(session->absent_machine);
    *session = (struct session){0};
}
