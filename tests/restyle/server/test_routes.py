"""A real server on loopback."""

import json
import logging
import os
import re
import signal
import socket
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from urllib.error import HTTPError

import httpx
import pytest
from libretranslatepy import LibreTranslateAPI

from restyle import api
from restyle.cli import main
from restyle.server import batcher, command
from restyle.server.directions import load_directions
from tests.restyle.server.conftest import serving
from tests.toy import toy_pairs, write

KEY = "a key made up for this test"
http = httpx.Client(trust_env=False, timeout=60)


@pytest.fixture(scope="module")
def real_url(toy_run, translation_run):
    with serving(load_directions([str(toy_run), str(translation_run)], [])) as url:
        yield url


def test_concurrent_answers_are_the_command_lines(real_url, toy_run, tmp_path, capsys):
    lines = [informal for informal, _ in toy_pairs()[900:916]] + ["", "  - u gotta fix {thing} tmr"]
    glossary = write(tmp_path / "terms.csv", ["da car,the van"])
    options = ["--json", "--nbest", "2", "--glossary", str(glossary), "decode.strength=0.5"]
    main(["rewrite", str(toy_run), str(write(tmp_path / "in.txt", lines)), *options])
    printed = list(map(json.loads, capsys.readouterr().out.splitlines()))
    asked = {"to": "formal", "nbest": 2, "glossary": {"da car": "the van"}, "strength": 0.5}
    with ThreadPoolExecutor(6) as pool:
        answers = pool.map(
            lambda line: http.post(f"{real_url}/rewrite", json=asked | {"text": [line]}), lines
        )
    for answer, expected in zip(answers, printed, strict=True):
        assert answer.json() == [expected | {"confidence": pytest.approx(expected["confidence"], abs=0.01)}]


def test_a_libretranslate_client_works(real_url, translation_run):
    client, translator = LibreTranslateAPI(real_url), api.load(translation_run)
    lines = ["机场在哪里？", "谢谢。"]
    first, second = translator.translate(lines)
    assert {"code": "zh", "name": "zh", "targets": ["en"]} in client.languages()
    assert client.translate("\r\n\n".join(lines), "zh", "en") == f"{first}\r\n\n{second}"
    informal, formal = toy_pairs()[900]
    assert client.translate(informal, "informal", "formal") == formal
    answer = http.post(f"{real_url}/translate", json={"q": lines, "target": "en", "alternatives": 2}).json()
    assert answer["translatedText"] == [first, second]
    assert answer["alternatives"] == [[text for text, _ in found[1:]] for found in translator.nbest(lines, 3)]
    form = {"q": (None, lines[0]), "source": (None, "zh"), "target": (None, "en")}
    assert http.post(f"{real_url}/translate", files=form).json() == {"translatedText": first}


@pytest.mark.parametrize(
    ("path", "sent", "status", "message"),
    [
        ("rewrite", {"headers": {"Host": "rebound.example"}}, 403, "only to localhost"),
        ("rewrite", {"headers": {"Origin": "http://localhost:1"}}, 403, "its own page"),
        ("translate", {"headers": {"Origin": "null"}}, 403, "its own page"),
        ("rewrite", {"content": b"x" * 2_000_001}, 413, "2,000,000 bytes"),
        ("rewrite", {"content": [b"x" * 1_000_001] * 2}, 413, "2,000,000 bytes"),
        ("rewrite", {"json": {"text": ["x" * 999] * 201}}, 413, "200,000 characters"),
        ("translate", {"data": {"q": "x" * 10_001, "target": "formal"}}, 413, "10,000 characters"),
        ("rewrite", {"json": {"text": ["a"], "to": "rude"}}, 400, "scripted, from informal to formal"),
        ("rewrite", {"json": {"text": ["a"], "style": "formal"}}, 400, "style: Extra"),
        ("rewrite", {"json": {"text": "a"}}, 400, "text: Input should be a valid list"),
        ("rewrite", {"data": {"text": "a"}}, 400, "Send a JSON object"),
        ("translate", {"json": ["a"]}, 400, "not a JSON object"),
        ("translate", {"json": {"q": "a"}}, 400, "target: Field required"),
        ("translate", {"json": {"q": "<script>a", "target": "formal", "format": "html"}}, 400, "no script"),
    ],
)
def test_a_refusal_names_its_cause_and_reaches_no_model(path, sent, status, message, url, model):
    answer = http.post(f"{url}/{path}", **sent)
    assert (answer.status_code, model.batches) == (status, [])
    assert message in answer.json()["error"]


