"""Which person each piece of a mixed recording belongs to.

Two kinds of evidence decide: how alike the voices are, and what the segmentation model made of pieces that it heard
together. Talk that stays in one slot is likely one person's, and talk in two slots at once is not.
"""

import math
from collections.abc import Iterable, Sequence

import numpy as np
from scipy import ndimage, sparse, special
from scipy.cluster import hierarchy

from .pieces import Piece

CLEAR_SECONDS = 0.8  # alone; a shorter piece cannot found a person
MOST_FOUNDERS = 2000  # pieces that are clustered; the rest join the people that these found
MEMORY = 6.0  # seconds over which a slot says anything about a voice
SAME_SLOT, OTHER_SLOT, AT_ONCE = 1.5, -1.0, -6.0  # log odds that two pieces are one person's
NAMED = 4.0  # log odds that a transcript's name is right
USUAL_SPREAD, PRIOR_PIECES = 0.075, 10  # the cosine distance within one voice, and how many pieces that guess is worth

# Two groups are one person if they are less than ONE_VOICE times as far apart as their own pieces are. A group that is
# small, or a small share of the talk, or that shares a slot with the other, has to be further away than that.
ONE_VOICE, SURELY_ONE = 1.3, 1.0
SMALL, RARE, SHARED_SLOT = 0.2, 0.14, 0.15

SHARPNESS = 10.0  # log odds for being nearer to one voice by a whole spread
COVER = 0.4  # how much of an overlapped piece's likeness is the other voice's
PRESENCE, PRESENCE_SECONDS = 0.7, 20


