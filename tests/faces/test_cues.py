"""From traces to events, which needs no face model and no real video."""

from itertools import pairwise

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from multimodal_dialogue.encoders.face_traces import MOUTH, PITCH, SIZE, SMILE, YAW, Trace, X, Y, frames_in
from multimodal_dialogue.people.face_voices import tie_voices
from multimodal_dialogue.pipelines import nonverbal
from multimodal_dialogue.pipelines.cues import Cue, find_cues, joined
from multimodal_dialogue.timeline import NONVERBAL_LISTENING, VERBAL_LISTENING, DialogueEvents, Span

TIME = np.arange(300) / 10


def during(spans):
    return frames_in([Span(*span) for span in spans], len(TIME))


def face(nods=(), shakes=(), smiles=(), speaks=(), resting_smile=0.02, seen=((0, 30),), seed=0):
    rng = np.random.default_rng(seed)
    values = rng.normal(0, [0.15, 0.15, 0.1, 0.05, 0.05, 0.1, 0.005, 0.0003], (len(TIME), 8))
    swing = np.sin(2 * np.pi * TIME) ** 2
    values[:, [PITCH, Y]] += (swing * during(nods))[:, None] * (7, 14)
    values[:, [YAW, X]] += (swing * during(shakes))[:, None] * (15, 20)
    values[:, SIZE] += 120
    values[:, SMILE] += resting_smile + 0.7 * np.convolve(during(smiles), np.ones(3) / 3, "same")
    values[:, MOUTH] += during(speaks) * rng.uniform(0, 0.08, len(TIME))
    return [Trace(10 * start, values[10 * start : 10 * end].astype(np.float32)) for start, end in seen]


@pytest.fixture
def watch(detect, monkeypatch):
    def run(faces, talk=None, events=(), **options):
        monkeypatch.setattr(nonverbal, "has_video", lambda _: True)
        monkeypatch.setattr(nonverbal, "_find_faces", lambda *_: faces)
        talk = {name: [Span(*span) for span in spans] for name, spans in (talk or {}).items()}
        people = {name: {"talk_time": sum(span.duration for span in spans)} for name, spans in talk.items()}
        spoken = DialogueEvents(events, [VERBAL_LISTENING], 30.0, people)
        return nonverbal.add_nonverbal(spoken, "call.mp4", talk, detect.model, **options)

    return run


def brief(result):
    return [(e["cue"], e["speaker"], e["addressee"], round(e["start"]), round(e["end"])) for e in result if e["cue"]]


def test_nods_and_smiles_count_and_their_lookalikes_do_not(watch):
    listener = face(nods=[(3, 5), (20, 21)], shakes=[(9, 12)], smiles=[(20, 24)])
    result = watch([listener, face(resting_smile=0.75, seed=1)])
    assert sorted(brief(result)) == [
        ("nod", "FACE_1", None, 3, 5),
        ("nod", "FACE_1", None, 20, 21),
        ("smile", "FACE_1", None, 20, 24),
    ]
    assert result.analysed == [VERBAL_LISTENING, NONVERBAL_LISTENING] and len(result[0]) == 9
    assert result.people["FACE_2"]["time_in_view"] == 30 and result.people["FACE_2"]["talk_time"] is None


def test_one_who_nods_throughout_makes_one_event(watch):
    assert brief(watch([face(nods=[(0, 30)])])) == [("nod", "FACE_1", None, 0, 30)]


def test_faces_take_their_voices_names_and_speakers_do_not_listen(watch):
    talk = {"Ann": [(0, 10), (21, 21.5)], "Bo": [(11, 29)], "Cy": [(29, 30)]}
    bo = face(nods=[(4, 6), (14, 16)], smiles=[(24, 27)], speaks=talk["Bo"])
    ann = face(nods=[(2, 4), (21, 22)], speaks=talk["Ann"], seen=[(0, 25)], seed=1)
    result = watch([bo, ann, face(nods=[(17, 18)], seed=2)], talk)
    assert brief(result) == [("nod", "Bo", "Ann", 4, 6), ("nod", "FACE_1", "Bo", 17, 18), ("nod", "Ann", "Bo", 21, 22)]
    in_view = {name: (times["time_in_view"], times["listening_in_view"]) for name, times in result.people.items()}
    assert in_view == {"Ann": (25, 15), "Bo": (30, 12), "Cy": (None, None), "FACE_1": (30, 30)}


