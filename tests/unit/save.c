/* Saving the config file loses nothing that was in it. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cmocka.h>

#include "misstop/alloc.h"
#include "misstop/file.h"
#include "misstop/save.h"

static const struct saved_value values[] = {{"sort", "ipc"}, {"columns", NULL}, {"theme", "mono"}};

/* Saves over `before`, and checks what the file then holds. Returns the error's text. */
static const char *check_saving(const char *before, const struct saved_value *saved, int count, const char *after)
{
    static struct error error;
    char path[] = "save-test.XXXXXX";
    struct text text = {0};
    struct stat status;
    int fd = mkstemp(path);
    assert_int_equal(file_write_all(fd, before, strlen(before)), 0);
    close(fd);
    bool ok = settings_save(path, saved, count, &error);
    assert_int_equal(file_read(path, 4096, &text), 0);
    assert_int_equal(stat(path, &status), 0);
    unlink(path);
    assert_string_equal(text_string(&text), after);
    assert_int_equal(status.st_mode & 0777, 0600);
    text_free(&text);
    return ok ? "" : error.text;
}

static void check(const char *before, const char *after)
{
    assert_string_equal(check_saving(before, values, COUNT_OF(values), after), "");
}

static void a_missing_section_is_added(void **state)
{
    (void)state;
    check("", "[misstop]\nsort = ipc\ntheme = mono\n");
    check("[other]\nsort = mine", "[other]\nsort = mine\n\n[misstop]\nsort = ipc\ntheme = mono\n");
}

static void comments_and_unknown_settings_stay(void **state)
{
    (void)state;
    check("; mine\n[MISSTOP]\n  Sort: cpu  ; by number\nfuture = 1\ncolumns = a, \\\n  b\n\n[other]\ntheme = x\n",
          "; mine\n[MISSTOP]\nsort = ipc  ; by number\nfuture = 1\ntheme = mono\n\n[other]\ntheme = x\n");
}

static void a_repeated_key_cannot_undo_the_new_value(void **state)
{
    (void)state;
    check("sort = a\r\n[misstop]\r\nsort = b\r\n", "sort = ipc\n[misstop]\ntheme = mono\n");
}

static void a_broken_file_is_left_alone(void **state)
{
    (void)state;
    static const char broken[] = "[misstop]\nsort = cpu\nnot a setting\n";
    assert_non_null(strstr(check_saving(broken, values, COUNT_OF(values), broken), ":3: "));
}

static void a_value_that_would_not_be_read_back_is_refused(void **state)
{
    (void)state;
    assert_non_null(strstr(check_saving("", &(struct saved_value){"theme", "/a ;b.ini"}, 1, ""), "/a ;b.ini"));
    assert_non_null(strstr(check_saving("", &(struct saved_value){"theme", "'a'"}, 1, ""), "read back"));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_missing_section_is_added),
        cmocka_unit_test(comments_and_unknown_settings_stay),
        cmocka_unit_test(a_repeated_key_cannot_undo_the_new_value),
        cmocka_unit_test(a_broken_file_is_left_alone),
        cmocka_unit_test(a_value_that_would_not_be_read_back_is_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
