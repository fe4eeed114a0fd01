"""The screen on awkward terminals, and every way out of it."""

import contextlib
import fcntl
import os
import pty
import random
import select
import shlex
import signal
import struct
import termios
import time

import pytest

import tape
from support import MISSTOP, Screen, running, sanitized, wait_until

DEMO = ("--demo", "-d", "0.2")


class Line:
    """The far end of a bare pseudo-terminal, which sees every byte that the program sends."""

    def __init__(self, master):
        self.master = master

    def resize(self, columns, lines):
        fcntl.ioctl(self.master, termios.TIOCSWINSZ, struct.pack("4H", lines, columns, 0, 0))

    def send(self, keys):
        os.write(self.master, keys.encode())

    def read(self, seconds):
        """What arrives in that time."""
        received, deadline = b"", time.monotonic() + seconds
        with contextlib.suppress(OSError):  # the program has gone
            while select.select([self.master], [], [], max(deadline - time.monotonic(), 0))[0]:
                received += os.read(self.master, 1 << 16)
        return received

    def read_until(self, wanted):
        received = bytearray()
        wait_until(lambda: received.extend(self.read(0)) or wanted.encode() in received, lambda: repr(received))
        return bytes(received)


@contextlib.contextmanager
def on_a_line(*args, ignore_hangup=False, env=None):
    master, slave = pty.openpty()
    line = Line(master)
    line.resize(80, 24)

    def become_its_owner():
        os.setsid()
        fcntl.ioctl(0, termios.TIOCSCTTY, 0)
        signal.signal(signal.SIGHUP, signal.SIG_IGN if ignore_hangup else signal.SIG_DFL)

    with running(*args, stdin=slave, stdout=slave, preexec_fn=become_its_owner,
                 env={"TERM": "xterm-256color", **(env or {})}) as process:
        os.close(slave)
        try:
            yield line, process
        finally:
            with contextlib.suppress(OSError):
                os.close(master)


def test_it_follows_a_resize_down_to_one_cell_and_back():
    with Screen(*DEMO) as screen:
        screen.wait_for("coverage")
        screen.resize(160, 50)
        screen.wait_for(lambda text: "MPKI" in text and "q Quit" in text.splitlines()[49])
        screen.resize(5, 2)
        screen.wait_for(lambda text: text.startswith("DEMO\n"))
        screen.resize(1, 1)
        screen.resize(60, 12)
        screen.wait_for(lambda text: "q Quit" in text.splitlines()[11])


def test_a_storm_of_resizes_in_every_view():
    chance = random.Random(1)
    with on_a_line(*DEMO) as (line, process):
        line.read_until("coverage")
        for key in ["m", "\r", "\t", "\t", "\t", "h", "e", "S"]:
            line.send(key)
            for _ in range(40):
                line.resize(chance.choice([0, 1, 2, 30, 80, 250]), chance.choice([0, 1, 2, 9, 24, 70]))
                line.read(0.002)
        line.resize(100, 30)
        line.read_until("\033[30")  # the key bar's line
        line.send("q")
        line.read_until("\033[?1049l")
        assert process.wait(60) == 0


@pytest.mark.parametrize("env", [{"LANG": "C"}, {"LANG": None}, {"LANG": "xx_XX.UTF-8"}, {"TERM": "vt100"}])
def test_plain_ascii(env):
    with Screen(*DEMO, env=env, size=(100, 30)) as screen:
        screen.wait_for("coverage")
        for keys, *expected in [("m", "vmiss%"), ("c Down", "-- CPU 1 "), ("Enter", "Who ran here", "Esc Back"),
                                ("Tab", "# 75+", "F6 Column"), ("Tab", "` ", "<> Fold"),
                                ("F1", "by miss rate", "Esc Back"), ("End", "Groups", "PgUp for more")]:
            screen.keys(*keys.split())
            text = screen.wait_for(*expected)
            assert text.isascii() and "M-b" not in text.replace("DRAM-b", "") and "??" not in text
        screen.keys("q")
        screen.assert_restored()


def test_the_linux_console_gets_only_signs_that_its_fonts_have():
    # Code page 437 as in the kernel's cp437.uni, less what Lat15-Fixed16 and the others of console-setup lack.
    font = set(bytes(range(32, 256)).decode("cp437") + "\n•▲▼▶◀←↑→↓×") - set("▓▄▌▐▀")
    with Screen(*DEMO, env={"TERM": "linux"}, size=(160, 50)) as screen:
        screen.wait_for("coverage")
        for keys, expected in [("m", "▼miss%"), ("Enter", "Who ran here"), ("Tab", "█ 75+"),
                               ("Tab Home Left", "socket 0 ▶"), ("S", "◀ "), ("h", "cycles waiting for DRAM")]:
            screen.keys(*keys.split())
            assert not set(screen.wait_for(expected)) - font


@pytest.mark.parametrize("term", ["no-such-terminal", None])
def test_an_unknown_terminal_is_taken_for_a_common_one(term):
    with Screen(*DEMO, env={"TERM": term}, size=(80, 14)) as screen:
        screen.wait_for("coverage")
        screen.keys("Down", "End")
        screen.wait_for("\n 15 ")
        screen.keys("q")
        screen.assert_restored()


