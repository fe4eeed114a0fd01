#include "misstop/save.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "misstop/alloc.h"
#include "misstop/file.h"
#include "misstop/inifile.h"
#include "misstop/settings.h"
#include "misstop/utf8.h"

#define SECTION "misstop"

/* Copies the old file's lines to the new one as the parser passes over them. */
struct editor {
    const struct saved_value *values;
    bool *written;
    int count;
    const char *rest; /* the old lines not yet copied */
    int line;         /* the number of the first of them */
    struct text out;
    bool has_section;
};

static void pass_lines(struct editor *editor, int through, bool copy)
{
    for (; editor->line <= through && *editor->rest; editor->line++) {
        int length = (int)strcspn(editor->rest, "\n");
        if (copy)
            text_add(&editor->out, "%.*s\n", length, editor->rest);
        editor->rest += length + (editor->rest[length] == '\n');
    }
}

static bool edit_entry(void *context, const struct ini_entry *entry, struct error *error)
{
    (void)error;
    struct editor *editor = context;
    if (entry->section[0] && !text_same(entry->section, SECTION))
        return true;
    editor->has_section = true;
    pass_lines(editor, entry->line - 1, true);
    bool keep = true;
    for (int i = 0; i < editor->count; i++) {
        const struct saved_value *saved = &editor->values[i];
        if (!text_same(entry->key, saved->key))
            continue;
        const char *comment = editor->rest + inifile_uncommented_length(editor->rest);
        if (saved->value && !editor->written[i])
            text_add(&editor->out, "%s = %s%.*s\n", saved->key, saved->value, (int)strcspn(comment, "\n"), comment);
        editor->written[i] = true;
        keep = false;
    }
    pass_lines(editor, entry->last_line, keep);
    return true;
}

static void finish(struct editor *editor)
{
    if (!editor->has_section) {
        pass_lines(editor, INI_MAX_BYTES, true);
        text_add(&editor->out, "%s[" SECTION "]\n", editor->out.length ? "\n" : "");
    }
    for (int i = 0; i < editor->count; i++) {
        if (editor->values[i].value && !editor->written[i])
            text_add(&editor->out, "%s = %s\n", editor->values[i].key, editor->values[i].value);
    }
    pass_lines(editor, INI_MAX_BYTES, true);
}

static bool check_values(const struct saved_value *values, int count, struct error *error)
{
    for (int i = 0; i < count; i++) {
        const char *value = values[i].value;
        if (!value || !*value)
            continue;
        if (value[inifile_uncommented_length(value)] || settings_is_quoted(value) || strchr(value, '\r') ||
            value[strlen(value) - 1] == '\\' || !utf8_is_valid(value))
            return FAIL(error, EXIT_FAILED, "the %s '%s' would not be read back as it is; rename it", values[i].key,
                        value);
    }
    return true;
}

/* Sets `old` to the file's text, if there is a file, and `mode` to its permissions. */
static bool read_old(const char *path, struct text *old, unsigned *mode, struct error *error)
{
    struct stat status;
    if (stat(path, &status) != 0)
        return true;
    if (!S_ISREG(status.st_mode))
        return FAIL(error, EXIT_FAILED, "%s is not a plain file; name one with --config", path);
    if (access(path, W_OK) != 0)
        return FAIL(error, EXIT_FAILED, "cannot write %s: %s", path, strerror(errno));
    *mode = status.st_mode & 0777;
    struct text bytes = {0};
    bool read = inifile_read(path, &bytes, error) && inifile_normalise(path, bytes.data, bytes.length, old, error);
    text_free(&bytes);
    return read;
}

bool settings_save(const char *path, const struct saved_value *values, int count, struct error *error)
{
    struct text old = {0};
    unsigned mode = 0644;
    struct editor editor = {values, xcalloc((size_t)count + 1, sizeof(bool)), count, .line = 1};
    bool ok = check_values(values, count, error) && read_old(path, &old, &mode, error);
    editor.rest = text_string(&old);
    ok = ok && inifile_parse(path, editor.rest, old.length, edit_entry, &editor, error);
    if (ok) {
        finish(&editor);
        file_make_folders_for(path);
        int failure = file_replace(path, &editor.out, mode, true);
        ok = !failure || FAIL(error, EXIT_FAILED, "cannot write %s: %s", path, strerror(failure));
    }
    free(editor.written);
    text_free(&editor.out);
    text_free(&old);
    return ok;
}
