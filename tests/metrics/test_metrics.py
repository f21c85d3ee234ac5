import pytest
from hypothesis import given
from hypothesis import strategies as st

from multimodal_dialogue import DialogueEvents
from multimodal_dialogue.metrics import DialogueEventMetric, WindowAccuracy
from multimodal_dialogue.metrics.matching import pair_onsets

RIVAL, HELPER, LISTENS = "competitive_interruption", "cooperative_interruption", "verbal_listening"


def events(*rows):
    return [dict(zip(("label", "start", "speaker"), row, strict=False), end=row[1] + 1) for row in rows]


def score(found, reference, **options):
    return DialogueEventMetric().compute(predictions=[found], references=[reference], durations=[1800], **options)


def test_pairs_are_nearest_first_and_one_to_one():
    assert pair_onsets([1.0, 1.3, 5.0], [1.4, 5.6]) == {1: 0}
    assert pair_onsets([1.1], [0.6]) == {0: 0}


@given(st.lists(st.floats(0, 9)), st.lists(st.floats(0, 9)))
def test_no_pair_is_too_far_and_none_is_left(found, reference):
    pairs = pair_onsets(found, reference)
    assert len(set(pairs.values())) == len(pairs)
    assert all(abs(found[ours] - reference[theirs]) <= 0.500001 for ours, theirs in pairs.items())
    free = [time for index, time in enumerate(reference) if index not in pairs.values()]
    assert all(abs(time - other) > 0.5 for index, time in enumerate(found) if index not in pairs for other in free)


def test_counts_by_family_with_unscored_spans():
    reference = events((RIVAL, 1), ("interruption", 5), ("unscored", 9), (LISTENS, 20), (RIVAL, 30), (RIVAL, 40))
    result = score(events((HELPER, 1.4), (RIVAL, 5), (RIVAL, 9.2), (RIVAL, 20)), reference)
    figures = result["interruption"]
    assert (figures["hits"], figures["false_alarms"], figures["misses"]) == (2, 1, 2)
    assert [figures[name] for name in ("precision", "recall", "f1", "false_alarms_per_hour")] == [2 / 3, 0.5, 4 / 7, 2]
    assert (result[LISTENS]["f1"], result[LISTENS]["precision"]) == (0, None)


def test_type_is_balanced_over_known_types():
    reference = events((RIVAL, 1), (RIVAL, 3), (RIVAL, 5), (HELPER, 7), ("interruption", 9))
    result = score(events(*((RIVAL, time) for time in (1, 3, 5, 7, 9))), reference)["type"]
    assert (result["balanced_accuracy"], result["events"]) == (0.5, 4)


@pytest.mark.parametrize(
    ("names", "accuracy"), [("AABB", 1), ("BBAA", 0), ("2211", 1), ("1111", 0.5), (["1", None, None, None], 0.25)]
)
def test_speakers(names, accuracy):
    found, reference = (events(*((LISTENS, 3 * i, name) for i, name in enumerate(side))) for side in (names, "AABB"))
    assert score(found, reference)["speaker"]["accuracy"] == accuracy


def test_intervals_resample_recordings_and_durations_come_with_results():
    reference = [events((LISTENS, 1))] * 10
    found = [DialogueEvents(events((LISTENS, 1 if index < 5 else 9)), duration=360) for index in range(10)]
    figures = DialogueEventMetric().compute(predictions=found, references=reference)[LISTENS]
    assert (figures["f1"], figures["f1_interval"]) == (0.5, pytest.approx([0.2, 0.8]))
    assert figures["false_alarms_per_hour"] == pytest.approx(5)


def test_recordings_can_be_added_one_by_one_and_be_empty():
    metric = DialogueEventMetric()
    metric.add(prediction=[], reference=[])
    metric.add(prediction=events((LISTENS, 1)), reference=events((LISTENS, 1)))
    assert metric.compute()[LISTENS]["f1"] == 1


def test_references_with_blanks_are_compared_by_onset():
    found = [{"label": LISTENS, "start": 3, "end": 9}]
    blank = [{"label": LISTENS, "start": 3, "end": float("nan"), "speaker": float("nan")}]
    assert (
        WindowAccuracy().compute(predictions=[found], references=[blank], durations=[30])[LISTENS]["window_accuracy"]
        == 1
    )
    with pytest.raises(ValueError, match="for each recording"):
        DialogueEventMetric().compute(predictions=found, references=blank)


def test_window_accuracy_is_balanced():
    reference = events((LISTENS, 10), (LISTENS, 50))
    result = WindowAccuracy().compute(predictions=[reference[:1], []], references=[reference, []], durations=[100, 5])
    assert result[LISTENS]["window_accuracy"] == 0.75
