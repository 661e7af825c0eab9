import numpy as np
import pandas as pd
import torch
from hypothesis import given, settings
from hypothesis import strategies as st

import vegan
from vegan.columns.schema import Schema
from vegan.maths.seeds import seeded
from vegan.nets.catalogue import NetworkConfig

ROWS = 6
seeded_examples = settings(derandomize=True, database=None, deadline=None, max_examples=40)
words = st.text(st.characters(categories=["L", "P"]), min_size=1, max_size=5)
cells = st.sampled_from(
    [
        st.integers(-(10**5), 10**5),
        st.integers(-(10**6), 10**6).map(lambda n: n * 1e-17),
        st.floats(-1e12, 1e12).map(lambda x: round(x, 9)),
        st.booleans(),
        words.map("a{}".format),
    ]
)
columns = cells.flatmap(lambda cell: st.lists(cell, min_size=ROWS, max_size=ROWS))
tables = st.dictionaries(words, columns, min_size=2, max_size=5).map(pd.DataFrame)


def schema_of(table):
    return Schema.infer(table, list(table)[:1], list(table)[1:])


def untrained(schema, seed):
    config = NetworkConfig("EnsembleGenerator", {"members": 2, "width": 8})
    with seeded(seed):
        generator = config.build(schema.layout).eval().requires_grad_(False)
        for parameter in generator.parameters():
            parameter.normal_(0, 0.1)
    return vegan.Sampler(schema, generator, config)


@seeded_examples
@given(tables)
def test_columns_go_to_tensors_and_back(table):
    schema = schema_of(table)
    labels = schema.decode_labels(schema.encode_labels(table))
    again = pd.concat([labels, schema.table.decode(schema.table.encode(table))], axis=1)
    assert again.dtypes.equals(table.dtypes)
    for name, column in table.items():
        if column.dtype == float:
            assert (again[name] - column).abs().max() <= 1e-6 * (np.ptp(column) or abs(column[0]))
        else:
            assert again[name].equals(column)


@seeded_examples
@given(tables, st.integers(0, 99))
def test_a_saved_model_draws_the_same(tmp_path_factory, table, seed):
    model, path = untrained(schema_of(table), seed), tmp_path_factory.getbasetemp() / "saved"
    model.save(path)
    assert vegan.load(path).sample(table, 3, seed).equals(model.sample(table, 3, seed))


@seeded_examples
@given(tables, st.permutations(range(ROWS)), st.integers(0, ROWS - 1), st.integers(1, 3000))
def test_a_conditions_draws_do_not_depend_on_the_others_values(table, order, place, n):
    model = untrained(schema_of(table), 0)
    labels = model.schema.encode_labels(table)
    others = labels[order]
    others[place] = labels[place]
    assert torch.equal(model.draw(labels, n)[place], model.draw(others, n)[place])
