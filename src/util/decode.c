/* Text files as editors save them, to plain UTF-8. */
#include <string.h>

#include "misstop/inifile.h"

static void add_utf8(struct text *out, uint32_t code)
{
    static const unsigned char lead[] = {0, 0, 0xc0, 0xe0, 0xf0};
    int length = code < 0x80 ? 1 : code < 0x800 ? 2 : code < 0x10000 ? 3 : 4;
    char bytes[4];
    for (int i = length - 1; i > 0; i--, code >>= 6)
        bytes[i] = (char)(0x80 | (code & 0x3f));
    bytes[0] = (char)(lead[length] | code);
    text_add_bytes(out, bytes, (size_t)length);
}

static uint32_t unit_at(const unsigned char *bytes, bool big_endian)
{
    return big_endian ? (uint32_t)bytes[0] << 8 | bytes[1] : (uint32_t)bytes[1] << 8 | bytes[0];
}

static bool from_utf16(const unsigned char *bytes, size_t length, bool big_endian, struct text *out)
{
    for (size_t i = 0; i + 1 < length; i += 2) {
        uint32_t code = unit_at(bytes + i, big_endian);
        if ((code & 0xf800) == 0xd800) {
            i += 2;
            uint32_t low = i + 1 < length ? unit_at(bytes + i, big_endian) : 0;
            if (code >= 0xdc00 || (low & 0xfc00) != 0xdc00)
                return false;
            code = 0x10000 + ((code & 0x3ff) << 10) + (low & 0x3ff);
        }
        add_utf8(out, code);
    }
    return length % 2 == 0;
}

/* Without a mark, UTF-16 shows in the zero half of the first character, which is ASCII in an INI file. */
static bool to_utf8(const unsigned char *bytes, size_t length, struct text *out)
{
    if (length >= 2 && (unit_at(bytes, true) == 0xfeff || (!bytes[0] && bytes[1])))
        return from_utf16(bytes, length, true, out);
    if (length >= 2 && (unit_at(bytes, false) == 0xfeff || (bytes[0] && !bytes[1])))
        return from_utf16(bytes, length, false, out);
    text_add_bytes(out, (const char *)bytes, length);
    return true;
}

static void add_tidy(struct text *out, const char *text)
{
    static const char mark[] = "\xef\xbb\xbf", hard_space[] = "\xc2\xa0";
    while (*text) {
        size_t plain = strcspn(text, "\r\xef\xc2\x1a");
        text_add_bytes(out, text, plain);
        text += plain;
        if (*text == '\r') {
            /* Converting to CRLF twice doubles the CR; with no LF after them, each ends a line. */
            size_t returns = strspn(text, "\r");
            bool one_ending = text[returns] == '\n';
            for (size_t i = 0; i < (one_ending ? 1 : returns); i++)
                text_add_bytes(out, "\n", 1);
            text += returns + one_ending;
        } else if (strncmp(text, mark, sizeof mark - 1) == 0) {
            text += sizeof mark - 1;
        } else if (strncmp(text, hard_space, sizeof hard_space - 1) == 0) {
            text += sizeof hard_space - 1;
            text_add_bytes(out, " ", 1);
        } else if (*text == '\x1a' && !text[1]) { /* the end-of-file mark of DOS */
            text++;
        } else if (*text) {
            text_add_bytes(out, text++, 1);
        }
    }
}

bool inifile_decode(const char *bytes, size_t length, struct text *out, struct error *error)
{
    if (length > INI_MAX_BYTES)
        return FAIL(error, EXIT_USAGE, "larger than the limit of %d KiB; is it the right file?", INI_MAX_BYTES / 1024);
    struct text utf8 = {0};
    bool is_text = to_utf8((const unsigned char *)bytes, length, &utf8) && strlen(text_string(&utf8)) == utf8.length;
    text_add_bytes(out, "", 0);
    if (is_text)
        add_tidy(out, text_string(&utf8));
    text_free(&utf8);
    return is_text || FAIL(error, EXIT_USAGE, "not a text file; save it as UTF-8 or UTF-16");
}
