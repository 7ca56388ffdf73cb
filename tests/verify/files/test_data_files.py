import numpy as np
import pytest

from sgdbounds_bounds.errors import InputError
from sgdbounds_verify.files.data import read_data
from sgdbounds_verify.files.text import read_text

CLEAN = "größe,weight,food\n1.5,1200,0.25\n-2.25,980.5,1\n3,1500,2.5\n4.125,2,3\n"
EXPECTED = ([[1.5, 1200], [-2.25, 980.5], [3, 1500], [4.125, 2]], [0.25, 1, 2.5, 3])
GERMAN = CLEAN.replace(",", ";").replace(".", ",")


def each_line(pattern, text=CLEAN):
    return "".join(pattern.format(line, number or "") for number, line in enumerate(text.splitlines()))


@pytest.fixture
def read(tmp_path):
    def reader(text, encoding="utf-8", features=None, labels=False, response="food", **options):
        (tmp_path / "data.csv").write_bytes(text.encode(encoding))
        return read_data(tmp_path / "data.csv", response, features, labels=labels, **options)

    return reader


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "cp1252"])
@pytest.mark.parametrize("text", [CLEAN, GERMAN])
def test_the_usual_encodings(read, encoding, text):
    data = read(text, encoding, ["Größe", "weight"])
    assert (data.X.tolist(), data.y.tolist(), data.features) == (*EXPECTED, ["größe", "weight"])


VARIANTS = {
    "tabs": (CLEAN.replace(",", "\t"), None),
    "windows": (CLEAN.replace("\n", "\r\n"), None),
    "old mac": (CLEAN.replace("\n", "\r"), None),
    "spaces and case": (CLEAN.replace(",", " , ").replace("food", "FOOD"), None),
    "empty rows": (CLEAN.replace("\n", "\n\n,,\n  \n"), None),
    "trailing separator": (each_line("{},\n"), None),
    "quoted decimal commas": (each_line('"{}"\n', GERMAN).replace(";", '","'), None),
    "thousands commas": (CLEAN.replace("1200", '"1,200"').replace("1500", '"1,500.0"'), None),
    "thousands by the others": (CLEAN.replace("1200", '"1,200"').replace("980.5", "9805e-1"), "decimal mark"),
    "two lines in a cell": (each_line('{0},"house,\nflat"\n'), "not numeric are left out"),
    "thousands points": (GERMAN.replace("1200", "1.200").replace("1500", "1\u00a0500,0"), None),
    "unicode minus": (CLEAN.replace("-", "−"), None),
    "dash for a minus": (CLEAN.replace("-", "–"), None),
    "title": ("Food, by household\nResponse,food\n\n" + CLEAN, "header is row 4"),
    "separator line": ("sep=;\n" + GERMAN, "header is row 2"),
    "spaces": (CLEAN.replace(",", " "), None),
    "aligned": (each_line("  {}\n").replace(",", " \t  "), None),
    "numpy's header": ("# " + CLEAN.replace(",", " "), None),
    "spaces below a title": ("Food, by household\n" + CLEAN.replace(",", " "), "header is row 2"),
    "R's table": (each_line('"{1}" {0}\n').replace(",", " ").removeprefix('"" '), "as an index"),
    "R's table with commas": (each_line('"{1}",{0}\n').removeprefix('"",'), "as an index"),
    "empty column": (each_line("{},\n").replace("food,", "food,remarks"), "left out: 'remarks'"),
    "identifier": (each_line("{1},{0}\n").replace(",größe", "house_id,größe"), "as an index"),
    "index": (each_line("{1},{0}\n"), "as an index"),
    "text column": (each_line("{0},house {1}\n"), "not numeric are left out: 'house'"),
    "dates": (each_line("{0};0{1}.01.2024\n", GERMAN).replace("0.01.2024", "day"), "left out: 'day'"),
    "joined files": (CLEAN.replace("\n3,", "\ngröße,weight,food\n3,"), "row 4 is left out, as a repeat"),
}


