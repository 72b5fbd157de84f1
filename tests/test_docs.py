"""The manual's commands and examples."""

import ast
import re
import shlex
import shutil
from itertools import takewhile
from pathlib import Path
from string import Template

import pytest

from benchmarks.peers import CTranslate2
from docs import configuration
from experiments.loading import load_config
from restyle import cli
from tests.toy import toy_pairs, write

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
VARIABLE = re.compile(r'^(\w+)="([^"]*)"$', re.MULTILINE)
each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", page.read_text(encoding="utf-8"), re.DOTALL)


def test_the_readme_leads_to_every_page():
    readme = PAGES[0].read_text(encoding="utf-8")
    assert [page.name for page in PAGES[1:] if f"(docs/{page.name}" not in readme] == []


def test_every_command_is_in_the_manual():
    manual = "".join(page.read_text(encoding="utf-8") for page in PAGES)
    assert [name for name in cli.COMMANDS if f"restyle {name}" not in manual] == []


@each_page
def test_python_examples_parse(page):
    for code in blocks(page, "python"):
        assert ast.parse(code).body


def test_the_configuration_page_is_current():
    assert configuration.PAGE.read_text(encoding="utf-8") == configuration.page(), "run `make docs`"


@each_page
def test_commands_name_real_targets_options_and_settings(page):
    makefiles = "".join(path.read_text() for path in (ROOT / "Makefile", ROOT / "translation.mk"))
    script = "".join(blocks(page, "sh")).replace("\\\n", " ")
    variables = {name: " ".join(value.split()) for name, value in VARIABLE.findall(script)}
    for line in Template(VARIABLE.sub("", script)).safe_substitute(variables).splitlines():
        words = [word.removeprefix(".venv/bin/") for word in shlex.split(line, comments=True)]
        if words[:1] == ["make"]:
            assert f"\n{words[1]}:" in makefiles
        elif "restyle" in words:
            after = words[words.index("restyle") + 1 :]
            command = list(takewhile(lambda word: word not in ("<", ">", "|", "&&"), after))
            _, args = cli._parse(command)
            if command[0] in ("train", "sweep"):
                assert load_config(args.experiment, args.overrides)


@each_page
def test_links_lead_to_files_and_their_headings(page):
    without_code = re.sub(r"`[^`\n]+`", "", page.read_text(encoding="utf-8"))
    for name, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", without_code):
        target = page.parent / name if name else page
        assert target.exists()
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text(encoding="utf-8").lower(), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", heading).replace(" ", "-") for heading in headings]


@pytest.mark.parametrize("page", ["rewriting.md", "documents.md"])
def test_the_rewriting_examples_run(page, toy_run, tmp_path, monkeypatch, capsys):
    informal, formal = toy_pairs()[900]
    monkeypatch.chdir(tmp_path)
    write(tmp_path / "tickets.csv", ["id,reply", f"1,{informal}"])
    for code in blocks(ROOT / "docs" / page, "python"):
        code = code.replace("formality", "runs/demo").replace("runs/demo", str(toy_run))
        exec(code.replace("r u coming 2nite?", informal), {})
        assert formal in capsys.readouterr().out + "".join(map(Path.read_text, tmp_path.glob("*.csv")))


def test_a_model_converts_to_ctranslate2(toy_run, tmp_path):
    informal, formal = map(list, zip(*toy_pairs()[900:910], strict=True))
    assert (
        CTranslate2(shutil.copytree(toy_run / "model", tmp_path / "model"), 1, 1, 500).rewrite(
            informal, beam=2
        )
        == formal
    )
