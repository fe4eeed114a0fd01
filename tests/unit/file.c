/* Replacing a file. */
#include "misstop/file.h"

#include <sys/stat.h>
#include <unistd.h>

#include "check.h"

TEST(a_link_is_followed_and_no_draft_is_left)
{
    char folder[] = "/tmp/misstop-file-XXXXXX";
    assert_non_null(mkdtemp(folder));
    assert_int_equal(chdir(folder), 0);
    assert_int_equal(file_replace("plain", &(struct text){(char[]){"older"}, 5, 6}, 0600, false), 0);
    assert_int_equal(symlink("plain", "link"), 0);

    struct stat status;
    struct text text = {0};
    assert_int_equal(file_replace("link", &(struct text){(char[]){"new"}, 3, 4}, 0640, true), 0);
    assert_int_equal(file_read("plain", 3, &text), 0);
    assert_string_equal(text.data, "new");
    assert_true(stat("plain", &status) == 0 && (status.st_mode & 0777) == 0640);
    text_free(&text);

    assert_false(unlink("plain") || unlink("link") || chdir("/"));
    assert_int_equal(rmdir(folder), 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_link_is_followed_and_no_draft_is_left),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
