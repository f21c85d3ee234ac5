"""Who did each event, from a mix, tracks, channels and transcripts."""

import csv
import logging

import numpy as np
import pytest

from multimodal_dialogue import InputError
from multimodal_dialogue.data.simulation.acoustics import echo_of, filtered, room_response
from multimodal_dialogue.data.simulation.music import compose
from multimodal_dialogue.data.simulation.signals import add_at, faded
from multimodal_dialogue.formats.event_table import read_table
from multimodal_dialogue.media.encoding import write_audio
from multimodal_dialogue.media.zoom import zoom_tracks
from multimodal_dialogue.models.mixer.sound_windows import sound_head
from multimodal_dialogue.timeline import family_of

INTERRUPTIONS = {"competitive_interruption", "cooperative_interruption"}


def raw(samples, **more):
    return {"raw": samples, "sampling_rate": 16000, **more}


def story(events, names=None):
    named = (names or {}).get
    return [
        (
            family_of(e["label"]),
            pytest.approx(e["start"], abs=0.3),
            *(named(e[r], e[r]) for r in ("speaker", "addressee")),
        )
        for e in events
    ]


def told(events):
    return [(family_of(e["label"]), e["start"], e["speaker"], e["addressee"]) for e in events]


@pytest.fixture(scope="module")
def reference(sample):
    return read_table(sample.with_suffix(".events.csv"))


@pytest.fixture(scope="module")
def rows(sample):
    with sample.with_suffix(".transcript.csv").open() as file:
        return [row | {"start": float(row["start"]), "end": float(row["end"])} for row in csv.DictReader(file)]


@pytest.fixture(scope="module")
def end_to_end(rows):
    """As Zoom writes it: no acknowledgements, and each turn begins when the last has ended."""
    turns = [row for row in rows if " " in row["text"]]
    return [
        row | {"start": max(row["start"], last["end"])} for last, row in zip([{"end": 0}, *turns], turns, strict=False)
    ]


@pytest.fixture(scope="module")
def tracks(sample_audio):
    """Ann talks, Bo says a word at 3 s, and Bo cuts in at 7 s."""

    def clip(start, end):
        return faded(sample_audio[int(start * 16000) : int(end * 16000)], 160, 160)

    ann, bo = np.zeros((2, 14 * 16000), np.float32)
    for track, sound, start in [
        (ann, clip(4.3, 7.7), 0.5),
        (ann, clip(8.7, 12.3), 4.1),
        (ann, clip(0.5, 1.5), 7.7),
        (bo, clip(3.5, 3.85), 3.0),
        (bo, clip(31.3, 36), 7.0),
    ]:
        add_at(track, sound, start)
    return ann, bo


TRACK_STORY = [("verbal_listening", 3.0, "Bo", "Ann"), ("interruption", 7.0, "Bo", "Ann")]
CHANNELS = {"CHANNEL_1": "Ann", "CHANNEL_2": "Bo"}


def test_a_mix_names_speaker_and_addressee(sample_events, reference):
    assert story(sample_events, {"SPEAKER_1": "A", "SPEAKER_2": "B"}) == told(reference)
    assert sample_events.people["SPEAKER_1"]["talk_time"] == pytest.approx(26, abs=2)
    assert sample_events.type_rests_on == "timing"


def test_one_brief_sound_founds_no_speaker(detect, sample_audio):
    opening = sample_audio[: int(7.5 * 16000)]
    assert [(e["speaker"], e["addressee"]) for e in detect(raw(opening))] == [(None, "SPEAKER_1")]
    assert list(detect(raw(opening)).people) == ["SPEAKER_1"]
    assert [e["speaker"] for e in detect(raw(opening, num_speakers=2))] == ["SPEAKER_2"]


def test_people_keep_their_names_after_a_long_silence(detect, sample_audio):
    found = detect(raw(np.concatenate([sample_audio, np.zeros(16000 * 90, np.float32), sample_audio[16000 * 14 :]])))
    assert list(found.people) == ["SPEAKER_1", "SPEAKER_2"]
    assert (found[-1]["start"] > 130, found[-1]["speaker"]) == (True, "SPEAKER_2")


@pytest.mark.parametrize("leak", ["none", "room", "line echo", "unequal gain", "hold music", "unequal length"])
def test_tracks_and_channels_hear_only_their_own_person(detect, tracks, leak):
    rng, (ann, bo) = np.random.default_rng(1), tracks
    if leak in ("room", "unequal gain"):
        room = room_response(0.4, rng)
        ann, bo = ann + 0.12 * filtered(bo, room), (bo + 0.12 * filtered(ann, room)) * (1 if leak == "room" else 12)
    elif leak == "line echo":
        bo = bo + echo_of(ann, 0.35, -15)
    elif leak == "hold music":
        ann, bo = np.r_[ann, np.zeros(160_000, np.float32)], np.r_[bo, compose(10, rng) * bo.std()]
    shorter = ann[: 16000 * 9] if leak == "unequal length" else ann
    found = detect({"tracks": {"Ann": raw(shorter), "Bo": raw(bo)}})
    assert story(found) == TRACK_STORY
    assert (found.duration, found.people["Bo"]["talk_time"]) == (len(bo) / 16000, pytest.approx(5, abs=0.6))
    assert story(detect(raw(np.stack([ann, bo]))), CHANNELS) == TRACK_STORY


