import threading
from contextlib import contextmanager

import pytest

from restyle.server.app import make_server
from restyle.server.command import listen
from restyle.server.directions import Direction
from tests.restyle.scripted import Scripted


@contextmanager
def serving(directions, key=None):
    """The address of a real server on loopback."""
    server = make_server(directions, key, local=True)
    with listen("127.0.0.1", 0, key) as listener:
        url = f"http://127.0.0.1:{listener.getsockname()[1]}"
        (thread := threading.Thread(target=server.run, args=([listener],))).start()
        try:
            yield url
        finally:
            server.should_exit = True
            thread.join()


@pytest.fixture
def model():
    return Scripted()


@pytest.fixture
def directions(model):
    return [Direction("scripted", *styles, model) for styles in model.directions]


@pytest.fixture
def url(directions):
    with serving(directions) as url:
        yield url
