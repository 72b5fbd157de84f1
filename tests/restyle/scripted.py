import threading

from lightning_modules.decoding.rewriter import Rewrite


class Scripted:
    """A rewriter whose answers a test can foretell, and that waits while `ready` is clear."""

    directions = (("informal", "formal"), ("formal", "informal"))

    def __init__(self):
        self.batches, self.busy, self.ready = [], threading.Event(), threading.Event()
        self.ready.set()

    def direction(self, to):
        return self.directions[to == "informal"]

    def review(self, texts, to, *, glossary, nbest, strength=None):
        self.batches.append(texts)
        self.busy.set()
        assert self.ready.wait(60)
        if any("crash" in text for text in texts):
            raise ValueError(texts)
        outputs = [text.replace("gonna", "going to") if to != "informal" else text.lower() for text in texts]
        return [
            Rewrite(
                text, output, 0.5, "doubtful" if "hmm" in text else "rewritten", [f"{output}!"][: nbest - 1]
            )
            for text, output in zip(texts, outputs, strict=True)
        ]
