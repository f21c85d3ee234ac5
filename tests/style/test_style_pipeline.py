import json
import re
import shutil
from xml.etree import ElementTree

import datasets
import numpy as np
import pandas
import pytest
from transformers import AutoModel, AutoProcessor, pipeline

from multimodal_dialogue import InputError, checkpoint
from multimodal_dialogue.data.simulation.music import compose
from multimodal_dialogue.media.audio import SAMPLE_RATE
from multimodal_dialogue.report.style_figure import draw_explanation

THREAT = [
    {"speaker": "Ann", "text": "You have until Friday to bring me the money, and I won't ask you twice."},
    {"speaker": "Bo", "text": "Please, I need more time."},
    {"speaker": "Ann", "text": "If you go to the police I'll burn the café down with you in it. Do you understand me?"},
]
LESSON = [
    {"speaker": "A", "text": "Hold the knife like this. Curl your fingers under, then rock it forward. Now you try."},
    {"speaker": "B", "text": "Like that?"},
    {"speaker": "A", "text": "Lower your wrist. Good. Again, slowly, and let the blade do the work."},
]
TERSE = [
    "Scalpel. Clamp. Suction, please. Pressure dropping, sixty systolic. Push epinephrine. Charge paddles, clear! "
    "Okay, sinus rhythm. Retractor. Sponge. Nice work, team. Don't relax.",
    "Yeah. Okay. Right, knees bent. Good. Chin down, elbows tight. Jab, cross, hook! Faster. Breathe. Don't lean. "
    "That's better. Watch my shoulder. Switch feet. Lovely.",
]
FOREIGN = [
    "Bonjour, je voudrais savoir si vous pouvez venir demain matin pour la réunion, parce que nous avons un problème "
    "important avec le budget et la direction attend une réponse.",
    "Hola, quería preguntarte si puedes venir mañana por la mañana, porque tenemos un problema muy grande con el "
    "dinero y el director quiere una respuesta.",
    "Guten Morgen, ich wollte fragen, ob du morgen zum Meeting kommen kannst, weil wir ein Problem mit dem Budget "
    "haben und der Chef eine Antwort erwartet.",
    "Здравствуйте, я хотел спросить, сможете ли вы прийти завтра утром, потому что возникла большая проблема.",
]


def chances(scores):
    return {entry["label"]: entry["score"] for entry in scores}


def timed(turns, start=0.0):
    return [turn | {"start": start + 4 * i, "end": start + 4 * i + 3} for i, turn in enumerate(turns)]


def test_turns_get_all_five_labels_best_first(classify):
    threat, lesson = classify([{"turns": THREAT, "id": 7}, LESSON])
    assert (threat[0]["label"], lesson[0]["label"]) == ("threatens", "teaches")
    assert set(chances(threat)) == {"explains", "confronts", "discusses", "teaches", "threatens"}
    assert sum(chances(threat).values()) == pytest.approx(1)
    assert classify(THREAT, top_k=2) == threat[:2] == sorted(threat, key=lambda entry: -entry["score"])[:2]
    assert list(classify(datasets.Dataset.from_list([{"turns": THREAT, "label": 1}]))) == [threat]
    assert classify([]) == []


def test_the_same_words_score_the_same_in_any_form(classify, make_video, tmp_path):
    files = {
        "script.txt": "\r\n\r\n".join(f"{turn['speaker']}: {turn['text']}" for turn in THREAT).encode("cp1252"),
        "table.csv": ("Speaker;Text\n" + "\n".join(f"{t['speaker']};{t['text']}" for t in THREAT)).encode("utf-8-sig"),
        "turns.json": json.dumps({"turns": THREAT}).encode(),
        "timed.json": json.dumps(timed(THREAT)).encode(),
        "cues.srt": "".join(
            f"{i + 1}\n00:00:0{3 * i},000 --> 00:00:0{3 * i + 2},000\n{turn['text']}\n\n"
            for i, turn in enumerate(THREAT)
        ).encode(),
    }
    for name, content in files.items():
        (tmp_path / name).write_bytes(content)
    silent = {"media": make_video(tmp_path / "silent.mp4", [2, 7, 3]), "transcript": tmp_path / "cues.srt"}
    explained = classify(silent, explain=True)
    assert [shot["start"] for shot in explained["shots"]] == [0, 2, 9]
    for scores in [*classify([tmp_path / name for name in files]), classify(silent), explained["scores"]]:
        assert chances(scores) == pytest.approx(chances(classify(THREAT)), abs=1e-4)


def test_a_long_conversation_gets_a_timeline(classify):
    result = classify(timed(THREAT, 0) + timed(LESSON, 349), explain=True)
    assert [passage["label"] for passage in result["passages"]] == ["threatens", None, "teaches"]
    assert result["passages"][-1]["end"] == result["duration"] == 360
    assert {entry["label"] for entry in result["scores"][:2]} == {"threatens", "teaches"}
    without = classify({"turns": timed(THREAT, 0) + timed(LESSON, 349), "exclude": [(0, 300)]})
    assert [passage["label"] for passage in without.passages] == ["teaches"]


def test_the_explanation_points_at_the_telling_words_and_draws_as_text(classify):
    turns = [{"text": "Nice weather & <3 for a \x01picnic, isn't it?"}, *THREAT]
    result = classify(turns, explain=True)
    assert re.search("money|burn", max(result["shots"], key=lambda shot: shot["weight"])["text"])
    assert {shot["start"] for shot in result["shots"]} == {None}
    assert json.loads(json.dumps(result)) == result
    assert "weather & <3" in "".join(ElementTree.fromstring(draw_explanation(result)).itertext())


