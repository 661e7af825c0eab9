"""Files that could be misread without a word are read rightly, or stop with the cause."""

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from PIL import Image

from vegan import ImageFolder, InputError, Table
from vegan.columns.kinds import Number
from vegan.columns.times import Time, as_seconds
from vegan.io.tables import read_table

RNG = np.random.default_rng(0)
PLAIN = pd.DataFrame({"x": RNG.random(40).round(2), "y": RNG.normal(20, 5, 40).round(1)})


def written(path, text):
    (path / "t.csv").write_text(text)
    return path / "t.csv"


def test_a_stray_quotation_mark_is_named_but_a_cell_may_hold_line_breaks(tmp_path):
    lines = ["x,y,note", *(f"{n},{n % 7},ok" for n in range(30))]
    lines[3] = '3,3,"two\nlines, or three\nin all"'
    assert len(read_table(written(tmp_path, "\n".join(lines)))) == 30
    lines[9] = '9,2,"rush order'
    with pytest.raises(InputError, match="line 12 opens a quotation mark"):
        read_table(written(tmp_path, "\n".join(lines)))


def test_a_point_that_may_mark_thousands_is_asked_about(tmp_path):
    path = written(tmp_path, "hour;sales\n1;1.540\n2;695\n3;12.000\n")
    with pytest.raises(InputError, match=r"'1\.540'.*--data\.decimal comma"):
        Table(path, "hour").read()
    assert Table(path, "hour", decimal="comma").source.schema.outputs[0].high == 12_000
    assert read_table(written(tmp_path, "a;b\n0.25;1.540\n2;695\n")).b[0] == 1.54


def test_a_last_row_of_totals_is_left_out(tmp_path, caplog):
    rows = "".join(f"{2000 + n},{n % 3}.5\n" for n in range(9))
    source = Table(written(tmp_path, f"year,sales\n{rows}Total,13.5\n"), "year").source
    assert len(source.rows) == 9
    assert isinstance(source.schema.labels[0], Number)
    assert "'Total', is left out" in caplog.text
    both = Table(written(tmp_path, "sex,y\nf,1\nTotal,3\nm,2\nTotal,5\n"), "sex").source
    assert len(both.rows) == 4


@pytest.mark.parametrize(
    ("cells", "named"),
    [
        (PLAIN.y.astype(str).where(PLAIN.index % 5 < 2, "<LOD"), "<LOD"),
        (PLAIN.y.astype(str) + " kg", " kg"),
        (PLAIN.y.round().astype(str) + "°C", "°C"),
        ("USD " + PLAIN.y.astype(str), "USD "),
    ],
)
def test_numbers_among_words_or_with_units_never_become_categories(cells, named):
    with pytest.raises(InputError, match=f"data row .*{named}"):
        Table(PLAIN.assign(y=cells), "x").read()


@pytest.mark.parametrize(
    "column",
    [
        PLAIN.y.astype(str),
        PLAIN.y.astype(pd.SparseDtype(float, 0.0)),
        PLAIN.y.astype("double[pyarrow]"),
    ],
)
def test_other_types_of_numbers_give_the_same_rows(column):
    assert Table(PLAIN.assign(y=column), "x").source.digest == Table(PLAIN, "x").source.digest


def test_arrows_nan_is_missing_and_its_dictionaries_are_categories():
    gaps = pa.array([np.nan, 1.0, 2.0, 3.0] * 10, from_pandas=False)
    words = pa.array(["a", "b"] * 20).dictionary_encode()
    frame = PLAIN.assign(
        y=pd.arrays.ArrowExtensionArray(gaps), w=pd.arrays.ArrowExtensionArray(words)
    )
    source = Table(frame, "x").source
    assert source.rows.outputs.isnan().sum() == 10
    assert source.schema.outputs[1].values == ["a", "b"]


def test_spellings_of_one_word_are_one_category_unless_the_column_is_named():
    words = ["Yes", "Yes", "yes", "Café au", "Café au", "Cafe\u0301\xa0au", "a", "A"] * 5
    frame = PLAIN.assign(y=words)
    assert Table(frame, "x").source.schema.outputs[0].values == ["A", "Café au", "Yes", "a"]
    assert len(Table(frame, "x", categories="y").source.schema.outputs[0].values) == 6


def test_serial_dates_and_years_of_two_digits():
    schema = Table(PLAIN.assign(date=45_292 + np.arange(40)), "date").source.schema
    assert isinstance(schema.labels[0], Time)
    assert schema.labels[0].start == pd.Timestamp("2024-01-01").timestamp()
    for cells in (["31/01/55", "31/01/49"], ["31-Jan-55", "31-Jan-49"]):
        seconds = as_seconds(pd.Series(cells), "day-first")[0]
        assert pd.to_datetime(seconds, unit="s").year.tolist() == [1955, 2049]


@pytest.mark.parametrize("name", ["t.csv.gz", "t.zip", "t.csv.xz", "t.feather", "parts"])
def test_compressed_files_feather_and_parquet_folders(name, tmp_path):
    path = tmp_path / name
    if name == "parts":
        path.mkdir()
        PLAIN[:9].to_parquet(path / "0.parquet", index=False)
        PLAIN[9:].to_parquet(path / "1.parquet", index=False)
    else:
        PLAIN.to_feather(path) if "feather" in name else PLAIN.to_csv(path, index=False)
    pd.testing.assert_frame_equal(read_table(path), PLAIN)
    if name != "parts":
        path.write_bytes(path.read_bytes()[:60])
        with pytest.raises(InputError, match="cannot be read"):
            read_table(path)


def test_a_header_of_two_rows_is_named(tmp_path):
    rows = [["x", "size", None], [None, "least", "most"], *([n, n / 7, n / 3] for n in range(20))]
    pd.DataFrame(rows).to_excel(tmp_path / "t.xlsx", header=False, index=False)
    with pytest.raises(InputError, match="second row, with 'least'"):
        Table(tmp_path / "t.xlsx", "x").read()


SQUARE = np.pad(np.ones((8, 8)), 4)
PICTURES = {
    "twelve bits.png": (4095 * SQUARE).astype(np.uint16),
    "white icon.png": np.dstack([np.full((16, 16, 3), 255), 255 * SQUARE]).astype(np.uint8),
    "strip.png": np.pad(255 * SQUARE, ((0, 0), (0, 32))).astype(np.uint8),
    "plain.avif": (255 * SQUARE).astype(np.uint8),
}


def folder_of(root, name, pixels):
    for kind in "ab":
        (root / kind).mkdir()
        for number in range(2):
            Image.fromarray(pixels).save(root / kind / f"{number} {name}")
    return ImageFolder(root)


@pytest.mark.parametrize("name", PICTURES)
def test_a_shape_survives(name, tmp_path):
    images = folder_of(tmp_path, name, PICTURES[name]).source.rows.outputs
    assert images.min() < 30 < 220 < images.max()


def test_a_set_without_contrast_is_refused(tmp_path):
    with pytest.raises(InputError, match="one flat shade"):
        folder_of(tmp_path, "flat.png", np.zeros((16, 16), np.uint8)).read()