@pytest.mark.parametrize("name", VARIANTS)
def test_an_ordinary_file_gives_the_clean_files_result_and_says_what_it_left_out(read, name):
    text, note = VARIANTS[name]
    data = read(text)
    assert (data.X.tolist(), data.y.tolist()) == EXPECTED
    assert [note in each for each in data.notes if "the features are" not in each] == ([True] if note else [])


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (CLEAN.replace("980.5", ""), "row 3, column 'weight': the cell is empty"),
        (CLEAN.replace("980.5", "NaN"), "row 3, column 'weight': the cell is empty or marked as missing"),
        (CLEAN.replace("980.5", "1e999"), "row 3, column 'weight'"),
        (CLEAN.replace("980.5", "#DIV/0!"), "row 3, column 'weight': '#DIV/0!' is not a number"),
        (CLEAN.replace("980.5", "9\x008"), "row 3, column 'weight'"),
        (CLEAN.replace("980.5", "9_8"), "row 3, column 'weight'"),
        (CLEAN.replace("980.5", "980,5"), "row 3: the table has 3 columns and this row has 4"),
        (CLEAN.replace(",980.5", ""), "row 3: the table has 3 columns and this row has 2"),
        (GERMAN.replace("1500", "15.5"), "row 4, column 'weight': '15.5' does not fit"),
        ("a;food\n1.234;1\n2.500;2\n", "row 2, column 'a': '1.234' may mean 1234 or 1.2340"),
        ('a,food\n"1,234",1\n7,2\n', "row 2, column 'a': '1,234' may mean"),
        ("a,b,food\n1,5 kg,1\n2,6 kg,2\n", "row 2, column 'b': '5 kg' is not a number"),
        (CLEAN + "6.375,3682.5,6.75\n", "row 6: it sums up"),
        ("k,a,food\np,1,2\nq,3,4\nTotal,4,6\nr,2,1\ns,5,1\nTotal,7,2\n", "row 7: it sums up"),
        ("name,a,food\nx,1,1\nSubtotal,1,1\ny,2,2\nSubtotal,2,2\n", "row 3, column 'name': 'Subtotal'"),
        ('a,food,note\n1,2,ok\n3,4,"big\n5,6,ok\n', "row 3: a quotation mark runs on"),
        ('a,food,note\n1,2,"\n3,4,ok\n5,6,"\n7,8,ok\n', "row 2: a quotation mark runs on"),
        ("name,a,food\np,1,2\nq,3,4\nMean,2,3\nSD,1.4,1.4\n", "row 4: it sums up"),
        (CLEAN + "Total (all),3682.5,6.75\n", "row 6, column 'größe'"),
        ("name,a,food\np,1,2\nq,3,4\nTotal,9,9\n", "row 4, column 'name': 'Total' marks a summary"),
        ("k,a,food\nMean,2,3\np,1,2\nq,3,4\n", "row 2: it sums up"),
        ("8,2,1\n" + CLEAN, "row 1: it holds data above the header"),
        ("a,food\n1,0,5\n2,1,5\n", "row 2: the table has 2 columns and this row has 3"),
        ("# a food\n1 2\n# 3 4\n5 7\n", "row 3: the table has 2 columns and this row has 3"),
        ("+1 1:0.5 3:2\n-1 2:1e-3\n", "LIBSVM"),
        (CLEAN.replace("weight", "food"), "2 columns named 'food'"),
        (CLEAN.replace("weight", ""), "column 2 has no name"),
        (CLEAN.replace("food", "foods"), "did you mean 'foods'"),
        ("a,food\n", "no rows below its header"),
        ("", "is empty"),
    ],
)
def test_what_cannot_be_read_for_certain_is_refused_by_row_and_column(read, text, message):
    with pytest.raises(InputError, match=message):
        read(text)


def test_an_identifier_is_a_feature_only_when_named(read):
    text = "id,year,a,food\n" + "".join(f"{row},{2000 + row},{row % 3},{row % 2}\n" for row in range(9))
    assert read(text).features == ["year", "a"]
    assert read(text, features=["id"]).features == ["id"]


@pytest.mark.parametrize(
    ("text", "response"),
    [
        ("9,8,3\n7,3,1\n6,5,2\n", "3"),
        ("9,8,3\n7,3,1\n6,5,2\n", "food"),
        ("-,8,3\n7,3,1\n6,5,2\n", "3"),
        ("?,8.5,tea\n7,3,milk\n6,5,tea\n", "tea"),
        ("red,tea\nblue,tea\nred,milk\n", "tea"),
    ],
)
def test_a_row_of_data_is_not_taken_for_the_header(read, text, response):
    with pytest.raises(InputError, match=r"no header.*header = false"):
        read(text, response=response)


