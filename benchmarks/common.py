"""Running commands and printing results."""

import json
import os
import subprocess
import sys
import tempfile
import time
from typing import Any, NamedTuple

import pandas as pd

VEGAN = sys.executable, "-m", "vegan"


class Cost(NamedTuple):
    seconds: float
    megabytes: float


def cost_of(*command: object, **options: Any) -> Cost:
    """The time and peak memory of a command, start-up included."""
    start = time.perf_counter()
    with tempfile.TemporaryFile("w+") as log:
        process = subprocess.Popen(list(map(str, command)), stdout=log, stderr=log, **options)
        _, status, usage = os.wait4(process.pid, 0)
        if status:
            log.seek(0)
            raise SystemExit(log.read())
    return Cost(time.perf_counter() - start, usage.ru_maxrss / 1024)


def show(rows: list[dict[str, Any]], **headline: Any) -> None:
    print(pd.DataFrame(rows).to_string(index=False, float_format="{:.4g}".format, na_rep=""))
    print(json.dumps(headline | {"rows": rows}), flush=True)
