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
