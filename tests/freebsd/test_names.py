"""The hwpmc names of each profile must add up to the code that the profile has."""

import pytest

import names

UNIT_MASK = 0xFF00
FIXED = {0x100: 0xC0, 0x200: 0x3C}  # what Intel's lists call the fixed counters' events
SELECTS_NOTHING = {("amdzen4", 0x43): 0x2000, ("amdzen5", 0x43): 0x2000}  # set in 'all', and reserved
# The events of these files have no names. On FreeBSD their columns are absent, and misstop says why.
LINUX_ONLY = {"a64fx", "apple", "arm-complex", "arm-stall-levels", "kunpeng-920"}


@pytest.mark.parametrize("profile", names.TABLES)
def test_names_add_up_to_the_code(profile):
    table_name = names.TABLES[profile]
    table = names.libpmc_table(table_name)
    for event, (code, terms) in names.events(profile).items():
        if not terms:
            continue
        assert {name for _, name in terms} <= set(table), f"{event}: run list_names.py"
        codes = [(sign, FIXED.get(table[name], table[name])) for sign, name in terms]
        if table_name == "armv8":
            assert codes == [(1, code)], event
            continue
        assert {term & ~UNIT_MASK for _, term in codes} == {code & ~UNIT_MASK}, event
        compared = UNIT_MASK & ~SELECTS_NOTHING.get((table_name, code & 0xFF), 0)
        for bit in (bit for bit in range(16) if compared >> bit & 1):
            assert sum(sign * (term >> bit & 1) for sign, term in codes) == code >> bit & 1, f"{event}, bit {bit}"


def test_every_event_has_names_or_a_reason():
    linux_only = {event for name in LINUX_ONLY for event, _ in names.section(names.PROFILES[name], "events")}
    forgotten = [(profile, event) for profile in names.TABLES for event, (_, terms) in names.events(profile).items()
                 if terms is None and not (event in linux_only and LINUX_ONLY & set(names.chain(profile)))]
    assert not forgotten


def test_every_file_is_checked():
    assert set(names.NAME_FILES) <= {name for profile in names.TABLES for name in names.chain(profile)}
