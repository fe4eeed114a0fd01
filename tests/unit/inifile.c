/* The reader of INI text. */
#include "misstop/inifile.h"

#include "check.h"

static bool note_entry(void *seen, const struct ini_entry *entry, struct error *error)
{
    if (text_same(entry->key, "stop"))
        return false;
    if (text_same(entry->key, "bad"))
        return FAIL(error, EXIT_USAGE, "refused");
    text_add(seen, "%d-%d[%s]%s=%s|", entry->line, entry->last_line, entry->section, entry->key, entry->value);
    return true;
}

/* `expected` is each entry and then the error, if there is one. */
static void expect_bytes(const char *bytes, size_t length, const char *expected)
{
    struct text seen = {0};
    struct error error = {0};
    if (!inifile_parse("f", bytes, length, note_entry, &seen, &error)) {
        assert_int_equal(error.status, EXIT_USAGE);
        text_add(&seen, "%s", error.text);
    }
    assert_string_equal(text_string(&seen), expected);
    text_free(&seen);
}

#define EXPECT(literal, expected) expect_bytes(literal, sizeof(literal) - 1, expected)

static void expect_and_free(char *text, char *expected)
{
    expect_bytes(text, strlen(text), expected);
    free(text);
    free(expected);
}

TEST(entries_have_their_section_and_line)
{
    EXPECT("", "");
    EXPECT("a=1\n\n[ two words ]\n  b : x = y \n\tc =\n    d=4", "1-1[]a=1|4-4[two words]b=x = y|5-5[two words]c=|"
                                                                 "6-6[two words]d=4|");
    EXPECT("a=1\nstop=\nno entry", "1-1[]a=1|");
    EXPECT("a=1\nbad = \\\nx\nb=2", "1-1[]a=1|f:2: refused");
}

TEST(comments_leave_colours_and_words_whole)
{
    EXPECT("; a=1\n  #b=2\n[s] ; why\nc = 3 ;why\nd = 4\t# why\ne = 5 #", "4-4[s]c=3|5-5[s]d=4|6-6[s]e=5|");
    EXPECT("a = #ff0000 on #000\nb = x;y#z\nc = ; none", "1-1[]a=#ff0000 on #000|2-2[]b=x;y#z|3-3[]c=|");
}

TEST(a_backslash_joins_lines)
{
    EXPECT("a = 1 + \\\n    2 \\ ; why\n + 3\nb = 4", "1-3[]a=1 + 2 + 3|4-4[]b=4|");
    EXPECT("a = 1 ; not this one \\\nb = 2\\", "1-1[]a=1|2-2[]b=2|");
    EXPECT("a = 1 \\\n\nb = x\\y", "1-2[]a=1|3-3[]b=x\\y|");
}

TEST(every_line_ending_counts_the_same_lines)
{
    EXPECT("a=1\r\n\r\nb=2\r\n", "1-1[]a=1|3-3[]b=2|");
    EXPECT("a=1\r\rb=2\r", "1-1[]a=1|3-3[]b=2|");
}

TEST(a_long_value_arrives_whole_wherever_inih_would_cut_it)
{
    static const char *const middles[] = {"y", " y", "   y", ";y", "=y", "[y]", "\xc3\xa9"};
    for (int length = 180; length < 210; length++)
        for (int i = 0; i < COUNT_OF(middles); i++)
            expect_and_free(xformat("k = %0*d%s z\nn=1", length, 0, middles[i]),
                            xformat("1-1[]k=%0*d%s z|2-2[]n=1|", length, 0, middles[i]));
    expect_and_free(xformat("k =%300s", "v"), xstrdup("1-1[]k=v|"));
}

TEST(limits_are_exact)
{
    expect_and_free(xformat("k=%08190d", 1), xformat("1-1[]k=%08190d|", 1));
    expect_and_free(xformat("k=%08191d", 1), xstrdup("f:1: the line is longer than the limit of 8192 bytes"));
    expect_and_free(xformat("[%048d]\n%0128d=v", 1, 2), xformat("2-2[%048d]%0128d=v|", 1, 2));
    expect_and_free(xformat("[%049d]", 1), xstrdup("f:1: the section's name is longer than the limit of 48 bytes"));
    expect_and_free(xformat("\n%0129d=v", 1), xstrdup("f:2: the key is longer than the limit of 128 bytes"));
}

TEST(a_malformed_line_is_named)
{
    EXPECT("a=1\nwords\n", "1-1[]a=1|f:2: expected 'key = value' or '[section]', not 'words'");
    EXPECT("= 1", "f:1: expected 'key = value' or '[section]', not '= 1'");
    EXPECT("[s", "f:1: a section's name stands alone on its line, between [ and ]");
    EXPECT("[s] a=1", "f:1: a section's name stands alone on its line, between [ and ]");
}

TEST(only_utf8_is_read)
{
    /* U+00E9, U+20AC and U+1F600 take two, three and four bytes. */
    static const char expected[] = "1-1[]k=\xc3\xa9\xe2\x82\xac\xf0\x9f\x98\x80|";
    EXPECT("\xef\xbb\xbfk\xc2\xa0=\xc3\xa9\xe2\x82\xac\xf0\x9f\x98\x80", expected);

    static const char refusal[] = "f: not UTF-8 text; convert it, as in: iconv -f UTF-16 -t UTF-8 FILE";
    EXPECT("\xff\xfek\0=\0\xe9\0", refusal);
    EXPECT("\0k\0=\0\xe9", refusal);
    EXPECT("k=v\0w", refusal);
    EXPECT("; caf\xe9\nk = caf\xe9", "f:2: not UTF-8 text; convert it, as in: iconv -f WINDOWS-1252 -t UTF-8 FILE");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(entries_have_their_section_and_line),
        cmocka_unit_test(comments_leave_colours_and_words_whole),
        cmocka_unit_test(a_backslash_joins_lines),
        cmocka_unit_test(every_line_ending_counts_the_same_lines),
        cmocka_unit_test(a_long_value_arrives_whole_wherever_inih_would_cut_it),
        cmocka_unit_test(limits_are_exact),
        cmocka_unit_test(a_malformed_line_is_named),
        cmocka_unit_test(only_utf8_is_read),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
