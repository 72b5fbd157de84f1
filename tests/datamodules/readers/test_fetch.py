import pytest

from datamodules.readers import fetch
from restyle_io.errors import UserError
from tests.loopback import serve

HELLO = "ce013625030ba8dba906f756967f9e9ca394464a"  # what `git hash-object` gives for "hello\n"


def fetched(folder, monkeypatch, answers):
    monkeypatch.setattr(fetch, "FILES", {"yelp": {"data/a": HELLO, "data/b": HELLO}})
    with serve(lambda path, _: answers.pop(0)) as address:
        monkeypatch.setattr(fetch, "HOST", address)
        fetch.fetch("yelp", folder)


@pytest.mark.parametrize("bad", [(200, b"hell"), (404, b"")])
def test_a_failed_download_leaves_no_part_and_the_next_try_goes_on(bad, tmp_path, monkeypatch):
    with pytest.raises(UserError, match="data/b.*again"):
        fetched(tmp_path, monkeypatch, [(200, b"hello\n"), bad])
    assert [path.name for path in tmp_path.iterdir()] == ["a"]
    fetched(tmp_path, monkeypatch, [(200, b"hello\n")])
    assert [path.read_text() for path in tmp_path.iterdir()] == ["hello\n"] * 2


def test_a_users_own_file_is_never_replaced(tmp_path, monkeypatch):
    (tmp_path / "a").write_text("mine")
    with pytest.raises(UserError, match="not the published file"):
        fetched(tmp_path, monkeypatch, [])
    assert (tmp_path / "a").read_text() == "mine"


def test_no_two_published_files_share_an_id():
    ids = fetch.FILES["yelp"] | fetch.FILES["amazon"]
    assert len(set(ids.values())) == len(ids)
