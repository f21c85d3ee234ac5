"""How much each person talks."""

from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import groupby

from ..timeline import Span
from ..turns import SHORTEST_TURN, Spurt, covered, talk_of


def talk_times(
    spurts: Sequence[Spurt], listening: Iterable[tuple[str | None, Span]], exclude: Sequence[Span], names: Iterable[str]
) -> dict[str, dict[str, float | None]]:
    """Each person's entry in `DialogueEvents.people`.

    A turn is a run of one person's spurts. Acknowledgements and brief words within another's talk make none.

    Args:
        listening: Who gave each acknowledgement, and when.
        names: People to list even if they say nothing.
    """
    talk, acknowledged = talk_of(spurts), list(listening)
    turns = []
    for name in talk:
        others = Span.union(span for other in talk if other != name for span in talk[other])
        inside = covered(talk[name], others)
        aside = covered(talk[name], [*exclude, *(span for speaker, span in acknowledged if speaker == name)])
        turns += [
            (span.start, name)
            for span, within, idle in zip(talk[name], inside, aside, strict=True)
            if idle < span.duration / 2 and (span.duration >= SHORTEST_TURN or within < span.duration / 2)
        ]
    counts = Counter(name for name, _ in groupby(name for _, name in sorted(turns)))

    def seconds(people: Iterable[str]) -> float:
        spans = Span.union(span for name in people for span in talk.get(name, ()))
        return round(abs(float(sum(span.duration for span in spans) - covered(spans, exclude).sum())), 2)

    return {
        name: {
            "talk_time": seconds([name]),
            "others_talk_time": seconds(talk.keys() - {name}),
            "turns": counts[name],
            "time_in_view": None,
            "listening_in_view": None,
        }
        for name in dict.fromkeys([*names, *talk])
    }
