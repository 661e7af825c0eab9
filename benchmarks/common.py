"""Running commands and printing results."""

import json
import subprocess
import sys
import time
from typing import Any

import pandas as pd


def timed_command(*arguments: object) -> float:
    """Seconds that `vegan ARGUMENTS` takes, start-up included."""
    start = time.perf_counter()
    command = [sys.executable, "-m", "vegan", *map(str, arguments)]
    done = subprocess.run(command, capture_output=True, text=True)
    if done.returncode:
        raise SystemExit(done.stderr)
    return time.perf_counter() - start


def show(rows: list[dict[str, Any]], **headline: Any) -> None:
    print(pd.DataFrame(rows).to_string(index=False, float_format="{:.4g}".format))
    print(json.dumps(headline | {"rows": rows}))
