"""The application, and `/rewrite`."""

from collections.abc import Sequence
from typing import Literal

import uvicorn
from fastapi import APIRouter, Depends, FastAPI, Request
from fastapi.exceptions import RequestValidationError
from fastapi.responses import Response
from fastapi.security import HTTPBearer
from fastapi_offline import FastAPIOffline
from pydantic import BaseModel, ConfigDict, Field, ValidationError
from starlette.exceptions import HTTPException

from restyle.rewrite import record
from restyle.server import libretranslate, page
from restyle.server.directions import Direction, Work, choose
from restyle.server.gate import Gate, Json, Refusal, check_key
from restyle.server.service import MOST_NBEST, Service
from restyle_io.errors import UserError


class RewriteRequest(BaseModel):
    model_config = ConfigDict(
        extra="forbid", json_schema_extra={"examples": [{"text": ["r u coming 2nite?"]}]}
    )

    text: list[str]
    to: str | None = Field(None, description="Default: the model's target style")
    model: str | None = Field(None, description="Default: the first that writes the style")
    strength: float | None = Field(None, ge=-10, le=10, description="Style against content, from -2 to 2")
    glossary: dict[str, str | None] | None = Field(None, description="What each term becomes; null keeps it")
    nbest: int = Field(1, ge=1, le=MOST_NBEST, description="The output and its alternatives together")
    api_key: str | None = None


class Rewrite(BaseModel):
    input: str
    output: str
    confidence: float
    status: Literal["rewritten", "unchanged", "doubtful", "held"]
    alternatives: list[str]


def _routes(service: Service) -> APIRouter:
    router = APIRouter(tags=["restyle"])
    rewriters = [direction for direction in service.directions if not direction.translates]

    @router.post("/rewrite", response_model=list[Rewrite])
    async def rewrite(asked: RewriteRequest, request: Request) -> Response:
        """An object for each text, as `restyle rewrite --json` prints."""
        direction = choose(rewriters, asked.model, None, asked.to)
        work = Work(direction, asked.nbest, asked.strength, asked.glossary)
        return Json(list(map(record, await service.do(request, work, asked.text))))

    @router.get("/models")
    async def models() -> list[dict[str, str]]:
        """Each model's directions."""
        return [
            {"model": one.name, "kind": "translator" if one.translates else "rewriter"}
            | {"source": one.source, "target": one.target}
            for one in service.directions
        ]

    return router


def make_app(directions: Sequence[Direction], key: str | None, local: bool) -> FastAPI:
    async def has_key(request: Request) -> None:
        await check_key(request, key or "")

    # HTTPBearer only tells the OpenAPI page to ask for the key.
    guards = [Depends(has_key), Depends(HTTPBearer(auto_error=False))] if key else []
    service = Service(directions)
    app = FastAPIOffline(
        title="restyle", version="1", redoc_url=None, swagger_ui_parameters={"validatorUrl": None}
    )
    app.add_middleware(Gate, local=local)
    for kind in (UserError, HTTPException, RequestValidationError, ValidationError):
        app.add_exception_handler(kind, _refuse)
    app.add_api_route("/", page.home, include_in_schema=False)
    for routes in (_routes, libretranslate.routes, page.routes):
        app.include_router(routes(service), dependencies=guards)
    return app


def make_server(directions: Sequence[Direction], key: str | None, local: bool) -> uvicorn.Server:
    """It has no access log, since a query may hold text or the key."""
    app = make_app(directions, key, local)
    return uvicorn.Server(uvicorn.Config(app, access_log=False, log_level="error", lifespan="off", ws="none"))


async def _refuse(_: Request, error: Exception) -> Response:
    if isinstance(error, HTTPException):
        return Refusal(error.status_code, error.detail).response()
    if isinstance(error, RequestValidationError | ValidationError):
        first = error.errors()[0]
        if first["type"] == "json_invalid" or tuple(first["loc"]) == ("body",):
            return Refusal(400, "Send a JSON object, with Content-Type: application/json.").response()
        place = ".".join(str(step) for step in first["loc"] if step != "body")
        return Refusal(400, f"{place}: {first['msg']}.").response()
    return Refusal(400, str(error)).response()
