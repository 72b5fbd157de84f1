import errno
import os
import sys

import pytest

from restyle_io.atomic import atomic_path, new_path, publish, published
from restyle_io.errors import UserError
from restyle_io.integrity import seal, verify
from restyle_io.messages import say


def test_a_failed_write_names_its_path_and_leaves_the_old_file_and_nothing_else(tmp_path):
    (path := tmp_path / "model.npz").write_text("old")
    with pytest.raises(OSError, match="No space.*model.npz"), atomic_path(path) as partial:
        partial.write_text("new")
        raise OSError(errno.ENOSPC, "No space left on device")
    assert [file.read_text() for file in tmp_path.iterdir()] == ["old"]


@pytest.mark.parametrize("suffix", [".html", ".md", ".tex", ".yaml"])
def test_only_restyles_own_unedited_files_are_replaced(suffix, tmp_path):
    first, second = tmp_path / f"a{suffix}", tmp_path / f"b{suffix}"
    publish({first: "one\r\né", second: "two\n"})
    publish({first: "three\n", second: "four\n"})
    assert (published(first), published(second)) == ("three\n", "four\n")
    own = second.read_bytes()
    for users in (b"", b"mine \xff\n", own.replace(b"four", b"4"), own + b"a note\n"):
        second.write_bytes(users)
        with pytest.raises(UserError, match=f"b{suffix} is not as restyle wrote it"):
            publish({first: "five\n", second: "six\n"})
        assert (published(first), second.read_bytes()) == ("three\n", users)


def test_a_new_file_replaces_nothing(tmp_path):
    with new_path(tmp_path / "a") as partial:
        partial.write_text("first")
    with pytest.raises(UserError, match="a exists"), new_path(tmp_path / "a"):
        pass


def test_a_sealed_folder_names_a_file_that_changed_or_went(tmp_path):
    for name in ("weights", "lm.arpa"):
        (tmp_path / name).write_bytes(b"1234")
    seal(tmp_path)
    (tmp_path / "lm.arpa").unlink()
    verify(tmp_path)
    (tmp_path / "weights").write_bytes(b"12\0\0")
    with pytest.raises(UserError, match="weights is damaged"):
        verify(tmp_path)
    (tmp_path / "weights").unlink()
    with pytest.raises(UserError, match="weights is missing"):
        verify(tmp_path)


def test_work_goes_on_when_nobody_reads_its_messages(monkeypatch):
    reading, writing = os.pipe()
    os.close(reading)
    with os.fdopen(writing, "w") as pipe:
        monkeypatch.setattr(sys, "stderr", pipe)
        say("one"), say("two")
        assert os.path.samestat(os.fstat(writing), os.stat(os.devnull))  # noqa: PTH116