def test_the_user_may_say_whether_there_is_a_header(read):
    assert read("0,1,2\n7,3,1\n6,5,4\n", response="2", header=False).y.tolist() == [1, 3, 5]
    assert read("0,1,2\n7,3,1\n6,5,4\n", response="2", header=True).y.tolist() == [1, 4]
    assert read("a,food\n1,food\n2,drink\n", labels=True).y.tolist() == ["food", "drink"]


@pytest.mark.parametrize("word", ["Average", "mean", "STD"])
def test_a_category_that_sounds_like_a_summary_is_data(read, word):
    assert read(f"a,grade,food\n1,good,7\n4,poor,2\n2,good,3\n9,{word},1\n").y.tolist() == [7, 2, 3, 1]


def test_a_category_named_total_is_data_if_it_recurs_and_sums_nothing(read):
    assert len(read("a,knee,food\n1,Total,7\n4,Part,2\n2,Part,3\n9,Total,1\n").y) == 4


def test_true_and_false_are_numbers_and_a_named_text_column_is_one_hot(read):
    text = "ripe,colour,food\nTrue,red,1\nFALSE,blue,2\ntrue,red,4\n"
    assert read(text).X.tolist() == [[1], [0], [1]]
    data = read(text, features=["colour", "ripe"])
    assert data.features == ["colour=blue", "colour=red", "ripe"]
    assert data.X.tolist() == [[0, 1, 1], [1, 0, 0], [0, 1, 1]]


def test_rows_with_a_missing_cell_in_a_used_column_are_dropped_on_request_and_counted(read):
    data = read("a,b,food\n1,,2\nNA,1,3\n4,1,\n5,1,6\n?,1,1\n", features=["a"], drop_missing=True)
    assert (data.X.tolist(), data.y.tolist()) == ([[1], [5]], [2, 6])
    assert "3 rows (3, 4, 6) are left out" in data.notes[0]


@pytest.mark.parametrize(("separator", "mark"), [(",", "."), (";", ","), ("\t", "."), (" ", ".")])
def test_a_large_file_is_read_as_a_small_one_is(read, separator, mark):
    values = np.random.default_rng(0).normal(size=(14_000, 2))
    rows = [f"{a!r}|{'xy'[a > 0]}|{b > 0}|{b!r}" for a, b in values.tolist()]
    rows[9000:9000] = ["", "NA|x|True|1"]
    text = (
        "\r\n".join(["Title", "", "größe|kind|ripe|food", *rows]).replace("|", separator).replace(".", mark)
    )
    data = read(text, "utf-8-sig", ["größe", "kind", "ripe"], drop_missing=True)
    a, b = values.T
    assert np.array_equal(data.X, np.column_stack([a, a <= 0, a > 0, b > 0])) and np.array_equal(data.y, b)
    assert any("row 9005 is left out" in note for note in data.notes)


@pytest.mark.parametrize(
    ("row", "message"),
    [
        ("1,a,oops", "row 50002, column 'food'"),
        ("1,a", "row 50002: the table has 3"),
        ('1,"a,2\n3,b,4\n5,c",6', "runs on"),
    ],
)
def test_a_fault_deep_in_a_large_file_is_found(read, row, message):
    with pytest.raises(InputError, match=message):
        read("a,note,food\n" + "0.125,a,0.75\n" * 50_000 + row + "\n1,a,2\n")


def test_a_hexadecimal_code_in_a_large_file_is_no_number(read):
    with pytest.raises(InputError, match="0x1F"):
        read("a,food\n" + "125000,0.75\n" * 50_000 + "0x1F,2\n")


def test_labels_may_be_words_but_only_two(read):
    assert read("a,food\n1,caf\u00e9\n2,tea\n3,cafe\u0301\n", labels=True).y.tolist() == [
        "café",
        "tea",
        "café",
    ]
    with pytest.raises(InputError, match="row 5, column 'food': 'ale' is a third label"):
        read("a,food\n1,tea\n2,tea\n3,milk\n4,ale\n5,milk\n", labels=True)


def test_a_file_that_is_missing_binary_or_too_large_is_refused(tmp_path):
    (tmp_path / "picture").write_bytes(b"\x89PNG\r\n\x1a\n" + bytes(range(256)) * 4)
    with (tmp_path / "large").open("wb") as file:
        file.truncate(10**9)
    for name, message in (
        ("absent", "cannot read"),
        ("picture", "not plain text"),
        ("large", "limit of 10 MB"),
    ):
        with pytest.raises(InputError, match=message):
            read_text(tmp_path / name, "study")
