"""What each word does in the talk: a small tagger of dialogue acts, trained with the event model."""

import copy
import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache

import numpy as np
import torch
from huggingface_hub.dataclasses import strict
from torch import Tensor, nn
from torch.nn import functional
from transformers import PreTrainedConfig, PreTrainedModel
from transformers.utils import ModelOutput

from ..turns import Spurt

# The first five are the word's own act. The others describe its spurt.
TAGS = ("listens", "contests", "supports", "asks", "broken_off", "acknowledges", "opens_against", "opens_with")
UNKNOWN, WORDLESS = "[unknown]", ""
CUES = 10
SPELLINGS = {
    re.compile(pattern): spelling
    for pattern, spelling in {
        "m+hm+|u+m+hu?m+": "mmhmm",
        "u+h*hu+h*|aha": "uhhuh",
        "m+": "mm",
        "hm+": "hmm",
        "u+m+|e+r+m+": "um",
        "u+h+|e+r+": "uh",
        "o+h+": "oh",
        "a+h+": "ah",
        "m*o?k(ay)?": "okay",
        "y(ea|eah+|a|ah|eh)": "yeah",
    }.items()
}


@lru_cache(maxsize=2**16)
def spelling(text: str) -> str:
    """A word as the tagger knows it. Transcribers write one sound in many ways, and some cut words off with a dash."""
    letters = re.sub(r"[\W_]+", "", text.lower())
    return next((usual for pattern, usual in SPELLINGS.items() if pattern.fullmatch(letters)), letters)


@strict
class WordTaggerConfig(PreTrainedConfig):
    """Sizes of the tagger, and the spellings that it knows."""

    model_type = "dialogue-word-tagger"

    vocabulary: list[str] | None = None
    embedding_size: int = 48
    hidden_size: int = 80
    num_hidden_layers: int = 2
    dropout: float | int = 0.35


@dataclass
class WordTaggerOutput(ModelOutput):
    """`logits` has shape `(batch, words, TAGS)`."""

    loss: Tensor | None = None
    logits: Tensor | None = None


class WordTagger(PreTrainedModel):
    """Bidirectional LSTMs over one person's words, with their timing."""

    config_class = WordTaggerConfig
    accepts_loss_kwargs = False

    def __init__(self, config: WordTaggerConfig) -> None:
        super().__init__(config)
        self.vocabulary = [UNKNOWN, WORDLESS, *(config.vocabulary or ())]
        self.embedding = nn.Embedding(len(self.vocabulary), config.embedding_size)
        self.dropout = nn.Dropout(config.dropout)
        width, layers = config.hidden_size, config.num_hidden_layers
        self.lstm = nn.LSTM(config.embedding_size + CUES, width, layers, batch_first=True, bidirectional=True)
        self.classifier = nn.Linear(2 * width, len(TAGS))
        self.post_init()

    def forward(
        self, input_ids: Tensor, cues: Tensor, labels: Tensor | None = None, label_weights: Tensor | None = None
    ) -> WordTaggerOutput:
        hidden = self.lstm(torch.cat([self.dropout(8 * self.embedding(input_ids)), cues], dim=-1))[0]
        logits = self.classifier(self.dropout(hidden)).float()
        loss = None if labels is None else functional.binary_cross_entropy_with_logits(logits, labels, label_weights)
        return WordTaggerOutput(loss=loss, logits=logits)

    @cached_property
    def ids(self) -> dict[str, int]:
        return {word: index for index, word in enumerate(self.vocabulary)}

    def known_share(self, spurts: Sequence[Spurt]) -> float:
        """The share of the words that are in the vocabulary. Another language leaves it low."""
        known = [spelling(word.text) in self.ids for spurt in spurts for word in spurt.words if word.text]
        return sum(known) / max(len(known), 1)

    def inputs(self, spurts: Sequence[Spurt]) -> dict[str, np.ndarray]:
        """A row for each word of the spurts, which are everyone's and in order of speaker, then time."""
        words = [word for spurt in spurts for word in spurt.words]
        starts, ends = np.array([(word.start, word.end) for word in words]).T
        counts = np.array([len(spurt.words) for spurt in spurts])
        place, count = np.arange(len(words)) - np.repeat(counts.cumsum() - counts, counts), np.repeat(counts, counts)
        bounds = np.array([(spurt.start, spurt.end) for spurt in spurts])
        onsets, offsets = np.sort(bounds, axis=0).T
        company = [np.searchsorted(onsets, t, "right") - np.searchsorted(offsets, t) > 1 for t in (starts, ends)]
        pauses = np.minimum(np.abs(starts[1:] - ends[:-1]), 10)
        lengths = [np.log(0.1 + x) for x in (ends - starts, np.r_[10, pauses], np.r_[pauses, 10], count)]
        cut, asked = [word.text.endswith(("-", "—")) for word in words], ["?" in word.text for word in words]
        return {
            "input_ids": np.array([self.ids.get(spelling(word.text), 0) for word in words]),
            "cues": np.stack([*lengths, *company, cut, place == 0, place == count - 1, asked], 1, dtype=np.float32),
        }

    @torch.inference_mode()
    def tag(self, spurts: Sequence[Spurt]) -> np.ndarray:
        """The logit of each tag for each row of `inputs`."""
        ids, cues = (torch.from_numpy(values).to(self.device) for values in self.inputs(spurts).values())
        size, context, parts = 4096, 64, []
        for first in range(0, len(ids), size):
            rows, model = slice(max(first - context, 0), first + size + context), self
            if rows.stop > len(ids) and ids.is_cpu:
                # In float32, torch would keep a kernel for each length that a last window has (see `in_even_batches`).
                model = copy.deepcopy(self).double()
            logits = model(ids[None, rows], cues[None, rows].to(model.dtype)).logits
            parts.append(logits[0, first - rows.start :][:size])
        return torch.cat(parts).cpu().numpy()
