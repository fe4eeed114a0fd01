/* Demangling, the record of what is mapped, and when /proc is believed. */
#include <unistd.h>

#include "check.h"
#include "misstop/alloc.h"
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

static struct symbols *symbols_with_old_mapping(int pid, uint64_t address)
{
    struct error error;
    struct symbols *symbols = symbols_new(&error);
    assert_non_null(symbols);
    symbols_map(symbols, pid,
                &(struct mapping_record){.start = address, .end = address + 1, .path = "/old", .time_ns = 1});
    return symbols;
}

TEST(after_lost_records_only_a_process_that_has_gone_keeps_its_old_mappings)
{
    const int pids[] = {INT32_MAX, getpid()};
    uint64_t address = (uintptr_t)shown;
    for (int i = 0; i < COUNT_OF(pids); i++) {
        struct symbols *symbols = symbols_with_old_mapping(pids[i], address);
        symbols_prepare(symbols, pids[i], pids[i]);
        assert_string_equal(symbols_code(symbols, pids[i], pids[i], address).object, "/old");
        symbols_note_gap(symbols, 2);
        symbols_prepare(symbols, pids[i], pids[i]);
        assert_contains(symbols_code(symbols, pids[i], pids[i], address).object, i == 0 ? "/old" : "/symbols");
        symbols_free(symbols);
    }
}

TEST(samples_from_before_an_exec_are_not_given_to_the_new_program)
{
    uint64_t address = (uintptr_t)shown;
    struct symbols *symbols = symbols_with_old_mapping(getpid(), 0);
    symbols_expect_new_program(symbols, getpid());
    symbols_prepare(symbols, getpid(), getpid());
    assert_null(symbols_code(symbols, getpid(), getpid(), address).object);
    symbols_forget(symbols, getpid());
    assert_string_equal(symbols_code(symbols, getpid(), getpid(), address).function, "shown");
    symbols_free(symbols);
}

TEST(a_thread_that_has_ended_is_named_through_its_process)
{
    struct symbols *symbols = symbols_with_old_mapping(getpid(), 0);
    assert_string_equal(symbols_code(symbols, getpid(), INT32_MAX, (uintptr_t)shown).function, "shown");
    symbols_free(symbols);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(names_of_c_plus_plus_and_rust_are_demangled_and_others_are_not),
        cmocka_unit_test(a_name_that_doubles_at_each_step_is_cut),
        cmocka_unit_test(an_address_between_symbols_has_no_name),
        cmocka_unit_test(a_new_mapping_replaces_just_what_it_overlaps),
        cmocka_unit_test(after_lost_records_only_a_process_that_has_gone_keeps_its_old_mappings),
        cmocka_unit_test(samples_from_before_an_exec_are_not_given_to_the_new_program),
        cmocka_unit_test(a_thread_that_has_ended_is_named_through_its_process),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
