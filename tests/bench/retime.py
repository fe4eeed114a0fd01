"""retime.py WORKLOAD PERIOD_MS PMURIG ARG...: runs the rig with another period for one workload."""

import importlib
import runpy
import sys
from pathlib import Path
from types import ModuleType
from typing import Any


def rig_module(name: str) -> ModuleType:
    sys.dont_write_bytecode = True
    sys.path.append(str(Path(__file__).resolve().parents[1] / "rig"))
    return importlib.import_module(name)


def retimed(name: str, period_ms: int) -> Any:
    """Its bursts keep their share of the time, to the nearest millisecond."""
    own = rig_module("workloads").WORKLOADS[name]
    return own._replace(period_ms=period_ms, burst_ms=round(period_ms * own.burst_ms / own.period_ms))


if __name__ == "__main__":
    rig_module("workloads").WORKLOADS[sys.argv[1]] = retimed(sys.argv[1], int(sys.argv[2]))
    del sys.argv[:3]
    runpy.run_path(sys.argv[0], run_name="__main__")