def test_a_full_queue_asks_the_client_to_come_back(url, monkeypatch):
    monkeypatch.setattr(batcher, "MOST_WAITING_REQUESTS", 0)
    answer = http.post(f"{url}/rewrite", json={"text": ["a"]})
    assert (answer.status_code, answer.headers["Retry-After"]) == (503, "1")


def test_half_an_emoji_comes_back(url):
    sent = {"content": '{"text": ["gonna \\ud83d"]}', "headers": {"Content-Type": "application/json"}}
    assert http.post(f"{url}/rewrite", **sent).json()[0]["output"] == "going to \ud83d"


def test_a_key_guards_every_route_but_the_pages(directions):
    with serving(directions, KEY) as url:
        for path in ("rewrite", "translate", "page/review", "page/corrections"):
            assert http.post(f"{url}/{path}", json={"api_key": "é"}).status_code == 401
        opened = [http.get(f"{url}/{path}").status_code for path in ("", "docs", "models", "languages")]
        assert opened == [200, 200, 401, 401]
        bearer = {"Authorization": f"Bearer {KEY}"}
        assert http.post(f"{url}/rewrite", json={"text": ["a"]}, headers=bearer).status_code == 200
        assert LibreTranslateAPI(url, KEY).translate("gonna", "auto", "formal") == "going to"
        assert len(LibreTranslateAPI(url, KEY).languages()) == 2
        with pytest.raises(HTTPError, match="401"):
            LibreTranslateAPI(url, "wrong").languages()


def test_another_address_needs_a_key_before_anything_listens(monkeypatch, capsys):
    monkeypatch.delenv(command.KEY_VARIABLE, raising=False)
    monkeypatch.setattr(socket, "create_server", None)
    with pytest.raises(SystemExit):
        main(["serve", "formality", "--host", "0.0.0.0"])
    assert "Set RESTYLE_API_KEY" in capsys.readouterr().err


def test_no_text_is_logged_even_on_an_error(directions, capfd, caplog):
    caplog.set_level(logging.DEBUG, "uvicorn")
    with serving(directions) as url:
        assert http.post(f"{url}/translate?q=secret+crash&target=formal").status_code == 500
    logged = "".join(capfd.readouterr()) + "".join(
        r.getMessage() for r in caplog.records if "uvicorn" in r.name
    )
    assert "ValueError" in logged
    assert "secret" not in logged


def test_the_openapi_page_needs_no_other_host(url):
    assets = re.findall(r'(?:src|href)="([^"]*)"', http.get(f"{url}/docs").text)
    assert assets
    assert all(asset.startswith("/") and http.get(url + asset).is_success for asset in assets)
    assert set(http.get(f"{url}/openapi.json").json()["paths"]) == {
        "/rewrite",
        "/models",
        "/translate",
        "/languages",
    }


def test_sigterm_finishes_what_was_accepted(model, monkeypatch):
    said, started = [], threading.Event()
    monkeypatch.setattr(api, "load", lambda *_: model)
    monkeypatch.setattr(command, "say", lambda message: (said.append(message), started.set()))

    def ask_then_stop():
        assert started.wait(60)
        model.busy.clear()
        model.ready.clear()
        port = int(re.search(r":(\d+)", said[0])[1])
        answer = pool.submit(http.post, f"http://127.0.0.1:{port}/rewrite", json={"text": ["gonna"] * 2000})
        model.busy.wait(60)
        os.kill(os.getpid(), signal.SIGTERM)
        with pytest.raises(ConnectionError):
            for _ in range(1000):
                socket.create_connection(("127.0.0.1", port)).close()
                time.sleep(0.03)
        model.ready.set()
        return answer.result().json()

    # uvicorn raises the signal again once it has finished.
    previous = signal.signal(signal.SIGTERM, lambda *_: None)
    try:
        with ThreadPoolExecutor(2) as pool:
            answer = pool.submit(ask_then_stop)
            main(["serve", "scripted", "--port", "0"])
    finally:
        signal.signal(signal.SIGTERM, previous)
    assert [found["output"] for found in answer.result()] == ["going to"] * 2000