@pytest.mark.parametrize("kind", ["dual mono", "panned", "dead", "opposite phase", "music beside"])
def test_other_stereo_is_one_mix(detect, tracks, kind):
    rng, (ann, bo), mix = np.random.default_rng(1), tracks, sum(tracks)
    channels = {
        "dual mono": (mix, mix),
        "panned": (ann + 0.4 * bo, 0.4 * ann + bo),
        "dead": (mix, rng.normal(0, 1e-4, len(mix))),
        "opposite phase": (mix, -mix),
        "music beside": (mix, 0.1 * mix.std() * compose(14, rng)),
    }
    assert "SPEAKER_1" in detect(raw(np.stack(channels[kind]))).people


def test_channels_are_told_apart_after_an_opening_that_both_share(detect, tracks):
    """The pass over the mix is given up partway, so an added label must be listened for anew."""
    model = detect.model.with_sounds({"cough": sound_head(768, False)})
    model.sounds[0].presence.bias.data.fill_(99)  # it hears one throughout
    detect = type(detect)(model=model, processor=detect.processor, device="cpu")
    hum = 0.01 * np.sin(np.arange(70 * 16000, dtype=np.float32) / 9) * (np.arange(70 * 16000) % 16000 < 4000)
    found = detect(raw(np.stack([np.r_[hum, np.tile(track, 3)] for track in tracks])))
    assert set(found.people) == set(CHANNELS)
    assert [(e["start"], e["end"]) for e in found if e["label"] == "cough"] == [(0, found.duration)]


def test_one_option_overrides_what_channels_seem_to_be(detect, tracks):
    assert "SPEAKER_1" in detect(raw(np.stack(tracks), channels="mixed")).people
    assert list(detect(raw(np.stack([tracks[0], 0 * tracks[0]]), channels="separate")).people) == ["CHANNEL_1"]
    with pytest.raises(InputError, match="one channel"):
        detect(raw(tracks[0], channels="separate"))


def test_a_zoom_folder(detect, tracks, tmp_path):
    (folder := tmp_path / "Audio Record").mkdir()
    for name, track in zip(("audioAnn11234567890", "audioBo21234567890"), tracks, strict=True):
        write_audio(folder / f"{name}.m4a", track, "mp4", "aac")
    assert story(detect(tmp_path)) == TRACK_STORY


def test_a_transcript_alone_gives_people_and_events(detect, sample, reference):
    found = detect(sample.with_suffix(".transcript.csv"))
    assert told(found) == told(reference)
    assert (found.type_rests_on, found.people["A"]["turns"]) == ("words", 2)


@pytest.mark.parametrize(
    ("words", "label"),
    [("No but that is not what we agreed", "competitive"), ("Yeah that's a really good idea", "cooperative")],
)
def test_words_decide_the_type(detect, words, label):
    held = {
        "speaker": "A",
        "start": 0,
        "end": 6,
        "text": "so I think that we should make the case out of rubber and paint it",
    }
    found = detect({"transcript": [held, {"speaker": "B", "start": 4.5, "end": 6.4, "text": words}]})
    assert [event["label"] for event in found] == [f"{label}_interruption"]


def test_another_language_is_detected_by_timing(detect, rows):
    found = detect({"transcript": [row | {"text": " ".join(f"ü{w}" for w in row["text"].split())} for row in rows]})
    assert found.type_rests_on == "timing"
    assert [e["start"] for e in found if e["label"] in INTERRUPTIONS] == [12.42, 19.24]


def test_an_answer_in_the_last_moment_of_a_question_is_no_interruption(detect):
    def answered(start):
        said = [
            ("doctor", 0, 4, "And how long have you had the pain in your back?"),
            ("patient", start, 7, "It started about three days ago."),
        ]
        said += [("doctor", 5.5, 5.9, "Okay.")]
        found = detect(
            {"transcript": [dict(zip(("speaker", "start", "end", "text"), row, strict=True)) for row in said]}
        )
        return any(event["label"] in INTERRUPTIONS for event in found)

    assert [answered(start) for start in (2.0, 3.5, 3.8, 4.1)] == [True, False, False, False]


def test_speech_laid_end_to_end_is_not_reported_as_no_interruptions(detect, end_to_end):
    found = detect({"transcript": end_to_end})
    assert (found, found.analysed, list(found.people)) == ([], [], ["A", "B"])
    assert "end to end" in found.not_analysed["competitive_interruption"]


def test_with_sound_such_a_transcript_adds_names_and_words(detect, sample, end_to_end, sample_events, reference):
    found = detect({"media": sample, "transcript": end_to_end})
    assert story(found) == told(reference)
    assert [e["start"] for e in found] == [e["start"] for e in sample_events]
    assert (found.type_rests_on, found[2]["label"]) == ("words", "competitive_interruption")