def test_a_video_with_one_shot_is_transcribed_and_split_at_pauses(classify, make_video, sample_audio, tmp_path):
    video = make_video(tmp_path / "talk.mp4", [10], sample_audio[: 10 * SAMPLE_RATE])
    result = classify(video.read_bytes(), explain=True)
    assert len(result["shots"]) > 1
    assert "feedback" in result["shots"][0]["text"] + result["shots"][1]["text"]
    assert draw_explanation(result, video).count("<image") == len(result["shots"])


def test_nothing_to_go_on_gives_a_message_and_little_gives_low_scores(classify, make_video, tmp_path):
    catalan = ["Hola, bon dia. Volia demanar-te si podries venir demà al matí per ajudar-me amb la mudança."]
    catalan += ["És que tinc pressa i no puc fer-ho tot sol."]
    for given, message in [
        (make_video(tmp_path / "mute.mp4", [2]), "mute.mp4 has no audio track"),
        (make_video(tmp_path / "music.mp4", [6], compose(6, np.random.default_rng(0)) / 9), "holds no speech"),
        ({"raw": np.zeros(8000), "sampling_rate": 8000}, "holds no speech"),
        ({"turns": []}, "holds no speech"),
        ({"turns": [{"text": " "}, {"text": "[music]"}]}, "holds no speech"),
        ({"turns": [{"speaker": "A"}]}, "turn 1 is not a dict"),
        ({"turns": catalan}, "does not seem to be in English"),
        ({"media": tmp_path / "mute.mp4", "transcripts": "x.vtt"}, "no key 'transcripts'"),
        (tmp_path / "absent.mp4", "does not exist"),
        (7, "not int"),
    ]:
        with pytest.raises(InputError, match=message):
            classify(given)
    assert classify({"turns": ["Okay."]})[0]["score"] < 0.25
    with pytest.raises(InputError, match="trained on text only"):
        classify(THREAT, modalities=["text", "video"])


@pytest.mark.parametrize("text", TERSE)
def test_terse_english_is_read(classify, text):
    assert len(classify({"turns": [text]})) == 5


@pytest.mark.parametrize("text", FOREIGN)
def test_other_languages_are_refused(classify, text):
    with pytest.raises(InputError, match="does not seem to be in English"):
        classify({"turns": [text]})


def test_given_shots_may_outlast_the_sound_but_not_the_picture(classify, make_video, sample_audio, tmp_path):
    given = {"media": make_video(tmp_path / "a.mp4", [5, 5, 5], sample_audio[:16000]), "turns": timed(LESSON[:1])}
    result = classify(given | {"shots": [(0, 5), (5, 10), (10, 15)]}, explain=True)
    assert [shot["end"] for shot in result["shots"]] == [5, 10, 15] and result["duration"] == 15
    with pytest.raises(InputError, match=r"ends at 15\.0 s"):
        classify(given | {"shots": [(0, 50), (50, 150)]})


def test_a_data_frame_is_its_rows(classify):
    assert classify(pandas.DataFrame([*THREAT, {"speaker": "Bo"}])) == classify(THREAT)
    assert classify(pandas.DataFrame(timed(THREAT))).passages == classify(timed(THREAT)).passages
    assert classify(pandas.DataFrame({"turns": [THREAT, LESSON]})) == classify([THREAT, LESSON])


def test_a_saved_pipeline_is_whole_and_names_no_local_path(classify, tmp_path):
    classify.save_pretrained(tmp_path)
    assert not any(checkpoint("style") in file.read_text() for file in tmp_path.rglob("*.json"))
    model, processor = AutoModel.from_pretrained(tmp_path), AutoProcessor.from_pretrained(tmp_path)
    processor.encoders.specific = classify.processor.encoders.specific
    scores = model(**processor(THREAT + LESSON)).logits.softmax(-1)[0].tolist()
    assert dict(zip(model.config.labels, scores, strict=True)) == pytest.approx(
        chances(classify(THREAT + LESSON)), abs=1e-5
    )


def test_a_missing_or_newer_processor_file_is_an_error(tmp_path):
    file = shutil.copytree(checkpoint("style"), tmp_path / "copy") / "processor_config.json"
    file.write_text(json.dumps(json.loads(file.read_text()) | {"format_version": 99}))
    with pytest.raises(InputError, match="format version 99"):
        pipeline("speaking-style-classification", str(file.parent))
    file.unlink()
    with pytest.raises(OSError, match=r"no processor_config\.json"):
        pipeline("speaking-style-classification", str(file.parent))


def test_a_real_interview(classify, data):
    result = classify(data / "video" / "interview.mp4", explain=True)
    assert [round(shot["start"] * 30000 / 1001) for shot in result["shots"]] == [0, 341, 2091]
    assert result["passages"][0]["words"] > 150
    assert "death penalty" in result["shots"][1]["text"]
    assert result["scores"][0]["label"] in ("explains", "discusses")


def test_the_manuals_example_runs(root, capsys):
    for example in re.findall(
        r"```python\n(.*?)```", (root / "docs" / "style.md").read_text(encoding="utf-8"), re.DOTALL
    ):
        exec(example, {})
    assert "'teaches'" in capsys.readouterr().out
