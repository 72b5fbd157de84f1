import pytest

from restyle_io.errors import UserError
from restyle_io.tables import read_columns, read_rows

CELLS = [["hi, u", "Hello."], ['say "no"', "Refuse."]]


def cells(tmp_path, name, text):
    (tmp_path / name).write_bytes(text.encode())
    return [row for _, row in read_columns(tmp_path / name, ["a", "b"])]


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("t.csv", 'a,b\n"hi, u",Hello.\n"say ""no""",Refuse.\n'),
        ("t.CSV", '\ufeffMy pairs;;\r\n\r\nid;B ; A\r\n1;Hello.;hi, u\r\n;;\r\n2;Refuse.;"say ""no"""'),
        ("t.tsv", 'a\tb\nhi, u\tHello.\nsay "no"\tRefuse.\n'),
        ("t.tsv", 'a\tb\n"hi, u"\tHello.\n"say ""no"""\tRefuse.\n'),
        ("t.tsv", 'a\tb\tc\nhi, u\tHello.\t"x\ty"\n"say ""no"""\tRefuse.\t\n'),
        ("t.json", '[\n{"a": "hi, u", "b": "Hello."},\n{"x": {"b": "Refuse.", "a": "say \\"no\\""}}\n]'),
        ("t.jsonl", '{"A": "hi, u", "b": "Hello."}\n\n{"b": "Refuse.", "a": "say \\"no\\"", "c": 1}'),
    ],
)
def test_tables_as_people_save_them_give_the_same_cells(name, text, tmp_path):
    assert cells(tmp_path, name, text) == CELLS


def test_a_scripts_tsv_keeps_its_quotes_and_its_rows(tmp_path):
    assert cells(tmp_path, "t.tsv", 'a\tb\n"oh\tOh.\nfine"\tFine.\n') == [['"oh', "Oh."], ['fine"', "Fine."]]
    assert cells(tmp_path, "t.tsv", 'a\tb\n"oh"\tSay "oh".\n') == [['"oh"', 'Say "oh".']]


def test_a_cell_may_hold_the_lines_of_a_letter(tmp_path):
    letter = "Dear Kim,\n\nYes, it was 1,200.\nThanks, Lee"
    assert cells(tmp_path, "t.csv", f'a,b\nhi,"{letter}"\n') == [["hi", letter]]
    assert cells(tmp_path, "t.csv", 'a,b\n"hi, u\nthere",Hello.\n') == [["hi, u\nthere", "Hello."]]


@pytest.mark.parametrize("text", ["x;y, z\n;\nlone;\n", 'x,"y, z"\n\nlone\n', "x\ty, z\n\t\nlone"])
def test_rows_are_read_without_a_header(text, tmp_path):
    (tmp_path / "t.csv").write_text(text)
    assert read_rows(tmp_path / "t.csv") == [(1, ["x", "y, z"]), (3, ["lone"])]


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("t.csv", "a,b\nx,y\nhi, u,Hello\n", "line 3: 3 cells under 2 headings"),
        ("t.csv", 'a,b\nx,y\n"open,z\nx,y\n', "line 3: .*quotes"),
        ("t.csv", "a,b,\nx,y,\nyo,Well, hello,\n", "line 3: 3 cells under 2 headings"),
        ("t.csv", 'a,b\nx,y\nyo,"Hello\nk,Fine\na 9,Nine"\nx,y\n', "line 3: .*swallows the next rows"),
        ("t.csv", "x,y\n1,2\n", "no header row names the columns a and b"),
        ("t.csv", "a,b,A\n1,2,3\n", "two columns are named 'a'"),
        ("t.jsonl", '{"a": "x", "b": "y"}\n{"a": "x"}\n', "line 2: no field 'b'"),
        ("t.jsonl", '{"a": "x", "b": "y"}\n{"a": \n', "line 2: not JSON Lines"),
    ],
)
def test_a_bad_table_names_the_line(name, text, message, tmp_path):
    with pytest.raises(UserError, match=message):
        cells(tmp_path, name, text)
