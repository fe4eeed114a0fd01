/* Internal to the profile loader. A document is the text of one profile file, built in or on disk. */
#ifndef MISSTOP_PROFILE_LOADER_H
#define MISSTOP_PROFILE_LOADER_H

#include "misstop/inifile.h"
#include "misstop/profile.h"

/* The keys of a document's [profile] section that decide when it is loaded. */
struct heading {
    struct names extends;
    int extends_line;
    bool has_match, describes_cpu;
    int score; /* of its best match with the kind of core; -1 if none accepts it */
};

/* A profile's text, wherever it came from. */
struct document {
    char *name;
    char *origin; /* its path, or for a built-in one its file name */
    bool built_in;
    const char *bytes;
    size_t length;
    struct text owned;
    struct heading heading; /* set by document_read_heading */
};

/* A name or a path. `from` is the document that extends it, or NULL. */
bool document_find(struct document *document, const char *name, const struct document *from, bool built_in_only,
                   struct error *error);
void document_free(struct document *document);

/* `kind` may be NULL. */
bool document_read_heading(struct document *document, const struct core_kind *kind, struct error *error);

/* The paths of the user's profiles. */
struct names user_profile_paths(void);

/* The number of conditions in a `match` line if they all hold for `kind`, which may be NULL; else -1. */
bool match_score(const char *line, const struct core_kind *kind, int *score, struct error *error);

/* Sets an event from the value of its line in [events], and *is_alias if the kernel is to give its code. */
bool event_define(struct event *event, const char *definition, bool *is_alias, struct error *error);

/* Marks an event absent if the setting's machine lacks it, and finds the owner of a shared PMU's. */
void event_check_presence(struct event *event, const struct profile_setting *setting);

/* Gives an event the code of its PMU's alias of that name. Returns the bytes in one count, or 0 if it is absent. */
double event_take_alias(struct event *event, const struct profile_setting *setting);

/* Arguments of document_apply, which applies a document's own lines and not those that it extends. With
 * `without_l3`, it applies only the section [quantities without l3]. */
struct application {
    struct profile *profile;
    const struct profile_setting *setting;
    const struct document *document;
    bool without_l3;
    bool is_main;       /* it is the document that was asked for, so its title is the profile's */
    struct bits events; /* out: those that it defined */
};

bool document_apply(struct application *application, struct error *error);

/* Fails unless the entry's section is one that a profile has, and likewise its key, where keys are not names. */
bool entry_check_spelling(const struct ini_entry *entry, struct error *error);
bool entry_is_quantity(const struct ini_entry *entry);

/* For each event, the formula over a source's own names that stands for it; or NULL. */
struct renaming {
    char *formulas[MAX_EVENTS];
};

bool renaming_read(struct renaming *renaming, const struct application *applied, const struct event_names *names,
                   struct error *error);
bool renaming_apply(const struct renaming *renaming, struct profile *profile, const struct event_names *names,
                    struct error *error);
void renaming_free(struct renaming *renaming);

#endif
