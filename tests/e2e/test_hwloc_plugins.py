"""hwloc's plugins, which bring XML, PCI and GPU libraries into the process, are never loaded."""

import pytest

from support import parse_csv, require, run, running, trigger, unavailable, wait_until

PLUGIN = """
#include <fcntl.h>
__attribute__((constructor)) static void leave_a_mark(void) { creat(MARK, 0600); }
"""
HWLOC_USER = """
#include <hwloc.h>
int main(void) { hwloc_topology_t topology; return hwloc_topology_init(&topology); }
"""


@pytest.fixture
def plugin(tmp_path):
    """An environment that offers hwloc a plugin, and the file that the plugin makes when it is loaded."""
    require("cc", "gcc")
    folder, mark = tmp_path / "plugins", tmp_path / "loaded"
    folder.mkdir()
    run("-shared", "-fPIC", f'-DMARK="{mark}"', "-xc", "-", "-o", folder / "hwloc_mark.so", program="cc", input=PLUGIN)
    run("-xc", "-", "-o", tmp_path / "hwloc_user", "-lhwloc", program="cc", input=HWLOC_USER)
    env = {"HWLOC_PLUGINS_PATH": folder}
    run(program=tmp_path / "hwloc_user", env=env)
    if not mark.exists():
        unavailable("this hwloc was built without support for plugins")
    mark.unlink()
    return env, mark


def test_plugins_stay_off_when_a_new_cpu_makes_misstop_read_the_topology_again(plugin, tmp_path):
    env, mark = plugin
    online, out = tmp_path / "online", tmp_path / "out.csv"

    def rows_of_new_cpu():
        text = out.read_text() if out.exists() else ""
        return [row for row in parse_csv(text[:text.rfind("\n") + 1]) if row["id"] == "3"]

    with running("-f", "csv", "-o", out, "-d", "100ms", rig=f"skylakex --offline 3:0:@{online}", env=env):
        assert wait_until(rows_of_new_cpu)[0]["ipc"] == ""
        assert not mark.exists()
        trigger(online)
        wait_until(lambda: any(row["ipc"] for row in rows_of_new_cpu()))
    assert not mark.exists()
