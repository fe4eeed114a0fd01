"""The test tools themselves."""

from support import Screen, run, truth


def test_the_rig_shows_the_modelled_machine():
    assert run("/sys/devices/system/cpu/online", program="cat", rig="ivybridge").stdout == "0-7\n"
    assert truth("ivybridge")["5"]["workload"] == "idle"


def test_a_screen_has_its_size_keys_and_exit_status():
    with Screen("-c", "stty size; read key; stty size; echo got $key $WORD; exit 7", program="sh", size=(50, 10),
                env={"WORD": "too"}) as screen:
        screen.wait_for("10 50")
        screen.resize(60, 12)
        screen.keys("x", ";", "Enter")
        screen.wait_for("got x; too")
        assert screen.wait_exit() == 7
        screen.assert_restored()
