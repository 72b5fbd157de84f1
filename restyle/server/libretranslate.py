"""LibreTranslate's `/translate` and `/languages`. A rewriter's styles count as languages."""

import re
from itertools import islice
from typing import Any, Literal

from fastapi import APIRouter, Request
from pydantic import BaseModel, Field

from restyle.server.directions import Work, choose
from restyle.server.gate import Json, Refusal, fields
from restyle.server.service import MOST_NBEST, Service
from restyle_text.documents.parts import prose_of, with_prose

# A line's tags are carried. These would need the whole page parsed.
_BEYOND_A_LINE = re.compile(r"<(?:script|style|pre)\b|<[a-z!][^<>\r\n]*[\r\n]", re.IGNORECASE)


class Translate(BaseModel):
    q: str | list[str] = Field(examples=["机场在哪里？"])
    source: str = Field("auto", description="`auto` takes the first model that writes `target`")
    target: str = Field(examples=["en"])
    format: Literal["text", "html"] = "text"
    alternatives: int = Field(0, ge=0, lt=MOST_NBEST)
    model: str | None = None
    glossary: dict[str, str | None] | None = Field(None, examples=[None])


class Language(BaseModel):
    code: str
    name: str
    targets: list[str]


def routes(service: Service) -> APIRouter:
    router = APIRouter(tags=["LibreTranslate"])
    body = {"schema": Translate.model_json_schema()}
    forms = dict.fromkeys(("application/json", "application/x-www-form-urlencoded"), body)

    @router.post("/translate", openapi_extra={"requestBody": {"required": True, "content": forms}})
    async def translate(request: Request) -> Json:
        """Answers with `translatedText`, a list if `q` is one, and with any `alternatives`."""
        asked = Translate.model_validate(await fields(request))
        detect = asked.source == "auto"
        direction = choose(service.directions, asked.model, None if detect else asked.source, asked.target)
        texts = [asked.q] if isinstance(asked.q, str) else asked.q
        if asked.format == "html" and any(map(_BEYOND_A_LINE.search, texts)):
            raise Refusal(
                400, "HTML may hold no script, style or pre element, and no line break inside a tag."
            )
        work = Work(direction, asked.alternatives + 1, terms=asked.glossary)
        lines = list(map(prose_of, texts))
        found = await service.do(request, work, [line for text in lines for line in text])
        rankings = iter(found if direction.translates else ([one.output, *one.alternatives] for one in found))
        versions = [
            _versions(text, list(islice(rankings, len(own)))) for text, own in zip(texts, lines, strict=True)
        ]
        answer: dict[str, list[Any]] = {"translatedText": [best for best, *_ in versions]}
        if asked.alternatives:
            answer["alternatives"] = [others for _, *others in versions]
        if detect:  # nothing is detected, so there is no confidence
            answer["detectedLanguage"] = [{"language": direction.source, "confidence": 0}] * len(texts)
        return Json({name: one for name, (one,) in answer.items()} if isinstance(asked.q, str) else answer)

    @router.get("/languages")
    async def languages() -> list[Language]:
        targets: dict[str, dict[str, None]] = {}
        for direction in service.directions:
            targets.setdefault(direction.source, {})[direction.target] = None
            targets.setdefault(direction.target, {})
        return [Language(code=code, name=code, targets=list(found)) for code, found in targets.items()]

    return router


def _versions(text: str, rankings: list[list[str]]) -> list[str]:
    """The text with each line's best output, then with each line's second best, and so on."""
    return [
        with_prose(text, (ranking[rank if rank < len(ranking) else 0] for ranking in rankings))
        for rank in range(max(map(len, rankings), default=1))
    ]
