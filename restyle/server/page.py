"""The page at `/`, and the two routes that only it calls."""

import base64
import csv
import hashlib
import io
from functools import cache
from importlib.resources import files
from typing import Any

from fastapi import APIRouter, Request
from fastapi.responses import HTMLResponse, Response
from pydantic import BaseModel, Field

from restyle.server.directions import Work, choose
from restyle.server.gate import Json
from restyle.server.service import MOST_NBEST, Service
from restyle_text.diff import edits
from restyle_text.documents.tables import FORMULA
from restyle_text.sentences import split_sentences


class Review(BaseModel):
    text: list[str]
    model: str
    to: str
    nbest: int = Field(1, ge=1, le=MOST_NBEST)


class Corrections(BaseModel):
    rows: list[tuple[str, str]]


@cache
def _page() -> tuple[str, str]:
    """One file, and a policy that lets only its own style and script run."""
    html, css, js = (
        files(__package__).joinpath(f"page.{kind}").read_text("utf-8") for kind in ("html", "css", "js")
    )
    style, script = (base64.b64encode(hashlib.sha256(text.encode()).digest()).decode() for text in (css, js))
    policy = (
        f"default-src 'none'; style-src 'sha256-{style}'; script-src 'sha256-{script}'; "
        "connect-src 'self'; img-src data:; frame-ancestors 'none'"
    )
    return html.replace("<style>", f"<style>{css}").replace("<script>", f"<script>{js}"), policy


async def home() -> HTMLResponse:
    html, policy = _page()
    return HTMLResponse(html, headers={"Content-Security-Policy": policy})


def routes(service: Service) -> APIRouter:
    router = APIRouter(prefix="/page", include_in_schema=False)

    @router.post("/review")
    async def review(asked: Review, request: Request) -> Response:
        """For each line, its sentences between strings that stay."""
        direction = choose(service.directions, asked.model, None, asked.to)
        work = Work(direction, asked.nbest)
        if not direction.translates:
            splits = list(map(split_sentences, asked.text))
            texts = list(dict.fromkeys([*asked.text, *(text for parts in splits for text in parts[::2])]))
            rewrites = dict(zip(texts, await service.do(request, work, texts), strict=True))
            return Json([_line(parts, rewrites, asked.nbest) for parts in splits])
        found = await service.do(request, work, asked.text)
        return Json(
            [
                [{"input": text, "status": "translated", "versions": [[(one, one)] for one in ranking]}]
                for text, ranking in zip(asked.text, found, strict=True)
            ]
        )

    @router.post("/corrections")
    async def corrections(asked: Corrections) -> Response:
        table = io.StringIO()
        # A space keeps a spreadsheet from reading a formula, and training ignores it.
        rows = ([" " * cell.startswith(FORMULA) + cell for cell in map(str.strip, row)] for row in asked.rows)
        csv.writer(table, quoting=csv.QUOTE_ALL).writerows(rows)
        return Response(table.getvalue().encode("utf-8-sig", "ignore"), media_type="text/csv")

    return router


def _line(parts: list[str], rewrites: dict[str, Any], nbest: int) -> list[Any]:
    """Sentence by sentence, if that reads as the line does when it is rewritten whole."""
    whole = rewrites["".join(parts)]
    joined = "".join(part if place % 2 else rewrites[part].output for place, part in enumerate(parts))
    if nbest > 1 or joined != whole.output:
        return [_sentence(whole)]
    return [part if place % 2 else _sentence(rewrites[part]) for place, part in enumerate(parts)]


def _sentence(rewrite: Any) -> dict[str, Any]:
    versions = [edits(rewrite.input, output) for output in (rewrite.output, *rewrite.alternatives)]
    return {"input": rewrite.input, "status": rewrite.status, "versions": versions}
