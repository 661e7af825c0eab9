import pandas as pd
import pytest

from vegan import InputError
from vegan.columns.reading import read_table
from vegan.columns.writing import write_table

CLEAN = "temp,n,town\n1.5,3,Málaga\n-2.25,4,NA\n10.0,5,Logroño\n"
EXPECTED = pd.DataFrame(
    {"temp": [1.5, -2.25, 10], "n": [3, 4, 5], "town": ["Málaga", "NA", "Logroño"]}
)
SAVED = {
    "clean": CLEAN.encode(),
    "mark": CLEAN.encode("utf-8-sig"),
    "utf-16": CLEAN.encode("utf-16"),
    "windows": CLEAN.replace("\n", "\r\n").encode("cp1252"),
    "tabs": CLEAN.replace(",", "\t").encode(),
    "european": CLEAN.replace(",", ";").replace(".", ",").encode(),
    "spaces": CLEAN.replace(",", " , ").encode(),
    "title": f"Weather,,\nmade in 2020\n\n{CLEAN}".encode(),
    "empty rows": CLEAN.replace("\n", "\n,,\n\n").encode(),
    "empty column": CLEAN.replace("\n", ",\n").encode(),
    "index": EXPECTED.to_csv().encode(),
}


@pytest.mark.parametrize("form", SAVED)
def test_a_file_as_people_save_it_reads_like_the_clean_one(form, tmp_path):
    (tmp_path / "a.csv").write_bytes(SAVED[form])
    pd.testing.assert_frame_equal(read_table(tmp_path / "a.csv", ["temp"]), EXPECTED)


def test_codes_and_doubtful_numbers_stay_text(tmp_path):
    (tmp_path / "a.csv").write_text('zip,version,price\n00123,1.10,"1,234"\n10001,1.1,"2,500"\n')
    assert read_table(tmp_path / "a.csv", codes=["version"]).to_dict("list") == {
        "zip": ["00123", "10001"],
        "version": ["1.10", "1.1"],
        "price": ["1,234", "2,500"],
    }


@pytest.mark.parametrize("text", ["Sië Gîmî-Soçvégö", "耙捡怠陈", "Vedi 👩‍🎨 ✅"])
def test_short_utf8_is_never_taken_for_another_encoding(text, tmp_path):
    (tmp_path / "a.csv").write_bytes(f"x,name\n1,{text}\n".encode())
    assert read_table(tmp_path / "a.csv").name[0] == text


def test_one_column(tmp_path):
    (tmp_path / "a.csv").write_text("temp\n1.5\n2\n")
    assert read_table(tmp_path / "a.csv", ["temp"]).temp.tolist() == [1.5, 2]


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a.csv", "a,b\n", "no rows"),
        ("a.csv", "a,a\n1,2\n", "two columns are named 'a'"),
        ("a.csv", "a,b\n1,2\n3,4,5\n", "Expected 2 columns, got 3"),
        ("a.parquet", "a,b\n1,2\n", "cannot be read"),
    ],
)
def test_broken_files_are_named(name, content, cause, tmp_path):
    (tmp_path / name).write_text(content)
    with pytest.raises(InputError, match=f"{name}: .*{cause}"):
        read_table(tmp_path / name)


def test_formulas_stay_text_in_a_spreadsheet_and_read_back(tmp_path):
    frame = pd.DataFrame({"=name": ["=1+1", "@x", "-3", "plain"], "value": [-1.5, 2, 3, 4]})
    write_table(iter([frame]), tmp_path / "a.csv")
    written = pd.read_csv(tmp_path / "a.csv")
    assert written["'=name"].tolist() == ["'=1+1", "'@x", "-3", "plain"]
    pd.testing.assert_frame_equal(read_table(tmp_path / "a.csv"), frame)
