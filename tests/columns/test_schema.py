import json

import numpy as np
import pandas as pd
import pytest
import torch

from vegan import InputError
from vegan.columns.schema import Schema

FRAME = pd.DataFrame(
    {
        "hour": [0.0, 6, 24, 30],
        "real": np.array([-1e12, 0, 3e12, 2e12]),
        "tiny": [1e-12, 2e-12, 3e-12, 4e-12],
        "small": np.array([0, 100, 255, 7], dtype="uint8"),
        "flag": [True, False, True, True],
        "word": ["b", "a", "b", "c"],
        "grade": pd.Categorical([3, 1, 3, 2]),
        "same": [7.5] * 4,
    }
)
OUTPUTS = list(FRAME.columns[1:])


def test_outputs_come_back_in_their_own_form_after_saving():
    schema = Schema.infer(FRAME, ["hour"], OUTPUTS)
    schema = Schema.from_plain(json.loads(json.dumps(schema.to_plain())))
    back = schema.table.decode(schema.table.encode(FRAME))
    pd.testing.assert_frame_equal(back.drop(columns="real"), FRAME[OUTPUTS[1:]], atol=0, rtol=1e-6)
    assert back.real.tolist() == pytest.approx(FRAME.real.tolist(), abs=1e6)


def test_wild_draws_keep_to_each_columns_limits():
    frame = pd.DataFrame({"x": 0, "stars": [1, 2, 3, 4, 5] * 6, "mass": np.arange(30) // 2 + 0.5})
    back = Schema.infer(frame, ["x"], ["stars", "mass"]).table.decode(50 * torch.randn(500, 2))
    assert set(back.stars) <= {1, 2, 3, 4, 5}
    assert back.mass.min() == 0.5
    assert back.mass.max() > 15  # two rows tie at the top, by chance


def test_a_periodic_label_wraps():
    schema = Schema.infer(FRAME, ["hour"], ["real"], periods={"hour": 24})
    labels = schema.encode_labels(FRAME)
    assert labels[:2].equal(labels[2:])


@pytest.mark.parametrize(
    ("values", "cause"),
    [
        ([1.0, 2.0, np.inf], "data row 3 is infinite"),
        (["1.5", "oops", "2"], "data row 2 has the text 'oops'"),
        (["$1.50", "$2", "$3"], r"has the text '\$1.50'"),
        ([f"id{i % 40}" for i in range(50)], "looks like an ID"),
        (pd.period_range("2020", periods=3), "Period"),
    ],
)
def test_bad_columns_are_named(values, cause):
    with pytest.raises(InputError, match=f"column 'y': .*{cause}"):
        Schema.infer(pd.DataFrame({"y": values, "x": 1}), ["x"], ["y"])
