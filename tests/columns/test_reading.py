import pandas as pd
import pytest

from vegan import InputError, Table
from vegan.io.tables import Form, read_table, write_table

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
    "named by pandas": EXPECTED.to_csv(index_label="Unnamed: 0").encode(),
    "typeset minus": CLEAN.replace("-", "−").encode(),
    "old mac": CLEAN.replace("\n", "\r").encode(),
    "excel's hint": ("sep=;\r\n" + CLEAN.replace(",", ";")).encode("utf-8-sig"),
    "saved twice": CLEAN.replace(",", ";").replace("\n", ";,,\n").encode(),
}


@pytest.mark.parametrize("name", ["a.csv", "a.TXT", "a.tsv"])
@pytest.mark.parametrize("form", SAVED)
def test_a_file_as_people_save_it_reads_like_the_clean_one(form, name, tmp_path):
    (tmp_path / name).write_bytes(SAVED[form])
    pd.testing.assert_frame_equal(read_table(tmp_path / name, ["TEMP"]), EXPECTED)


def test_a_workbook_with_a_title_and_notes(tmp_path):
    def write(**sheets):
        with pd.ExcelWriter(tmp_path / "a.xlsx") as book:
            for name, frame in sheets.items():
                frame.to_excel(book, sheet_name=name, startrow=2, startcol=1, index=False)
                book.sheets[name]["A1"] = "Weather"

    write(notes=pd.DataFrame({"made": ["in 2020"]}), blank=pd.DataFrame(), data=EXPECTED)
    pd.testing.assert_frame_equal(read_table(tmp_path / "a.xlsx", ["temp"]), EXPECTED)
    write(old=EXPECTED[:1], new=EXPECTED)
    with pytest.raises(InputError, match=r"both 'old' and 'new'.*--data\.sheet"):
        read_table(tmp_path / "a.xlsx", ["temp"])
    assert len(read_table(tmp_path / "a.xlsx", ["temp"], form=Form(sheet="new"))) == 3


def test_another_code_page_must_be_named(tmp_path):
    (tmp_path / "a.csv").write_bytes("x,город\n1,Москва\n2,Казань\n".encode("cp1251"))
    with pytest.raises(InputError, match=r"--data\.encoding"):
        read_table(tmp_path / "a.csv")
    assert read_table(tmp_path / "a.csv", form=Form("cp1251"))["город"][0] == "Москва"


@pytest.mark.parametrize(("decimal", "values"), [("point", [1234, 2500]), ("comma", [1.234, 2.5])])
def test_an_option_settles_the_decimal_mark(decimal, values, tmp_path):
    (tmp_path / "a.csv").write_text("x;price\n1;1,234\n2;2,500\n3;7\n")
    with pytest.raises(InputError, match=r"'1,234'.*--data\.decimal"):
        _ = Table(tmp_path / "a.csv", "x").source
    assert read_table(tmp_path / "a.csv", form=Form(decimal=decimal)).price[:2].tolist() == values


@pytest.mark.parametrize("word", ["", "NA", "n/a", "#N/A", "NaN", "NULL", "None", "-", "?", "."])
def test_the_usual_spellings_of_missing(word, tmp_path):
    (tmp_path / "a.csv").write_text(f"x,y,z\n1,2.5,TRUE\n2,{word},{word}\n")
    assert read_table(tmp_path / "a.csv").isna().sum().tolist() == [0, 1, 1]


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
        ("a.csv", "a,b\n1,2\n3,4,5\n", "line 3 has 3 cells, but the header has 2"),
        ("a.xlsx", "a,b\n1,2\n", "cannot be read"),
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


def test_one_column_with_decimal_commas(tmp_path):
    (tmp_path / "a.csv").write_text("temp\n31,5\n28,2\n")
    assert read_table(tmp_path / "a.csv", ["temp"]).temp.tolist() == [31.5, 28.2]


def test_a_space_before_a_quoted_value(tmp_path):
    (tmp_path / "a.csv").write_text('x, "town"\n1, "Paris, FR"\n2, "Rome"\n3,"Rome"\n')
    assert read_table(tmp_path / "a.csv").town.tolist() == ["Paris, FR", "Rome", "Rome"]


def test_a_workbooks_numbers_are_safe_from_its_cells_of_text(tmp_path):
    pd.DataFrame({"x": [1.234, 2.5], "y": ["1,234", "2,500"]}).to_excel(tmp_path / "a.xlsx")
    assert read_table(tmp_path / "a.xlsx").y[0] == "1,234"
    assert (
        read_table(tmp_path / "a.xlsx", form=Form(decimal="comma")).iloc[0].tolist() == [1.234] * 2
    )
