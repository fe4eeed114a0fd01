/* The parts of naming an address that need no process: demangling, and the record of what is mapped. */
#include "check.h"
#include "symbols/address_space.h"

static const char *shown(const char *symbol)
{
    static char name[MOST_NAME_BYTES];
    return demangle(symbol, name) ? name : symbol;
}

TEST(names_of_c_plus_plus_and_rust_are_demangled_and_others_are_not)
{
    assert_string_equal(shown("_ZN5graph5visitEPK4node"), "graph::visit(node const*)");
    assert_string_equal(shown("_ZN4core3fmt5write17h0123456789abcdefE"), "core::fmt::write");
    assert_string_equal(shown("_RNvCs15kBYyAo9fc_7mycrate7example"), "mycrate::example");
    assert_string_equal(shown("f"), "f");
    assert_string_equal(shown("_Z"), "_Z");
}

/* Each type is a pair of the one before, so the whole name would have 2^30 parts. */
TEST(a_name_that_doubles_at_each_step_is_cut)
{
    struct text symbol = {0};
    text_add(&symbol, "_Z1f1PIiiE");
    for (int i = 0; i < 30; i++)
        text_add(&symbol, "S_IS%c_S%c_E", "0123456789ABCDEFGHIJKLMNOPQRST"[i], "0123456789ABCDEFGHIJKLMNOPQRST"[i]);
    assert_int_equal(strlen(shown(symbol.data)), MOST_NAME_BYTES - 1);
    assert_contains(shown(symbol.data), "f(P<int, int>, P<P<int, int>, P<int, int> >");
    text_free(&symbol);
}

TEST(an_address_between_symbols_has_no_name)
{
    struct symbol_table table = {0};
    symbol_table_add(&table, 0x200, 0x10, 0, "later");
    symbol_table_add(&table, 0x100, 0x10, 1, "public");
    symbol_table_add(&table, 0x100, 0x10, 0, "alias");
    symbol_table_sort(&table);
    assert_null(symbol_table_find(&table, 0xff));
    assert_string_equal(symbol_table_find(&table, 0x10f), "public");
    assert_null(symbol_table_find(&table, 0x110));
    assert_string_equal(symbol_table_find(&table, 0x200), "later");
    symbol_table_free(&table);
}

/* The model is an array that says, for each address, which byte of which mapping is there. */
TEST(a_new_mapping_replaces_just_what_it_overlaps)
{
    enum { ADDRESSES = 64, ROUNDS = 500 };
    uint64_t inodes[ADDRESSES] = {0}, offsets[ADDRESSES] = {0}, seed = 1;
    struct address_space space = {0};
    for (uint64_t inode = 1; inode <= ROUNDS; inode++) {
        int start = random_below(&seed, ADDRESSES - 16), end = start + 1 + random_below(&seed, 16);
        address_space_map(
            &space,
            &(struct mapping_record){
                .start = (uint64_t)start, .end = (uint64_t)end, .offset = 100, .inode = inode, .path = "/file"});
        for (int address = start; address < end; address++) {
            inodes[address] = inode;
            offsets[address] = 100 + (uint64_t)(address - start);
        }
        for (uint64_t address = 0; address < ADDRESSES; address++) {
            const struct mapping *found = address_space_find(&space, address);
            assert_int_equal(found ? found->record.inode : 0, inodes[address]);
            assert_int_equal(found ? found->record.offset + address - found->record.start : 0, offsets[address]);
        }
    }
    address_space_free(&space);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(names_of_c_plus_plus_and_rust_are_demangled_and_others_are_not),
        cmocka_unit_test(a_name_that_doubles_at_each_step_is_cut),
        cmocka_unit_test(an_address_between_symbols_has_no_name),
        cmocka_unit_test(a_new_mapping_replaces_just_what_it_overlaps),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
