"""Reading a run's CSV logs back."""

from pathlib import Path

import pandas as pd


def read_logs(run: Path) -> pd.DataFrame:
    """A row a step. Where a resumed run logged a step again, the later value stands."""
    files = sorted(run.glob("logs/version_*/metrics.csv"), key=lambda f: int(f.parent.name[8:]))
    if not files:
        return pd.DataFrame({"step": []})
    return pd.concat(map(pd.read_csv, files)).groupby("step", as_index=False).last()
