import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from multimodal_dialogue.timeline import Span
from multimodal_dialogue.windows import decode_windows, label_windows, window_ends


def test_the_papers_worked_example():
    # The paper prints whole seconds: its [1, 5] to [6, 10] are the windows that end at 6 to 11.
    ends = window_ends(15)
    positive = label_windows([Span(5, 7)], ends)
    assert ends[positive].tolist() == [6, 7, 8, 9, 10, 11]
    assert decode_windows(positive, 15) == [Span(5, 7)]


def test_a_window_for_each_second():
    assert [len(window_ends(duration)) for duration in (0, 0.5, 3, 3.01)] == [0, 1, 3, 4]


def test_short_runs_last_a_second_and_open_runs_last_to_the_end():
    assert decode_windows(np.array([0, 0, 1, 0, 0, 0, 1, 1], bool), 7.5) == [Span(2, 3), Span(6, 7.5)]


def test_close_events_merge():
    assert decode_windows(label_windows([Span(2, 3), Span(6, 7)], window_ends(20)), 20) == [Span(2, 7)]


def test_an_instant_is_in_five_windows():
    assert window_ends(20)[label_windows([Span(7, 7)], window_ends(20))].tolist() == [8, 9, 10, 11, 12]


@given(st.lists(st.tuples(st.floats(0, 40), st.floats(0.01, 9))))
def test_labels_are_overlaps(pairs):
    spans, ends = [Span(start, start + length) for start, length in pairs], window_ends(50)
    expected = [any(span.overlaps(Span(end - 5, end)) for span in spans) for end in ends]
    assert label_windows(spans, ends).tolist() == expected


@given(st.lists(st.tuples(st.integers(5, 20), st.integers(1, 9)), max_size=8))
def test_events_five_seconds_apart_survive_the_round_trip(steps):
    spans, time = [], -5
    for gap, length in steps:
        spans.append(Span(time + gap, time := time + gap + length))
    assert decode_windows(label_windows(spans, window_ends(time + 10)), time + 10) == spans
