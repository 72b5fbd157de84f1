import random

import pytest

from restyle_io.bundle import read_bundle, write_bundle
from restyle_io.errors import UserError


def test_a_bundle_with_any_byte_changed_or_cut_off_is_refused_or_still_whole(tmp_path):
    path, files = tmp_path / "model.restyle", {"a.json": b"{}", "model/b": random.Random(0).randbytes(50)}
    write_bundle(path, files)
    whole, refused = path.read_bytes(), 0
    assert read_bundle(path) == files
    for place in range(0, len(whole), 3):
        path.write_bytes(whole[:place] + bytes([whole[place] ^ 0x55]) + whole[place + 1 :])
        try:
            assert read_bundle(path) == files
        except UserError:
            refused += 1
    assert refused > len(whole) // 6
    path.write_bytes(whole[:-30])
    with pytest.raises(UserError, match="model.restyle is damaged"):
        read_bundle(path)
