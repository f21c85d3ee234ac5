"""From labelled files to a three-modality pipeline, on tiny random models of the paper's encoders' classes."""

import re
import runpy
import sys
from collections import Counter

import numpy as np
import pytest
import transformers

from multimodal_dialogue import InputError, TNvEProcessor
from multimodal_dialogue.data import style_features
from multimodal_dialogue.data.style_clips import Clip, read_clip_table, read_lvu
from multimodal_dialogue.media.audio import SAMPLE_RATE
from multimodal_dialogue.report.style_figure import draw_explanation
from multimodal_dialogue.training import StyleSources

TINY = {"hidden_size": 8, "num_hidden_layers": 1, "num_attention_heads": 1, "intermediate_size": 8}
SHARED_ENCODER = """
import numpy as np

class Sizes:
    def __call__(self, modality, shots):
        return [[np.log(len(shot)), np.mean(shot) / 255 if modality == "video" else 0, 1] for shot in shots]
"""


def noise(seconds, seed=0):
    return np.random.default_rng(seed).normal(0, 0.05, seconds * SAMPLE_RATE)


@pytest.fixture(scope="module")
def encoders(tmp_path_factory):
    folder = tmp_path_factory.mktemp("encoders")
    words = {word: i for i, word in enumerate("[PAD] [UNK] [CLS] [SEP] [MASK] yes no".split())}
    sound = {"conv_dim": (4,) * 7, "num_conv_pos_embeddings": 4, "num_conv_pos_embedding_groups": 1}
    parts = {
        "text": (transformers.BertConfig(vocab_size=7, **TINY), transformers.BertTokenizer(words)),
        "audio": (
            transformers.Wav2Vec2Config(do_stable_layer_norm=True, **sound, **TINY),
            transformers.Wav2Vec2FeatureExtractor(),
        ),
        "video": (
            transformers.VideoMAEConfig(image_size=32, **TINY),
            transformers.VideoMAEImageProcessorPil(size={"shortest_edge": 32}, crop_size={"height": 32, "width": 32}),
        ),
    }
    sources = TNvEProcessor.from_preset("paper").specific_encoders
    for name, (config, front) in parts.items():
        transformers.AutoModel.from_config(config).save_pretrained(folder / name)
        front.save_pretrained(folder / name)
        sources[name] |= {"repo_id": str(folder / name), "revision": None}
    TNvEProcessor.from_preset("paper", specific_encoders=sources).save_pretrained(folder)
    return folder


@pytest.fixture(scope="module")
def table(tmp_path_factory, make_video):
    folder, rows = tmp_path_factory.mktemp("clips"), ["File;Label;Transcript"]
    for index in range(8):
        word = ("yes", "no")[index % 2]
        make_video(folder / f"{index}.mp4", [2, 2], noise(4, index) if index else None, index)
        (folder / f"{index}.csv").write_text(f"speaker,start,end,text\nA,0,4,{f'{word} ' * 60}\n")
        rows.append(f"{index}.mp4;{word.title() if index == 7 else word};{index}.csv")
    (folder / "broken.mp4").write_text("not a video")
    (folder / "clips.csv").write_text("\r\n".join([*rows, "gone.mp4;yes;", "broken.mp4;no;"]), encoding="utf-8-sig")
    return folder / "clips.csv"


@pytest.fixture
def train(root, monkeypatch, capsys):
    def run(*arguments):
        monkeypatch.setattr(
            sys, "argv", ["train_vssr.py", "--epochs", "2", "2", "--validations", "1", *map(str, arguments)]
        )
        runpy.run_path(str(root / "examples" / "train_vssr.py"), run_name="__main__")
        return capsys.readouterr().out

    return run


def test_from_a_table_to_an_explained_prediction(train, table, encoders, tmp_path, monkeypatch):
    printed = train("--table", table, "--encoders", encoders, "--output_dir", tmp_path)
    assert "with text, audio, video. Left out: 1 missing and 1 unusable" in printed
    assert "not ImageBind" in printed
    assert re.search(
        r"gone.mp4,yes,,missing\s+broken.mp4,no,,.*not audio or video", (tmp_path / "left_out.csv").read_text()
    )

    classify = transformers.pipeline("speaking-style-classification", str(tmp_path / "checkpoint"))
    sounding, mute = ({"media": table.with_name(f"{i}.mp4"), "transcript": table.with_name(f"{i}.csv")} for i in (1, 0))
    result = classify(sounding, explain=True)
    assert {entry["label"] for entry in result["scores"]} == {"yes", "no"}
    assert sorted(shot["selected"] for shot in result["shots"]) == [["audio"], ["audio", "video"]]
    assert sum(shot["attention"]["video"] for shot in result["shots"]) == pytest.approx(1)
    assert draw_explanation(result, sounding["media"]).count('stroke="#d7191c" stroke-width="3"') == 3
    assert classify(mute, explain=True)["modalities"] == ["text", "video"]
    assert classify(mute["media"], explain=True, modalities=["video"])["modalities"] == ["video"]
    assert classify(mute, explain=True)["duration"] == 4
    with pytest.raises(InputError, match="holds no audio to classify"):
        classify(mute, modalities=["audio"])

    encoded, encode = [], style_features.encode_clip
    monkeypatch.setattr(
        style_features, "encode_clip", lambda clip, *more: encoded.append(clip.name) or encode(clip, *more)
    )
    StyleSources(table=table, encoders=str(encoders)).load(tmp_path)
    assert encoded == ["broken.mp4"]
    assert "Try it" in train("--features", tmp_path / "features", "--output_dir", tmp_path / "again")


