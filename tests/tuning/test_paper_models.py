import json

import datasets
import numpy as np
import pytest
import torch
import transformers as hf
from tokenizers import Tokenizer, models, pre_tokenizers

from multimodal_dialogue import InputError
from multimodal_dialogue.data.own_labels import load_annotated
from multimodal_dialogue.media.encoding import write_video
from multimodal_dialogue.models.transformer import PaperProcessor
from multimodal_dialogue.models.transformer.presets import paper_config
from multimodal_dialogue.models.transformer.processing_paper import paper_windows, window_texts
from multimodal_dialogue.timeline import Word
from multimodal_dialogue.training.paper_experiment import PaperExperiment, table_text

SECONDS = 24


@pytest.fixture(scope="module")
def encoders(tmp_path_factory):
    """The paper's own classes, tiny and random."""
    folder, small = (
        tmp_path_factory.mktemp("encoders"),
        {"hidden_size": 16, "num_hidden_layers": 1, "num_attention_heads": 2},
    )
    torch.manual_seed(0)
    wave = hf.Wav2Vec2Config(
        conv_dim=[16] * 7, feat_extract_norm="layer", conv_bias=True, intermediate_size=16, **small
    )
    hf.Wav2Vec2Model(wave).save_pretrained(folder / "audio")
    hf.OPTForCausalLM(
        hf.OPTConfig(vocab_size=8, word_embed_proj_dim=12, ffn_dim=16, init_std=0.3, **small)
    ).save_pretrained(folder / "text")
    words = Tokenizer(models.WordLevel({"?": 0, "(s1)": 2, "so": 3, "yeah": 4}, "?"))
    words.pre_tokenizer = pre_tokenizers.WhitespaceSplit()
    hf.PreTrainedTokenizerFast(tokenizer_object=words).save_pretrained(folder / "text")
    vision, text = (
        small | {"image_size": 16, "patch_size": 8},
        small | {"vocab_size": 8, "bos_token_id": 0, "eos_token_id": 1},
    )
    hf.CLIPModel(hf.CLIPConfig(text_config=text, vision_config=vision, projection_dim=10)).save_pretrained(
        folder / "video"
    )
    hf.CLIPImageProcessorPil(size={"shortest_edge": 16}, crop_size=16).save_pretrained(folder / "video")
    return {name: str(folder / name) for name in ("audio", "text", "video")}


