import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from multimodal_dialogue.people.script import with_words
from multimodal_dialogue.people.talk_times import talk_times
from multimodal_dialogue.pipelines.nearby_words import _cut, _packed
from multimodal_dialogue.summary import summarize
from multimodal_dialogue.timeline import DialogueEvents, Span, Word
from multimodal_dialogue.turns import Spurt, covered, spread, spurts_of

spans = st.builds(lambda start, length: Span(start, start + length), st.integers(0, 80), st.integers(0, 40))


def seconds(of):
    return {second for span in of for second in range(span.start, span.end)}


def spurts(*rows):
    return spurts_of([Word(*row, "") for row in rows], Spurt)


@given(st.lists(spans), st.lists(spans))
def test_covered_counts_shared_seconds(some, others):
    assert covered(some, others).tolist() == [len(seconds([span]) & seconds(others)) for span in some]
    assert seconds(Span.union(some)) == seconds(some)


@given(spans, st.lists(st.text(max_size=9), min_size=1))
def test_spread_words_fill_their_utterance(span, texts):
    times = np.array([*spread(span, texts)])
    assert (len(times), times[0, 0], times[-1, 1]) == (len(texts), span.start, span.end)
    assert (np.diff(times.ravel()) >= -1e-9).all()


@given(st.lists(spans), st.integers(1, 200))
def test_whisper_hears_exactly_the_stretches_asked_for(some, pieces):
    sound, wanted = np.arange(100 * 16000, dtype=np.float32), Span.union(some, 1)
    clips = list(_packed(_cut(np.array_split(sound, pieces), wanted)))
    assert all(sum(len(part) + 16000 for _, part in clip) <= 31 * 16000 for clip in clips)
    assert all(part[0] == start * 16000 for clip in clips for start, part in clip)
    assert sum(len(part) for clip in clips for _, part in clip) == 16000 * len(seconds(wanted) & {*range(100)})


def test_words_go_to_their_own_speaker_or_to_whoever_talks_on():
    heard = spurts((0, 6, "A"), (2, 2.5, "B"), (5, 9, "B"))
    words = [Word(2, 2.4, "", "on"), Word(2.6, 3, "B", "yes"), Word(5.4, 5.6, "", "but"), Word(20, 21, "A", "far")]
    assert [[word.text for word in spurt.words] for spurt in with_words(heard, words)] == [["on"], ["yes"], ["but"]]


def test_talk_times_and_turns():
    heard = spurts((0, 10, "A"), (3, 3.4, "B"), (10.2, 10.6, "B"), (11, 20, "A"), (18, 30, "B"), (31, 33, "A"))
    people = talk_times(heard, [("B", Span(10.2, 10.6))], [Span(25, 40)], ["C"])
    assert [(p["talk_time"], p["others_talk_time"], p["turns"]) for p in people.values()] == [
        (0, 24.4, 0),
        (19, 7.8, 1),
        (7.8, 19, 1),
    ]


def test_the_summary_counts_rates_and_leaves_the_unknown_empty():
    def event(label, speaker, addressee):
        return {"label": label, "start": 0, "speaker": speaker, "addressee": addressee}

    events = [event("competitive_interruption", "B", "A"), event("interruption", "B", "A"), event("unscored", "B", "A")]
    people = {"A": {"talk_time": 120, "others_talk_time": 30}, "B": {"talk_time": 30, "others_talk_time": 120}}
    analysed = ["competitive_interruption", "cooperative_interruption"]
    a, b, unknown = summarize(DialogueEvents([*events, event(analysed[1], None, "A")], analysed, 150, people))
    assert list(a)[4] == "interruption_made"
    assert (b["interruption_made"], b["interruption_made_per_minute"], b["cooperative_interruption_made"]) == (2, 1, 0)
    assert (a["interruption_received"], a["interruption_received_per_minute"]) == (3, pytest.approx(1.5))
    assert (a["verbal_listening_made"], a["nonverbal_listening_made"]) == (None, None)
    assert (unknown["person"], unknown["interruption_made"], unknown["interruption_made_per_minute"]) == (None, 1, None)


def test_someone_never_in_view_has_no_count_of_nods():
    people = {"A": {"talk_time": 9, "time_in_view": 90, "listening_in_view": 30}, "B": {"talk_time": 30}}
    nod = {"label": "nonverbal_listening", "start": 1, "speaker": "A", "addressee": "B"}
    a, b = summarize(DialogueEvents([nod], ["nonverbal_listening"], 90, people))
    assert (a["nonverbal_listening_made_per_minute"], b["nonverbal_listening_made"]) == (2, None)