def test_a_full_transcript_gives_the_times(detect, sample, rows, reference, sample_events):
    for transcript in (rows, [row | {"text": ""} for row in rows]):
        found = detect({"media": sample, "transcript": transcript})
        assert (told(found), found.duration) == (told(reference), sample_events.duration)
    assert detect({"media": sample, "transcript": rows}, modalities=["audio"]) == sample_events


def test_a_transcript_of_the_opening_names_the_rest(detect, sample, rows, reference):
    assert story(detect({"media": sample, "transcript": rows[:7]})) == told(reference)


def test_a_transcript_names_channels_but_not_named_tracks(detect, tracks):
    said = [
        {"speaker": "X", "start": 0.5, "end": 8.6, "text": "so"},
        {"speaker": "Y", "start": 8.6, "end": 11.7, "text": "no"},
    ]
    assert list(detect(raw(np.stack(tracks), transcript=said)).people) == ["X", "Y"]
    assert story(detect({"tracks": {"Ann": raw(tracks[0]), "Bo": raw(tracks[1])}, "transcript": said})) == TRACK_STORY


def test_a_transcript_of_something_else_is_refused(detect, sample_audio, rows):
    with pytest.raises(InputError, match="runs to 36 s, but The recording ends at 20 s"):
        detect(raw(sample_audio[:320_000], transcript=rows))
    with pytest.raises(InputError, match="another recording"):
        detect(raw(np.pad(sample_audio, (16000 * 40, 0)), transcript=rows))


def test_whisper_sharpens_the_type_and_moves_no_event(detect, sample, sample_events, caplog):
    with caplog.at_level(logging.WARNING):
        found = detect(sample, transcribe=True)
    assert (told(found), found.type_rests_on) == (told(sample_events), "words")
    assert found[2]["label"] == "competitive_interruption"  # "No, hold on"


@pytest.mark.parametrize(
    ("given", "cause"),
    [
        ({"tracks": {"Ann": "a.wav"}}, "from 2 to 64"),
        ({"tracks": {str(n): f"{n}.wav" for n in range(65)}}, "from 2 to 64"),
        ({"tracks": {"Ann": "a.wav", "Bo": "a.wav"}}, "two people"),
        ({"tracks": {"Ann": "a.wav", "Bo": "b.wav"}}, "a.wav does not exist"),
        ({"tracks": "a.wav"}, "list of paths"),
        (raw([0.0], num_speakers=0), "whole number"),
        (raw([0.0], channels=2), "separate"),
        ({"transcript": [{"speaker": "A", "start": 0, "end": 1e6, "text": "so"}]}, "24 hours"),
    ],
)
def test_bad_input_names_the_cause(detect, given, cause):
    with pytest.raises(InputError, match=cause):
        detect(given)


def test_someone_whom_the_transcript_lacks_keeps_their_own_talk(detect, sample, end_to_end, reference):
    found = detect({"media": sample, "transcript": [row for row in end_to_end if row["speaker"] == "A"]})
    assert story(found, {"SPEAKER_1": "B"}) == told(reference)


def test_loose_times_invent_no_overlap_on_tracks(detect, tracks):
    ann, bo = tracks[0], np.r_[np.zeros(16000 * 9, np.float32), tracks[1][16000 * 7 : 16000 * 12]]
    said = [
        {"speaker": "Ann", "start": 0.5, "end": 9.6, "text": "most people liked the shape but they could not find the"},
        {"speaker": "Bo", "start": 8.7, "end": 13.7, "text": "that works for me so I will book the room"},
    ]
    assert len(detect({"transcript": said})) == 1
    assert detect({"tracks": {"Ann": raw(ann), "Bo": raw(bo)}, "transcript": said}) == []


def test_the_names_of_tracks_outrank_a_transcripts(detect, tracks):
    said = [
        {"speaker": "Bo", "start": 0.5, "end": 8.7, "text": "most people liked the shape but they could not find the"},
        {"speaker": "Ann", "start": 3.0, "end": 3.3, "text": "yeah"},
        {"speaker": "Ann", "start": 7.0, "end": 11.7, "text": "that works for me so I will book the room"},
    ]
    assert story(detect({"tracks": {"Ann": raw(tracks[0]), "Bo": raw(tracks[1])}, "transcript": said})) == TRACK_STORY


def test_an_open_ended_exclusion(detect, rows):
    assert detect({"transcript": rows, "exclude": [(3.5, float("inf"))]}).people["A"]["talk_time"] == 3


@pytest.mark.parametrize(
    "names", [["P01", "P02", "P10"], ["1007", "Ann"], [f"Room{number}" for number in range(32, 44)]]
)
def test_zoom_names_keep_their_own_digits(names, tmp_path):
    (tmp_path / "Audio Record").mkdir()
    for place, name in enumerate(names, 1):
        (tmp_path / f"Audio Record/audio{name}{place}1234567890.m4a").touch()
    assert list(zoom_tracks(tmp_path)) == names