def test_without_sound_the_lips_say_who_holds_the_floor(watch):
    result = watch([face(nods=[(5, 7)], smiles=[(10, 13)], speaks=[(0, 20)]), face(nods=[(8, 10)], seed=1)])
    assert brief(result) == [("nod", "FACE_2", "FACE_1", 8, 10)]
    assert result.people["FACE_1"]["listening_in_view"] == pytest.approx(10, abs=1)


def test_excluded_time_has_no_events_and_is_not_in_view(watch):
    result = watch([face(nods=[(3, 5), (20, 21)])], exclude=[Span(0, 10), Span(28, float("inf"))])
    assert brief(result) == [("nod", "FACE_1", None, 20, 21)] and result.people["FACE_1"]["time_in_view"] == 18


def test_a_long_cue_keeps_its_parts_outside_excluded_time(watch):
    result = watch([face(nods=[(0, 30)])], exclude=[Span(0, 2), Span(10, 20), Span(25, float("inf"))])
    assert brief(result) == [("nod", "FACE_1", None, 2, 10), ("nod", "FACE_1", None, 20, 25)]


def test_a_face_seen_only_in_excluded_time_is_nobody(watch):
    advert, listener = face(seen=[(0, 10)]), face(nods=[(20, 21)], seen=[(10, 30)], seed=1)
    result = watch([advert, listener], exclude=[Span(0, 10)])
    assert brief(result) == [("nod", "FACE_1", None, 20, 21)] and list(result.people) == ["FACE_1"]
    unseen = watch([advert], exclude=[Span(0, 10)])
    assert NONVERBAL_LISTENING not in unseen.analysed and "left out" in unseen.not_analysed[NONVERBAL_LISTENING]


def test_the_threshold_is_the_least_score(watch):
    faces = [face(nods=[(3, 5)])]
    assert len(watch(faces, threshold=0.5)) == 1 and not watch(faces, threshold=1)


def test_a_tie_needs_clear_evidence():
    voices = {"Ann": during([(0, 15)]), "Bo": during([(15, 30)])}
    assert not tie_voices([face(), face(speaks=[(0, 30)])], voices)
    assert not tie_voices([face(speaks=[(0, 15)]), face(speaks=[(0, 15)], seed=1)], voices)


def test_a_view_of_the_speaker_alone_ties_each_camera_to_its_voice():
    voices = {"Ann": during([(0, 10), (20, 30)]), "Bo": during([(10, 20)])}
    faces = [face(speaks=[(0, 30)], seen=[span]) for span in ((0, 10), (10, 20), (20, 30))]
    assert tie_voices(faces, voices) == {0: "Ann", 1: "Bo", 2: "Ann"}
    assert tie_voices(faces[:1], {"Ann": during([(0, 30)])}) == {0: "Ann"}


@given(st.lists(st.floats(-10, 10, width=32), min_size=1, max_size=80), st.integers(0, 10**6))
def test_cues_lie_inside_their_trace_and_a_second_apart(logits, first):
    cues = find_cues(np.float32(logits), first)
    events = joined(cues)
    assert all(first / 10 <= cue.start < cue.end <= (first + len(logits)) / 10 for cue in cues)
    assert all(any(event.start <= cue.start and cue.end <= event.end for event in events) for cue in cues)
    assert all(later.start - earlier.end > 0.99 for earlier, later in pairwise(events))


def test_nods_under_a_second_apart_are_one():
    assert joined([Cue(1, 2, 3), Cue(2.9, 3.1, 5), Cue(4.1, 5, 1)]) == [Cue(1, 3.1, 5), Cue(4.1, 5, 1)]
