"""What a request must pass before it is parsed, and what becomes of an error."""

import asyncio
import json
import secrets
import traceback
from dataclasses import dataclass
from urllib.parse import urlsplit

from starlette.requests import ClientDisconnect, Request
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from restyle.server.command import is_loopback
from restyle_io.messages import say

MOST_BYTES = 2_000_000
_UPLOAD_SECONDS = 30  # or a client that stalls would hold up shutting down


class Json(JSONResponse):
    def render(self, content: object) -> bytes:
        """Half an emoji, as truncated posts have, goes back as the escape that it came in."""
        return json.dumps(content, ensure_ascii=False).encode(errors="backslashreplace")


@dataclass
class Refusal(Exception):
    status: int
    message: str

    def response(self) -> Json:
        """In LibreTranslate's form."""
        headers = {401: {"WWW-Authenticate": "Bearer"}, 503: {"Retry-After": "1"}}.get(self.status)
        return Json({"error": self.message}, self.status, headers)


@dataclass
class Gate:
    app: ASGIApp
    local: bool

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        request = Request(scope, receive)
        try:
            if self.local:
                _check_local(request)
            unread: list[Message] = [{"type": "http.request", "body": await _body(request)}]

            async def replay() -> Message:
                return unread.pop() if unread else await receive()

            await self.app(scope, replay, send)
        except ClientDisconnect:
            pass
        except Refusal as refusal:
            await refusal.response()(scope, receive, send)
        except Exception as error:
            # An error's own message may quote the text, so the log gets only its type and place.
            place = "".join(traceback.format_tb(error.__traceback__))
            say(f"A request failed:\n{place}{type(error).__name__}")
            await Refusal(500, "The server failed on this request.").response()(scope, receive, send)


def _check_local(request: Request) -> None:
    """Any web page can make a browser call loopback, directly or under a name that it points there."""
    host = request.headers.get("host", "")
    try:
        name = urlsplit(f"//{host}").hostname or ""
    except ValueError:
        name = ""
    if not is_loopback(name):
        raise Refusal(403, "This server answers only to localhost and its loopback address.")
    if request.headers.get("origin", f"http://{host}") != f"http://{host}":
        raise Refusal(403, "This server answers only to its own page.")


async def _body(request: Request) -> bytes:
    too_large = Refusal(413, f"A request may have {MOST_BYTES:,} bytes. Send it in parts.")
    if int(request.headers.get("content-length", 0)) > MOST_BYTES:
        raise too_large
    body = bytearray()
    try:
        async with asyncio.timeout(_UPLOAD_SECONDS):
            async for chunk in request.stream():
                body += chunk
                if len(body) > MOST_BYTES:
                    raise too_large
    except TimeoutError:
        raise Refusal(408, f"The request did not arrive within {_UPLOAD_SECONDS} seconds.") from None
    return bytes(body)


async def fields(request: Request) -> dict[str, object]:
    """The query, with a JSON object or a form over it, as LibreTranslate reads them."""
    found: dict[str, object] = dict(request.query_params)
    if not await request.body():  # which also keeps it to be read again
        return found
    if "json" not in request.headers.get("content-type", ""):
        return found | dict(await request.form(max_files=0, max_part_size=MOST_BYTES))
    try:
        return found | dict(await request.json())
    except (ValueError, TypeError, RecursionError):
        raise Refusal(400, "The body is not a JSON object.") from None


async def check_key(request: Request, key: str) -> None:
    scheme, _, given = request.headers.get("authorization", "").partition(" ")
    if scheme.lower() != "bearer":
        given = str((await fields(request)).get("api_key", ""))
    if not secrets.compare_digest(given.encode(errors="replace"), key.encode()):
        raise Refusal(
            401, "This server needs its key, as `Authorization: Bearer KEY` or as the field api_key."
        )
