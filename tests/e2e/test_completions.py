"""Presses Tab in each real shell."""

import os
import re

import pytest
from support import BUILD, SOURCE, Screen, require, run

COMPLETIONS = SOURCE / "completions"
SHELLS = {
    "bash": (["--norc"], f"PS1='> '; bind 'set show-all-if-ambiguous on'; . {COMPLETIONS}/misstop.bash"),
    "zsh": (["-f"], f"PS1='> '; bindkey -e; fpath=({COMPLETIONS} $fpath); autoload compinit; compinit -Du"),
    "fish": (["--no-config"], "function fish_prompt; echo '> '; end; set fish_autosuggestion_enabled 0; "
                              f"source {COMPLETIONS}/misstop.fish"),
}
COMPLETED = {
    "--itera": "--iterations",
    "-c l2_mp": "-c l2_mpki",
    "--columns ipc,dtlb_w": "--columns ipc,dtlb_walk",
    "--columns=ipc,dtlb_w": "--columns=ipc,dtlb_walk",
    "--sort page_f": "--sort page_faults",
    "-g l1d,sta": "-g l1d,stall",
    "--theme high-c": "--theme high-contrast",
    "--theme ./yester": "--theme ./yesterday",
    "--profile emer": "--profile emeraldrapids",
    "--format prom": "--format prometheus",
    "--by sock": "--by socket",
    "--replay yester": "--replay yesterday",
    "-b -- missto": "-b -- misstop",
}


@pytest.mark.parametrize("shell", SHELLS)
def test_tab_completes(shell, tmp_path):
    require(shell)
    (tmp_path / "yesterday").touch()
    (tmp_path / "bin").mkdir()
    (tmp_path / "bin/misstop").symlink_to(BUILD / "misstop")
    flags, setup = SHELLS[shell]
    env = {"PATH": f"{tmp_path}/bin:{os.environ['PATH']}", "HOME": tmp_path, "XDG_DATA_HOME": tmp_path}
    (tmp_path / "fish/generated_completions").mkdir(parents=True)  # or fish starts to read every manual page
    with Screen(*flags, program=shell, size=(250, 50), env=env, cwd=tmp_path) as screen:
        screen.type(f"{setup}; echo set''up\n")
        screen.wait_for("setup")
        screen.keys("C-l")
        screen.wait_gone("setup")
        for typed, completed in COMPLETED.items():
            screen.type(f"misstop {typed}\t")
            screen.wait_for(f"> misstop {completed}")
            screen.keys("C-u", "C-l")
            screen.wait_gone("misstop")
        screen.keys("C-d")
        screen.wait_exit()


# bash takes its options from --help as it completes.
@pytest.mark.parametrize("script, pattern", [("_misstop", r"--([a-z][a-z-]+)[=\[}]"),
                                             ("misstop.fish", r"(?m)^__misstop_option .*-l (\S+)")])
def test_the_options_are_those_of_the_help(script, pattern):
    documented = set(re.findall(r"--([a-z][a-z-]+)", run("--help").stdout))
    assert set(re.findall(pattern, (COMPLETIONS / script).read_text())) == documented
