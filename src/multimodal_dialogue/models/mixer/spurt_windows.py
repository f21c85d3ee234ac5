"""The text stream: a window around each spurt's onset, with the newcomer's words against the floor holder's.

Where it is known who speaks when, an event can only begin at such an onset. So no other window is needed.
"""

from collections.abc import Sequence

import numpy as np

from ...encoders.words import TAGS, WordTagger
from ...turns import Spurt, floor_holders
from ...windows import WINDOW_SECONDS

TOKENS, ONSET_TOKEN = 50, 20
TEXT_STREAM = {"tokens": TOKENS, "size": 2 * (2 * len(TAGS) + 5) + 2, "convolutions": 8}


class SpurtWindows:
    """
    Args:
        spurts: Everyone's, in order of onset.

    Attributes:
        acknowledges: Whether the tagger takes each spurt for an acknowledgement.
        holders: For each spurt that begins while someone else has the floor, the index of that other's spurt.
    """

    def __init__(self, spurts: Sequence[Spurt], tagger: WordTagger) -> None:
        self.spurts = spurts
        self.starts, self.ends = np.array([(spurt.start, spurt.end) for spurt in spurts]).T
        self.person = np.unique([spurt.speaker for spurt in spurts], return_inverse=True)[1]
        order = np.argsort(self.person, kind="stable")
        self.tags = tagger.tag([spurts[index] for index in order]) / 4
        self.counts = np.array([len(spurt.words) for spurt in spurts])
        self.worded = np.array([any(word.text for word in spurt.words) for spurt in spurts])
        self.spurt_of_word = np.repeat(order, self.counts[order])
        self.last_word = (self.counts[order].cumsum() - 1)[order.argsort()]
        # One sorted axis holds each person's words in turn, so that one search finds anyone's word at any time.
        self.stride = self.ends.max() + 2 * WINDOW_SECONDS
        word_starts = np.array([word.start for index in order for word in spurts[index].words])
        self.keys = self.person[self.spurt_of_word] * self.stride + word_starts
        self.acknowledges = self.tags[self.last_word, TAGS.index("acknowledges")] > 0
        self.holders = {i: one for i, one in enumerate(floor_holders(spurts, self.acknowledges)) if one is not None}
        self.sorted_ends = np.sort(self.ends)

    def inputs(self, indices: Sequence[int]) -> np.ndarray:
        """The windows of these spurts, each a key of `holders`, with shape `(spurts, tokens, size)`."""
        steps = np.arange(TOKENS) - ONSET_TOKEN
        times = self.starts[indices, None] + steps * (WINDOW_SECONDS / TOKENS)
        own, holder = (self._view(self.person[which], times) for which in (indices, [self.holders[i] for i in indices]))
        talking = np.searchsorted(self.starts, times, "right") - np.searchsorted(self.sorted_ends, times)
        rest = np.stack([talking > own[..., 0] + holder[..., 0], np.broadcast_to(steps == 0, times.shape)], axis=-1)
        return np.concatenate([own, holder, rest], axis=-1, dtype=np.float32)

    def _view(self, people: np.ndarray, times: np.ndarray) -> np.ndarray:
        """One person at each time: whether they talk, where they are in their spurt, their word and their last."""
        word = np.searchsorted(self.keys, people[:, None] * self.stride + times, "right") - 1
        spurt = self.spurt_of_word[word]
        since, left = times - self.starts[spurt], self.ends[spurt] - times
        talks = (self.person[spurt] == people[:, None]) & (since > -1e-6) & (left >= 0)
        sizes = [np.log(0.1 + np.clip(size, 0, 30)) for size in (since, left, self.counts[spurt])]
        place = np.stack([talks, self.worded[spurt], *sizes], axis=-1)
        return np.concatenate([place, self.tags[word], self.tags[self.last_word[spurt]]], axis=-1) * talks[..., None]