def test_a_dumb_terminal_gets_text():
    with on_a_line(*DEMO, env={"TERM": "dumb"}) as (line, _):
        assert b"\033" not in line.read_until(" 15 ")


@pytest.mark.parametrize("keys", ["", " "], ids=["running", "paused"])
def test_it_exits_when_the_terminal_goes_although_hangups_are_ignored(keys):
    with on_a_line("--demo", "-d", "1h", ignore_hangup=True) as (line, process):
        line.read_until("coverage")
        line.send(keys)
        line.read_until("PAUSED" if keys else "")
        os.close(line.master)
        assert process.wait(60) == 0


@pytest.mark.parametrize("way", ["C-c", signal.SIGTERM, signal.SIGHUP, signal.SIGQUIT])
def test_a_signal_leaves_the_terminal_as_it_was(way):
    with Screen(*DEMO) as screen:
        screen.wait_for("coverage")
        (screen.keys if way == "C-c" else screen.signal)(way)
        screen.assert_restored()


@pytest.mark.parametrize("crash", [signal.SIGSEGV, signal.SIGABRT])
def test_a_crash_does_too(crash, tmp_path):
    quiet = {"ASAN_OPTIONS": "handle_segv=0", "TSAN_OPTIONS": "handle_segv=0"} if sanitized() else {}
    with Screen(*DEMO, cwd=tmp_path, env=quiet) as screen:
        screen.wait_for("coverage")
        screen.signal(crash)
        screen.assert_restored()
        assert screen.status() == 128 + crash


def test_ctrl_z_and_fg():
    modes = "#{alternate_on} #{cursor_flag} #{mouse_any_flag}"
    with Screen("-i", program="sh", env={"PS1": "ready> ", "ENV": None}) as screen:
        screen.wait_for("ready>")
        screen.type(shlex.join([str(MISSTOP), *DEMO]) + "\n")
        screen.wait_for("tick 200ms")
        screen.keys("C-z")
        screen.wait_for("Stopped")
        assert screen.tmux("display", "-p", modes).strip() == "0 1 0"
        screen.type("echo typed-$((6 * 7))\n")
        assert "echo typed" in screen.wait_for("typed-42")
        screen.type("fg\n")
        screen.wait_for("tick 200ms")
        screen.keys("m", "Down")
        screen.wait_for("▼miss%")
        assert screen.tmux("display", "-p", modes).strip() == "1 0 1"
        screen.keys("q")
        screen.wait_gone("tick 200ms")
        screen.type("exit\n")
        assert screen.wait_exit() == 0


def test_nothing_is_sent_while_paused():
    with on_a_line("--demo", "-d", "0.05") as (line, _):
        line.read_until("coverage")
        line.send(" ")
        line.read_until("PAUSED")
        wait_until(lambda: not line.read(0.2))  # the rest of that picture
        assert line.read(0.5) == b""
        line.send("]")
        line.read_until("back")  # so ticks were taken meanwhile


def test_only_changed_cells_are_sent(tmp_path):
    recording = tape.save(tmp_path / "steady", tape.header(), *tape.steady(400))
    with on_a_line("--replay", recording) as (line, _):
        line.send(" ")
        whole = line.read_until("Quit")
        wait_until(lambda: not line.read(0.3))
        line.send("]")
        step = wait_until(lambda: line.read(0.3))
        assert len(step) < len(whole) / 5 and b"miss" not in step


def test_an_unknown_escape_sequence_presses_no_keys():
    with Screen(*DEMO) as screen:
        screen.wait_for("coverage")
        screen.type("\033[123;4qm")
        text = screen.wait_for("▼miss%")
        assert "●1 L1D  ●2 L2  ●3 L3  ●4" in text and "PAUSED" not in text


@pytest.mark.parametrize("term", ["tmux-256color", "xterm-256color"])
def test_the_usual_key_sequences_work_whatever_terminal_is_named(term):
    with Screen(*DEMO, env={"TERM": term}, size=(100, 40)) as screen:
        screen.wait_for("─ CPU 0 ")
        for sequence, shown in [("[B", "─ CPU 1 "), ("OB", "─ CPU 2 "), ("[A", "─ CPU 1 "), ("[8~", "─ CPU 15 "),
                                ("[H", "─ CPU 0 "), ("[6~", "─ CPU 15 "), ("[Z", "[Code]"), ("[12~", "Theme")]:
            screen.type("\033" + sequence)
            screen.wait_for(shown)
        screen.type("\033[21~")
        assert screen.wait_exit() == 0


def test_iterations_end_the_screen():
    with Screen("--demo", "-d", "0.05", "-n", "3") as screen:
        screen.assert_restored()
        assert screen.status() == 0


def test_256_cpus_leave_the_header_and_the_key_bar_in_sight():
    with Screen(rig="emeraldrapids --sockets 2") as screen:
        screen.wait_for("of 256")
        screen.keys("End")
        lines = screen.wait_for("-256 of 256", "q Quit").splitlines()
        assert "coverage" in lines[0] and lines[-3].startswith("255 ") and "q Quit" in lines[-1]