class Voices:
    """
    Args:
        apart: Pairs of pieces, by index, that are known to be two people's.
    """

    def __init__(self, pieces: Sequence[Piece], apart: Iterable[tuple[int, int]] = ()) -> None:
        self.starts, self.ends, self.slots, self.alone = (
            np.array([(p.start, p.end, p.slot, p.alone) for p in pieces]).reshape(-1, 4).T
        )
        size = max((len(p.embedding) for p in pieces if p.embedding is not None), default=1)
        self.embeddings = np.zeros((len(pieces), size), np.float32)
        for row, piece in zip(self.embeddings, pieces, strict=True):
            row[:] = 0 if piece.embedding is None else piece.embedding
        self.heard = self.embeddings.any(1)
        self.clear = np.flatnonzero(self.alone >= CLEAR_SECONDS)
        self.trust = self.heard * np.sqrt(np.minimum(0.85 * self.alone + 0.15 * (self.ends - self.starts), 1.6) / 1.6)
        self.links = self._links(apart)
        # A telephone or a room makes all voices more alike, so the spread of one is measured in each recording.
        pairs = self.clear[np.array((self.links[self.clear][:, self.clear] > 0.8 * SAME_SLOT).nonzero())]
        one, other = pairs[:, :: 1 + pairs.shape[1] // MOST_FOUNDERS]
        distances = 1 - (self.embeddings[one] * self.embeddings[other]).sum(1)
        self.spread = (distances.sum() + PRIOR_PIECES * USUAL_SPREAD) / (len(one) + PRIOR_PIECES)

    def _links(self, apart: Iterable[tuple[int, int]]) -> sparse.csr_array:
        """The log odds, from the slots alone, that two nearby pieces are one person's."""
        odds: dict[tuple[int, int], float] = {}
        latest: dict[float, int] = {}
        for index in np.argsort(self.starts, kind="stable").tolist():
            for slot, before in latest.items():
                gap = self.starts[index] - self.ends[before]
                near = SAME_SLOT if slot == self.slots[index] else AT_ONCE if gap < -0.2 else OTHER_SLOT
                if gap < MEMORY:
                    odds[min(before, index), max(before, index)] = near * min(1 - gap / MEMORY, 1)
            latest[self.slots[index]] = index
        odds |= {(min(pair), max(pair)): AT_ONCE for pair in apart}
        rows, columns = np.array(list(odds), int).reshape(-1, 2).T
        upper = sparse.csr_array(
            (list(odds.values()), (rows, columns)), shape=(len(self.starts),) * 2, dtype=np.float32
        )
        return upper + upper.T

    def cluster(self, count: int | None = None) -> np.ndarray:
        """Find the people. Returns whether each piece founds each of them, shape `(pieces, people)`."""
        if len(self.clear) < 2:
            return (self.alone == self.alone.max(initial=0))[:, None].astype(np.float32)
        founders = self.clear[:: math.ceil(len(self.clear) / MOST_FOUNDERS)]
        neighbours = self.links[founders].maximum(0) * (self.alone >= CLEAR_SECONDS)
        smoothed = self.embeddings[founders] + 0.4 * (neighbours @ self.embeddings)
        # Ward's method makes many small groups first, which are less noisy to compare than single pieces.
        tree = hierarchy.linkage(smoothed / np.linalg.norm(smoothed, axis=1, keepdims=True), "ward")
        groups = hierarchy.fcluster(tree, max(round(2.5 * len(founders) ** 0.5), count or 1), "maxclust")
        merged = self._merged(founders, np.eye(groups.max(), dtype=np.float32)[groups - 1], count)
        members = np.zeros((len(self.starts), merged.shape[1]), np.float32)
        members[founders] = merged
        return members

    def _merged(self, founders: np.ndarray, members: np.ndarray, count: int | None) -> np.ndarray:
        """Join groups while two are about as alike as one person's pieces are. `count` is the most to leave."""
        embeddings, votes = self.embeddings[founders], self.links[founders][:, founders]
        votes.data = votes.data.clip(-SAME_SLOT)
        while (people := members.shape[1]) > 1:
            sizes = members.sum(0)
            means, fewer = members.T @ embeddings / sizes[:, None], np.minimum.outer(sizes, sizes)
            distances = 1 - means @ means.T
            scatter, freedom = distances.diagonal() * sizes, sizes - 1
            within = (scatter[:, None] + scatter + PRIOR_PIECES * self.spread) / (
                freedom[:, None] + freedom + PRIOR_PIECES
            )
            slots = (members.T @ (votes @ members) / (fewer + 1)).clip(-1.5, 1.5)
            doubt = SMALL / np.sqrt(fewer) + RARE * np.log(sizes.sum() / (2 * fewer))
            apart = distances / within - doubt - SHARED_SLOT * slots
            np.fill_diagonal(apart, np.inf)
            if people <= (count or people) and apart.min() > (SURELY_ONE if count else ONE_VOICE):
                break
            kept, joined = divmod(int(apart.argmin()), people)
            members[:, kept] += members[:, joined]
            members = np.delete(members, joined, axis=1)
        return members

    def assign(self, founders: np.ndarray, named: np.ndarray | None = None) -> np.ndarray:
        """The chance that each piece is each person's.

        Args:
            founders: The weight of each piece in each person's voice, shape `(pieces, people)`.
            named: Of the same shape, the share of each piece that a transcript gives to each person.
        """
        chances = founders / np.maximum(founders.sum(1, keepdims=True), 1)
        for _ in range(2):
            evidence = self._likeness(chances) + self._presence(chances) + (0 if named is None else NAMED * named)
            chances = special.softmax(evidence, axis=1)
            for _ in range(8):
                chances = (chances + special.softmax(evidence + self.links @ chances, axis=1)) / 2
        return chances

    def _likeness(self, chances: np.ndarray) -> np.ndarray:
        sums = (chances * self.trust[:, None] ** 4).T.astype(np.float32) @ self.embeddings
        voices = sums / (np.linalg.norm(sums, axis=1, keepdims=True) + 1e-9)
        likeness = self.embeddings @ voices.T
        # A piece under another voice is like that voice, and so a little like everyone who resembles it.
        cover = np.minimum((self.links <= AT_ONCE / 2) @ chances, 1) * (self.alone < CLEAR_SECONDS)[:, None]
        likeness -= COVER * cover @ (voices @ voices.T)
        return SHARPNESS * self.trust[:, None] ** 2 * likeness / self.spread

    def _presence(self, chances: np.ndarray) -> np.ndarray:
        """Whoever talks much around a moment is likelier to say a word in it."""
        seconds = self.starts.astype(int)
        talk = np.zeros((seconds.max() + 1, chances.shape[1]))
        np.add.at(talk, seconds, chances * np.sqrt(self.ends - self.starts)[:, None])
        near = ndimage.gaussian_filter1d(talk, PRESENCE_SECONDS, axis=0)[seconds]
        return PRESENCE * np.log(near + 0.3 * talk.mean(0) + 1e-3)
