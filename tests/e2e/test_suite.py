"""The suite's own footing."""

import signal
import sys
from pathlib import Path

import pytest
from support import run


def test_programs_start_with_no_signal_ignored_or_blocked():
    report = "import signal; print(signal.pthread_sigmask(signal.SIG_BLOCK, []), " \
             "[n for n in (1, 2, 3, signal.SIGTERM, signal.SIGUSR1, signal.SIGTSTP) if signal.getsignal(n) == 1])"
    assert run("-S", "-c", report, program=sys.executable).stdout == "set() []\n"


def test_that_holds_under_nohup_and_in_the_background():
    def as_a_runner_may_leave_them():
        for number in signal.SIGHUP, signal.SIGINT, signal.SIGQUIT, signal.SIGTSTP:
            signal.signal(number, signal.SIG_IGN)
        signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGTERM, signal.SIGUSR1])

    test = f"{Path(__file__)}::{test_programs_start_with_no_signal_ignored_or_blocked.__name__}"
    result = run("-B", "-m", "pytest", "-q", test, program=sys.executable, preexec_fn=as_a_runner_may_leave_them,
                 status=None)
    assert result.returncode == pytest.ExitCode.OK, result.stdout