def test_modalities_narrow_saved_encoders_and_features(train, table, encoders, tmp_path):
    both = train("--table", table, "--encoders", encoders, "--modalities", "text", "video", "--output_dir", tmp_path)
    one = train("--features", tmp_path / "features", "--modalities", "text", "--output_dir", tmp_path / "again")
    assert "with text, video." in both and "with text." in one
    classify = transformers.pipeline("speaking-style-classification", str(tmp_path / "again" / "checkpoint"))
    assert classify(table.with_name("1.csv"), explain=True)["modalities"] == ["text"]
    with pytest.raises(InputError, match="asks for audio"):
        StyleSources(features=tmp_path / "features", modalities=["audio"]).load(tmp_path)


def test_a_shared_encoder_plugs_into_training_and_the_pipeline(train, table, encoders, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", list(sys.path))
    (tmp_path / "my_encoder.py").write_text(SHARED_ENCODER)
    train("--table", table, "--encoders", encoders, "--output_dir", "run", "--shared_encoder", "my_encoder:Sizes")
    task, given = "speaking-style-classification", table.with_name("1.csv")
    classify = transformers.pipeline(task, "run/checkpoint", shared_encoder=sys.modules.pop("my_encoder").Sizes())
    assert (classify.model.config.hidden_size, len(classify(given))) == (3, 2)
    with pytest.raises(InputError, match="pass it as shared_encoder="):
        transformers.pipeline(task, "run/checkpoint")(given)


def test_a_trailer_leaves_no_trace(encoders, make_video, tmp_path):
    processor, said = TNvEProcessor.from_pretrained(encoders), [{"start": 1, "end": 2, "text": "yes"}]
    plain = {"media": make_video(tmp_path / "plain.mp4", [3, 3], noise(6)), "transcript": said}
    trailed = {"media": make_video(tmp_path / "trailed.mp4", [3, 3, 2, 2], noise(10))}
    trailed["transcript"] = [*said, {"start": 7, "end": 9, "text": "no no"}]
    kept, cut = (
        style_features.encode_clip(Clip("", "", None, given), processor, s) for given, s in ((plain, 0), (trailed, 4))
    )
    assert cut["text_mask"].tolist() == [1, 0]
    for name in ("text_specific", "video_specific"):
        assert cut[name] == pytest.approx(kept[name], abs=0.02)


def test_lvu_videos_are_found_by_id(data, tmp_path):
    for name in ("-QNxYSDdpig.mp4", "Some Film (1983) [1vmnp7ghGPk].webm", "1O7AX7tqEHE.mp4.part"):
        (tmp_path / name).touch()
    clips = read_lvu(data / "style" / "lvu_labels" / "way_speaking", tmp_path)
    assert Counter(clip.split for clip in clips) == {"train": 939, "validation": 205, "test": 201}
    assert {clip.label for clip in clips} == {"explains", "confronts", "discusses", "teaches", "threatens"}
    assert {clip.name for clip in clips if clip.given} == {"-QNxYSDdpig", "1vmnp7ghGPk"}


def test_a_table_without_labels_is_refused(tmp_path):
    (tmp_path / "clips.csv").write_text("file,label\na.mp4,\n")
    with pytest.raises(InputError, match="line 2: the row needs both"):
        read_clip_table(tmp_path / "clips.csv")


def test_the_written_scenes_are_of_film_length_distinct_and_free_of_their_label(scenes):
    scenes = [scene for scene in scenes if not scene["id"].startswith("blunt")]
    texts = [" ".join(turn["text"] for turn in scene["turns"]).lower() for scene in scenes]
    assert len(set(texts)) == len(scenes) >= 600
    assert all(150 <= len(text.split()) <= 300 for text in texts)
    assert not any(scene["label"].rstrip("es") in text for scene, text in zip(scenes, texts, strict=True))
