"""One queue for all requests: they share batches, and take turns."""

import asyncio
import time
from collections import deque
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from itertools import islice
from typing import Any

BATCH_CHARACTERS = 4000  # enough to keep the cores busy, and the longest that a short request waits behind
MOST_WAITING_CHARACTERS = 1_000_000
MOST_WAITING_REQUESTS = 500
_QUIET_SECONDS, _GATHER_SECONDS = 0.003, 0.04

Work = Callable[[list[str]], Sequence[Any]]
"""From texts to a result for each. Requests share a batch if their work is equal."""


class QueueFull(Exception):
    pass


@dataclass(eq=False)
class _Job:
    work: Work
    waiting: deque[str]
    characters: int
    done: asyncio.Future[list[Any]]
    results: list[Any] = field(default_factory=list)


class Batcher:
    """Only the work leaves the event loop's thread, so nothing here needs a lock."""

    def __init__(self) -> None:
        self._jobs: list[_Job] = []
        self._thread = ThreadPoolExecutor(1, "model")
        self._draining: asyncio.Task[None] | None = None

    def submit(self, work: Work, texts: Sequence[str]) -> asyncio.Future[list[Any]]:
        """A result for each text. Cancelling the future drops the texts that still wait."""
        characters = sum(len(text) + 1 for text in texts)
        if len(self._jobs) >= MOST_WAITING_REQUESTS or (
            # A batch's worth always finds room, or a few long requests would shut everyone out.
            characters > BATCH_CHARACTERS and self._characters() + characters > MOST_WAITING_CHARACTERS
        ):
            raise QueueFull
        job = _Job(work, deque(texts), characters, asyncio.get_running_loop().create_future())
        self._jobs.append(job)
        if not self._draining or self._draining.done():
            self._draining = asyncio.create_task(self._drain())
        return job.done

    def _characters(self) -> int:
        return sum(job.characters for job in self._jobs)

    async def _drain(self) -> None:
        while self._jobs:
            await self._gather()
            if shares := self._next_batch():
                await self._run(shares)
            # Those who have had a turn go behind those who came meanwhile.
            self._jobs = sorted((job for job in self._jobs if not job.done.done()), key=shares.__contains__)

    async def _gather(self) -> None:
        """Wait while requests keep coming: clients that were answered together ask again together."""
        deadline, seen = time.monotonic() + _GATHER_SECONDS, 0
        while (
            seen < len(self._jobs) and self._characters() < BATCH_CHARACTERS and time.monotonic() < deadline
        ):
            seen = len(self._jobs)
            await asyncio.sleep(_QUIET_SECONDS)

    def _next_batch(self) -> dict[_Job, list[str]]:
        """A text from each job in turn, among those with the same work as the first."""
        live = [job for job in self._jobs if not job.done.done()]
        turns = deque(job for job in live if job.work == live[0].work)
        shares: dict[_Job, list[str]] = {}
        room = BATCH_CHARACTERS
        while turns and room > 0:
            share = shares.setdefault(job := turns.popleft(), [])
            if job.waiting:
                share.append(job.waiting.popleft())
                room -= len(share[-1]) + 1
                job.characters -= len(share[-1]) + 1
                turns.append(job)
        return shares

    async def _run(self, shares: dict[_Job, list[str]]) -> None:
        first, texts = next(iter(shares)), [text for share in shares.values() for text in share]
        try:
            results = iter(await asyncio.wrap_future(self._thread.submit(first.work, texts)))
        except Exception as error:
            if len(shares) > 1:  # one request's text must not fail the others
                for job, share in shares.items():
                    await self._run({job: share})
            elif not first.done.done():
                first.done.set_exception(error)
            return
        for job, share in shares.items():
            job.results += islice(results, len(share))
            if not job.waiting and not job.done.done():
                job.done.set_result(job.results)
