import asyncio

import pytest

from restyle.server.batcher import (
    BATCH_CHARACTERS,
    MOST_WAITING_CHARACTERS,
    MOST_WAITING_REQUESTS,
    Batcher,
    QueueFull,
)

LONG = ["x" * 99] * (BATCH_CHARACTERS // 10)  # ten batches


class Shout:
    def __init__(self, batches):
        self.batches = batches

    def __call__(self, texts):
        self.batches.append(texts)
        return [text.upper() for text in texts]


def test_requests_share_a_batch_only_if_their_work_is_the_same():
    async def ask():
        batcher, one, other = Batcher(), Shout(batches), Shout(batches)
        asked = [(one, ["a", "b"]), (other, ["c"]), (one, []), (one, ["d"])]
        return await asyncio.gather(*(batcher.submit(*request) for request in asked))

    batches = []
    assert asyncio.run(ask()) == [["A", "B"], ["C"], [], ["D"]]
    assert batches == [["a", "b", "d"], ["c"]]


@pytest.mark.parametrize("same_work", [True, False])
def test_a_short_request_waits_for_one_batch_of_a_long_one(same_work):
    async def ask():
        batcher, work = Batcher(), Shout(batches)
        long = batcher.submit(work, LONG)
        await asyncio.sleep(0)
        short = await batcher.submit(work if same_work else Shout(batches), ["hi"])
        return short, await long

    batches = []
    assert asyncio.run(ask()) == (["HI"], [text.upper() for text in LONG])
    assert "hi" in batches[1]


def test_a_failing_text_fails_only_its_own_request():
    async def ask():
        batcher, work = Batcher(), Shout([])
        return await asyncio.gather(
            *(batcher.submit(work, [text]) for text in ("a", [], "b")), return_exceptions=True
        )

    first, failed, last = asyncio.run(ask())
    assert (first, type(failed), last) == (["A"], AttributeError, ["B"])


def test_a_full_queue_refuses_and_abandoned_work_is_dropped():
    async def ask():
        batcher, work = Batcher(), Shout(batches)
        abandoned = [batcher.submit(work, ["x" * (MOST_WAITING_CHARACTERS - 1)])]
        with pytest.raises(QueueFull):
            batcher.submit(work, LONG)
        short = batcher.submit(work, ["hi"])
        abandoned += [batcher.submit(work, ["y"]) for _ in range(MOST_WAITING_REQUESTS - 2)]
        with pytest.raises(QueueFull):
            batcher.submit(work, ["hi"])
        for future in abandoned:
            future.cancel()
        return await short, await batcher.submit(work, ["again"])

    batches = []
    assert asyncio.run(ask()) == (["HI"], ["AGAIN"])
    assert batches == [["hi"], ["again"]]
