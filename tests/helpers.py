import shlex
import socket

import numpy as np
import pandas as pd
import pytest
import torch

import vegan
from vegan.cli import main


def days_frame(rows=400, seed=0):
    """A table with a column of each kind."""
    rng = np.random.default_rng(seed)
    temp = rng.normal(15, 8, rows).round(1)
    kind = rng.choice(["work", "rest"], rows)
    return pd.DataFrame(
        {
            "date": pd.date_range("2020-01-01", periods=rows).strftime("%Y-%m-%d"),
            "temp": temp,
            "kind": kind,
            "load": 900 + 2 * (temp - 15) ** 2 + 200 * (kind == "work") + rng.normal(0, 20, rows),
            "calls": rng.poisson(2, rows),
            "rain": rng.normal(0, 3, rows).clip(0),
            "sky": np.where(rng.random(rows) < np.where(temp > 15, 0.9, 0.2), "clear", "grey"),
        }
    )


def orders_frame(rows=800, seed=0):
    """A table with an ID, dates, blanks, and a relation of each kind."""
    rng = np.random.default_rng(seed)
    town = rng.choice(["Nab", "Nor", "Sel", "Sud", "Wes", "Wyk"], rows)
    start = pd.Series(rng.choice(pd.bdate_range("2023-01-01", periods=500), rows))
    home, qty = rng.choice(["own", "rent"], rows), rng.geometric(0.4, rows)
    unit = rng.lognormal(3, 0.5, rows).round(2)
    ship = np.where(np.char.startswith(town, "N"), 4.5, rng.choice([0, 4.5, 9], rows))
    net = (qty * unit).round(2)
    columns = {"order": [f"A{n:05d}" for n in range(rows)], "town": town}
    columns |= {"region": [name[0] for name in town], "home": home}
    columns |= {"start": start, "weekday": start.dt.day_name()}
    columns |= {"end": start + pd.to_timedelta(rng.integers(0, 9, rows), "D")}
    columns |= {"qty": qty, "unit": unit, "net": net, "ship": ship, "total": (net + ship).round(2)}
    columns |= {"paid": (net * rng.beta(3, 1, rows)).round(2)}
    columns |= {"rent": np.where(home == "own", np.nan, rng.normal(900, 100, rows).round())}
    return pd.DataFrame(columns)


def fit_table(data, labels=None, steps=20, trainer=None, **options):
    trainer = {"max_steps": steps, "enable_progress_bar": False} | (trainer or {})
    return vegan.fit(data, labels, trainer=trainer, **options)


def vegan_command(line):
    main(shlex.split(line))


def refusal(line):
    """The one line with which a command exits."""
    with pytest.raises(SystemExit) as stopped:
        vegan_command(line)
    message = stopped.value.code
    assert isinstance(message, str)
    assert "\n" not in message
    return message


def same_weights(a, b):
    a, b = a.state_dict(), b.state_dict()
    return a.keys() == b.keys() and all(torch.equal(a[key], b[key]) for key in a)


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as server:
        return server.getsockname()[1]