@pytest.fixture(scope="module")
def videos(tmp_path_factory):
    """Each has a beep that only the sound shows, and a flash that only the picture shows."""
    folder, rng = tmp_path_factory.mktemp("videos"), np.random.default_rng(0)
    for number in range(5):
        beep, flash = rng.permutation([3 + number, 13 + number])
        times, frames = np.arange(SECONDS * 16000) / 16000, np.arange(SECONDS * 10) / 10
        sound = rng.normal(0, 0.01, len(times)) + 0.5 * np.sin(3000 * times) * ((times - beep) // 2 == 0)
        pictures = [np.full((32, 32, 3), 250 if 0 <= time - flash < 2 else 20, np.uint8) for time in frames]
        write_video(folder / f"{number}.mp4", pictures, 10, sound.astype(np.float32))
        (folder / f"{number}.events.csv").write_text(
            f"label,start,end\nbeep,{beep},{beep + 2}\nflash,{flash},{flash + 2}\n"
        )
        said = "".join(f"A,{second},{second + 0.9},so\n" for second in range(SECONDS))
        (folder / f"{number}.words.csv").write_text(f"speaker,start,end,text\n{said}")
    return folder


def test_the_presets_have_the_papers_sizes():
    with torch.device("meta"):
        mixer, transformer = (hf.AutoModel.from_config(paper_config(name, ["x"])) for name in ("mixer", "transformer"))
    assert mixer.tokens == {"audio": 250, "text": 70, "video": 12}
    assert len(mixer.layers) == 24
    assert mixer.layers[0].token_in["audio"].weight.shape == (512, 250)
    assert mixer.layers[0].channel_in.weight.shape == (1024, 512)
    assert [layer.out_channels for layer in transformer.encoders["audio"].convolutions] == [512, 128, 128, 256]
    assert [layer.out_features for layer in transformer.linears] == [1024, 512, 512, 2]
    assert {(len(one.layers), one.layers[0].self_attn.num_heads) for one in transformer.encoders.values()} == {(2, 8)}
    inputs = {name: torch.zeros(3, count, 512, device="meta") for name, count in mixer.tokens.items()}
    assert mixer(**inputs).logits.shape == (3, 1)


@pytest.mark.parametrize("architecture", ["mixer", "transformer"])
def test_masked_tokens_change_nothing(architecture):
    model = hf.AutoModel.from_config(paper_config(architecture, ["a", "b"], {"audio": 8, "text": 6}, "small")).eval()
    audio, text, mask = torch.randn(2, 250, 8), torch.randn(2, 70, 6), torch.arange(70) < torch.tensor([[9], [0]])
    logits = model(audio=audio, text=text, text_mask=mask).logits
    assert logits.isfinite().all()
    assert torch.allclose(
        logits, model(audio=audio, text=text + 5 * ~mask[..., None], text_mask=mask).logits, atol=1e-5
    )
    with pytest.raises(InputError, match="width 8"):
        model(audio=torch.randn(2, 250, 9))


def test_a_window_holds_what_lies_in_its_five_seconds():
    words = [Word(0.2, 0.9, "Bo", "so"), Word(4.5, 5.2, "Ann", "yeah"), Word(5.5, 5.8, "Ann", "right")]
    texts = list(window_texts(words))
    assert texts[3:6] == ["(s1) so", "(s1) so (s2) yeah", "(s1) yeah right"]
    features = {
        "audio": np.arange(400.0)[:, None] / 50,
        "video": np.arange(19.0)[:, None] / 2.4,
        "video_places": np.arange(19),
        "text": np.array([[1.0], [7], [7]]),
        "text_places": np.array([1, 7, 7]),
    }
    windows = paper_windows(features, ends := np.array([1, 7]))
    assert [windows[f"{name}_mask"].sum(1).tolist() for name in ("audio", "text", "video")] == [
        [50, 250],
        [1, 2],
        [3, 12],
    ]
    for name in ("audio", "video"):
        for end, times, mask in zip(ends, windows[name][..., 0], windows[f"{name}_mask"], strict=True):
            assert ((times[mask] >= end - 5) & (times[mask] < end)).all()


def test_table_1_tells_which_modality_shows_each_event(encoders, videos, tmp_path):
    names = {f"{name}_encoder": path for name, path in encoders.items()}
    experiment = PaperExperiment(tmp_path, steps=40, batch_size=8, min_events=3, **names)
    # The loader's split goes by the files' bytes, and x264 does not always write the same.
    rows = datasets.concatenate_datasets(list(load_annotated(videos).values())).sort("media")
    splits = {"train": [0, 2, 3], "validation": [1], "test": [4]}
    table = experiment.run(datasets.DatasetDict({name: rows.select(own) for name, own in splits.items()}))
    assert list(table) == ["Text", "Audio", "Video", "Transformer", "Mixer"]
    accuracy = {(row, label): cell["accuracy"] for row, cells in table.items() for label, cell in cells.items()}
    assert accuracy["Video", "flash"] > 0.9 > 0.7 > accuracy["Audio", "flash"], accuracy
    assert accuracy["Audio", "beep"] > 0.7 > accuracy["Text", "beep"], accuracy
    assert min(accuracy["Transformer", "flash"], accuracy["Mixer", "flash"]) > 0.7, accuracy
    assert f"| Video | {accuracy['Video', 'beep']:.1%} (" in table_text(table)

    detect = hf.pipeline("dialogue-event-detection", str(tmp_path / "models" / "video-flash"), device="cpu")
    flash = float((videos / "0.events.csv").read_text().split("flash,")[1].split(",")[0])
    (event,) = json.loads(json.dumps(detect(videos / "0.mp4")))
    assert (event["label"], event["start"], event["speaker"]) == ("flash", pytest.approx(flash, abs=1), None)
    with pytest.raises(InputError, match="has no video"):
        detect({"raw": np.zeros(16000), "sampling_rate": 16000})


def test_hub_encoders_of_the_same_kinds_stand_in(sample_audio, tmp_path):
    write_video(tmp_path / "a.mp4", [np.zeros((32, 32, 3), np.uint8)] * 10, 10, sample_audio[:16000])
    said = [{"speaker": "A", "start": 0.1, "end": 0.9, "text": "Hello there"}]
    inputs = PaperProcessor.from_preset("small")({"media": tmp_path / "a.mp4", "transcript": said})
    widths = {"audio": 512, "text": 768, "video": 384}
    assert [inputs[name].shape[1:] for name in widths] == [(250, 512), (70, 768), (12, 384)]
    assert (
        hf.AutoModel.from_config(paper_config("transformer", ["x"], widths, "small"))(**inputs).logits.isfinite().all()
    )
