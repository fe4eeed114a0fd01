"""What the scenarios kept."""

import csv
import io
import os
from pathlib import Path
from typing import NamedTuple


class Kept(NamedTuple):
    out: str
    err: str
    status: int

    def rows(self, cpu: int | None = None) -> list[dict[str, str]]:
        """Standard output as CSV."""
        return [row for row in csv.DictReader(io.StringIO(self.out)) if cpu is None or row["id"] == str(cpu)]


def kept(name: str, status: int | None = 0) -> Kept:
    """The results of `keep NAME ...`. Checks the exit status, unless that is None."""
    out, err, code = (Path(os.environ["GUEST_RESULTS"], f"{name}.{part}").read_text()
                      for part in ("out", "err", "status"))
    assert status in (None, int(code)), f"exit status {code}{out}{err}"
    return Kept(out, err, int(code))
