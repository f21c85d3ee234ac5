"""Through `detect`, on real and rendered video."""

import subprocess
import sys

import numpy as np
import pytest
from huggingface_hub import constants

from multimodal_dialogue import InputError
from multimodal_dialogue.data.head_gestures import read_head_motion
from multimodal_dialogue.data.simulation.face_video import gallery
from multimodal_dialogue.encoders.face_files import FOLDER_VARIABLE
from multimodal_dialogue.media.encoding import write_video
from multimodal_dialogue.timeline import NONVERBAL_LISTENING, VERBAL_LISTENING


def cues(result):
    return [(event["cue"], event["speaker"], event["start"]) for event in result if event["cue"]]


def test_a_silent_gallery_gives_each_nod_to_its_face_and_nothing_else(detect, performers, tmp_path):
    rng = np.random.default_rng(1)
    first, starts = performers[0].play(["small quick nod", "glance down", "speaker's bobbing"], rng)
    second, others = performers[3].play(["camera shake", "repeated nod", "shake"], rng)
    result = detect(write_video(tmp_path / "a.mp4", map(np.hstack, zip(first, second, strict=True))))
    expected = [("FACE_1", starts[0]), ("FACE_2", others[1])]
    assert cues(result) == [("nod", name, pytest.approx(start, abs=0.3)) for name, start in expected]
    assert result.analysed == [NONVERBAL_LISTENING] and result.duration == pytest.approx(12)
    assert [times["time_in_view"] for times in result.people.values()] == [12, 12]


def test_recorded_nodding_is_found_and_turning_is_not(detect, videos, puppets, tmp_path):
    motions = read_head_motion(videos / "head_motion.npz", held_back=True)
    angles = [(motion - np.median(motion, 0))[-90:, :3] for motion in motions.values()]
    tiles = ([puppet.posed(*own[index]) for puppet, own in zip(puppets, angles, strict=False)] for index in range(90))
    result = detect(write_video(tmp_path / "a.mp4", (gallery(row, 640, 480) for row in tiles), 30))
    assert cues(result) == [("nod", "FACE_1", pytest.approx(0, abs=0.5))] and len(result.people) == 3


def test_a_face_takes_the_name_of_the_voice_that_moves_its_lips(detect, performers, tmp_path):
    rng = np.random.default_rng(2)
    left, _ = performers[0].play(["speaker's bobbing", "single nod"], rng)
    right, _ = performers[4].play(["repeated nod", "speaker's bobbing"], rng)
    video = write_video(tmp_path / "a.mp4", map(np.hstack, zip(left, right, strict=True)))
    (tmp_path / "a.csv").write_text("speaker,start,end,text\nAnn,0.4,2.6,let me start\nBo,4.4,6.6,and now it is me\n")
    result = detect({"media": video, "transcript": tmp_path / "a.csv"})
    assert [(e["speaker"], e["addressee"]) for e in result if e["cue"]] == [("Bo", "Ann"), ("Ann", "Bo")]
    assert set(result.people) == {"Ann", "Bo"}


def test_a_real_smile_is_found_when_it_begins(detect, videos):
    assert any(cue == "smile" and 9 < start < 10.5 for cue, _, start in cues(detect(videos / "expressions.mp4")))


def test_no_face_is_not_the_same_as_no_nod(detect, videos):
    result = detect(videos / "no_face.mp4")
    assert NONVERBAL_LISTENING not in result.analysed and "no face" in result.not_analysed[NONVERBAL_LISTENING]


def test_without_the_face_models_the_spoken_events_still_come(detect, sample_audio, tmp_path, monkeypatch, caplog):
    monkeypatch.delenv(FOLDER_VARIABLE, raising=False)
    monkeypatch.setattr(constants, "HF_ASSETS_CACHE", str(tmp_path))
    monkeypatch.setattr("multimodal_dialogue.encoders.face_files.is_offline_mode", lambda: True)
    video = write_video(tmp_path / "a.mp4", [np.zeros((48, 64, 3), np.uint8)] * 5, 1, sample_audio[:80000])
    result = detect(video)
    assert VERBAL_LISTENING in result.analysed and FOLDER_VARIABLE in result.not_analysed[NONVERBAL_LISTENING]
    assert sum(FOLDER_VARIABLE in record.message for record in caplog.records) == 1
    with pytest.raises(InputError, match=FOLDER_VARIABLE):
        detect(video, modalities=["audio", "video"])


def test_sound_alone_loads_no_face_library(sample):
    program = f"""import sys, multimodal_dialogue, transformers
transformers.pipeline("dialogue-event-detection")({str(sample)!r})
assert not {{"cv2", "ai_edge_litert", "pooch"}} & set(sys.modules)"""
    subprocess.run([sys.executable, "-c", program], check=True)


def test_one_talking_head_is_one_person(detect, videos):
    for clip in sorted(videos.glob("grid/*.mpg")):
        result = detect(clip)
        assert list(result.people) == ["SPEAKER_1"] and result.people["SPEAKER_1"]["time_in_view"] > 2.9
        assert not cues(result)
