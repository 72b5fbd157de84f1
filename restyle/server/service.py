"""What the routes share: the models, the queue, and the limits on a request."""

import asyncio
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from starlette.requests import ClientDisconnect, Request

from restyle.server.batcher import Batcher, QueueFull
from restyle.server.directions import Direction, Work
from restyle.server.gate import Refusal

MOST_CHARACTERS = 200_000
LONGEST_TEXT = 10_000  # a text is never split between batches, so others wait for all of it
MOST_NBEST = 10


@dataclass
class Service:
    directions: Sequence[Direction]
    batcher: Batcher = field(default_factory=Batcher)

    async def do(self, request: Request, work: Work, texts: Sequence[str]) -> list[Any]:
        """A result for each text. The work is dropped if the client leaves."""
        if sum(len(text) + 1 for text in texts) > MOST_CHARACTERS:
            raise Refusal(413, f"A request may have {MOST_CHARACTERS:,} characters. Send it in parts.")
        if any(len(text) > LONGEST_TEXT for text in texts):
            raise Refusal(413, f"A text may have {LONGEST_TEXT:,} characters. Send it as several paragraphs.")
        try:
            done = self.batcher.submit(work, texts)
        except QueueFull:
            raise Refusal(503, "The queue is full. Try again in a moment.") from None
        await request.body()  # after which the next message says that the client has gone
        gone = asyncio.ensure_future(request.receive())
        either: list[asyncio.Future[Any]] = [done, gone]
        await asyncio.wait(either, return_when=asyncio.FIRST_COMPLETED)
        gone.cancel()
        if done.cancel():
            raise ClientDisconnect
        return done.result()
