import pytest

import restyle


@pytest.fixture(scope="session")
def translation_run(tmp_path_factory):
    return restyle.train("demo-mt", f"run.dir={tmp_path_factory.mktemp('demo-mt')}")
