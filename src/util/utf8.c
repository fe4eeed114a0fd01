/* The work is done by iconv(3), because mbrtowc(3) would need a UTF-8 locale to be installed. */
#include "misstop/utf8.h"

#include <arpa/inet.h>
#include <iconv.h>
#include <pthread.h>
#include <string.h>
#include <wchar.h>

enum { MAX_BYTES = 4, MAX_CODE = 0x10ffff };

struct converter {
    const char *from, *to;
    iconv_t handle; /* opened at first use */
};

/* Converts as much as fits in MAX_BYTES, moves *in past it, and returns the number of bytes written. */
static size_t convert(struct converter *converter, const char **in, size_t length, char *out)
{
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    size_t room = MAX_BYTES;
    pthread_mutex_lock(&lock);
    if (!converter->handle)
        converter->handle = iconv_open(converter->to, converter->from);
    if ((intptr_t)converter->handle != -1)
        iconv(converter->handle, (char **)in, &length, &out, &room);
    pthread_mutex_unlock(&lock);
    return MAX_BYTES - room;
}

int32_t utf8_next(const char **text)
{
    static struct converter decoder = {.from = "UTF-8", .to = "UCS-4BE"};
    const char *start = (*text)++, *end = start;
    if ((unsigned char)*start < 0x80)
        return *start;
    uint32_t code = 0;
    if (!convert(&decoder, &end, strnlen(start, MAX_BYTES), (char *)&code) || ntohl(code) > MAX_CODE)
        return UTF8_BROKEN;
    *text = end;
    return (int32_t)ntohl(code);
}

void utf8_add(struct text *out, uint32_t code)
{
    static struct converter encoder = {.from = "UCS-4BE", .to = "UTF-8"};
    uint32_t big_endian = htonl(code);
    const char *in = (const char *)&big_endian;
    char bytes[MAX_BYTES];
    text_add_bytes(out, bytes, convert(&encoder, &in, sizeof big_endian, bytes));
}

bool utf8_is_valid(const char *text)
{
    while (*text)
        if (utf8_next(&text) == UTF8_BROKEN)
            return false;
    return true;
}

int utf8_cells(int32_t code)
{
    int cells = code < 0x80 ? 1 : wcwidth((wchar_t)code);
    return cells < 0 ? 1 : cells;
}
