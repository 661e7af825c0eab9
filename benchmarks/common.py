"""Running commands and printing results."""

import json
import subprocess
import sys
from pathlib import Path
from typing import Any, NamedTuple

import pandas as pd

VEGAN = sys.executable, "-m", "vegan"


class Cost(NamedTuple):
    seconds: float
    megabytes: float


def cost_of(*command: object, **options: Any) -> Cost:
    """The time and peak memory of a command, start-up included."""
    line = [sys.executable, "-I", Path(__file__).with_name("launch.py"), *map(str, command)]
    done = subprocess.run(line, capture_output=True, text=True, **options)
    if done.returncode:
        raise SystemExit(done.stderr[-5000:])
    return Cost(*map(float, done.stdout.split()))


def show(rows: list[dict[str, Any]], **headline: Any) -> None:
    print(pd.DataFrame(rows).to_string(index=False, float_format="{:.4g}".format, na_rep=""))
    print(json.dumps(headline | {"rows": rows}), flush=True)
