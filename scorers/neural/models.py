"""Which pretrained models judge."""

from dataclasses import dataclass, field

from restyle_io.errors import UserError


class Unavailable(UserError):
    """A judge cannot be had here. Scores that were not asked for by name go on without it."""


@dataclass(frozen=True)
class Models:
    """Names on the Hugging Face hub, or folders. The defaults know English."""

    fluency_model: str = field(
        default="openai-community/gpt2", metadata={"help": "the language model for fluency and perplexity"}
    )
    entailment_model: str = field(
        default="cross-encoder/nli-MiniLM2-L6-H768", metadata={"help": "for meaning: an NLI classifier"}
    )
    similarity_model: str = field(
        default="sentence-transformers/all-MiniLM-L6-v2", metadata={"help": "for meaning: a sentence encoder"}
    )
    style_encoder: str = field(
        default="distilbert/distilroberta-base",
        metadata={"help": "what is fine-tuned to judge a corpus's styles"},
    )
