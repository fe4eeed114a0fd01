/* The INI reader keeps its limits, and reads a file the same once Notepad has saved it. */
#include <string.h>

#include "fuzz.h"
#include "misstop/inifile.h"

static bool note_entry(void *context, const struct ini_entry *entry, struct error *error)
{
    (void)error;
    REQUIRE(entry->line >= 1 && entry->last_line >= entry->line);
    REQUIRE(strlen(entry->section) <= INI_MAX_SECTION_BYTES);
    REQUIRE(strlen(entry->key) <= INI_MAX_NAME_BYTES);
    REQUIRE(strlen(entry->value) <= INI_MAX_LINE_BYTES);
    text_add(context, "%d [%s] %s=%s\n", entry->line, entry->section, entry->key, entry->value);
    return true;
}

/* With a byte-order mark and CRLF. Empty unless the input is ASCII with bare newlines. */
static struct text as_notepad_saves_it(const uint8_t *data, size_t size)
{
    struct text saved = {0};
    text_add(&saved, "\xef\xbb\xbf");
    for (size_t i = 0; i < size; i++) {
        if (data[i] == 0 || data[i] == '\r' || data[i] > 127) {
            text_clear(&saved);
            break;
        }
        text_add(&saved, "%s%c", data[i] == '\n' ? "\r" : "", data[i]);
    }
    return saved;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct text entries = {0};
    struct text again = {0};
    struct text saved = as_notepad_saves_it(data, size);
    struct error error = {0};
    bool parsed = inifile_parse("input", (const char *)data, size, note_entry, &entries, &error);
    if (!parsed)
        require_explained(&error);
    if (saved.length) {
        REQUIRE(inifile_parse("saved", saved.data, saved.length, note_entry, &again, &error) == parsed);
        REQUIRE(strcmp(text_string(&entries), text_string(&again)) == 0);
    }
    text_free(&entries);
    text_free(&again);
    text_free(&saved);
    return 0;
}
