import gzip
import random

import pytest

from restyle_io import lines
from restyle_io.errors import UserError
from restyle_io.lines import read_lines, read_parallel


def saved(tmp_path, data, name="text"):
    (tmp_path / name).write_bytes(data)
    return tmp_path / name


@pytest.mark.parametrize(
    "data",
    [b"a\r\xc3\xa9\r", b"a\n\xc3\xa9\n", b"a\n\xc3\xa9", b"a\r\n\xc3\xa9\r\n", b"\xef\xbb\xbfa\r\n\xc3\xa9"],
)
def test_a_bom_and_any_usual_line_end_give_the_same_lines(data, tmp_path):
    assert read_lines(saved(tmp_path, data)) == ["a", "é"]
    assert read_lines(saved(tmp_path, gzip.compress(data), "text.gz")) == ["a", "é"]


def test_only_a_line_feed_ends_a_line_wherever_the_blocks_are_cut(tmp_path, monkeypatch):
    rng = random.Random(0)
    for _ in range(50):
        monkeypatch.setattr(lines, "_BLOCK_BYTES", rng.randint(1, 9))
        text = ["".join(rng.choices("a é中😀\r\u2028\x85\f", k=rng.randint(0, 6))) + "." for _ in range(5)]
        assert read_lines(saved(tmp_path, "\r\n".join(text).encode())) == text


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (b"a\nb\ncaf\xe9\n", r"text, line 3: not utf-8 text. Save this file as UTF-8"),
        ("a\nb\n".encode("utf-16-le"), r"line 1: NUL bytes"),
    ],
)
def test_bytes_that_are_not_lines_of_text_name_the_cause(data, message, tmp_path):
    with pytest.raises(UserError, match=message):
        read_lines(saved(tmp_path, data))


def test_another_encoding_is_read_when_named(tmp_path):
    assert read_lines(saved(tmp_path, "é\n中\n".encode("gb18030")), "gb18030") == ["é", "中"]


@pytest.mark.parametrize("setting", ["utf-8", "cp1252", "utf-16"])
@pytest.mark.parametrize("codec", ["utf-8", "utf-16-le", "utf-16-be"])
def test_a_byte_order_mark_decides_whatever_the_setting(codec, setting, tmp_path):
    assert read_lines(saved(tmp_path, "\ufeffé\r\n中\r\n".encode(codec)), setting) == ["é", "中"]


def test_parallel_files_may_differ_only_by_blank_lines_at_the_end(tmp_path):
    first, padded = saved(tmp_path, b"a\nb\n", "first"), saved(tmp_path, b"c\nd\n\n \n", "padded")
    assert read_parallel([first, padded]) == [["a", "b"], ["c", "d"]]
    with pytest.raises(UserError, match="longer has 3 lines but .*first has 2"):
        read_parallel([first, saved(tmp_path, b"c\n\nd\n", "longer")])
