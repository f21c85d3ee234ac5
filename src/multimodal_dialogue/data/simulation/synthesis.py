"""Text-to-speech voices for the simulator. Needs the `synthesis` extra."""

import json
import os
import shutil
from collections.abc import Callable, Sequence
from functools import cache, cached_property, partial
from pathlib import Path
from typing import Any

import numpy as np
import onnx
import soxr
from huggingface_hub import hf_hub_download
from rich.progress import track

from ...media.audio import SAMPLE_RATE
from ...media.encoding import write_audio
from ..labelling import Meeting, Spurt

os.environ["ORT_DISABLE_TELEMETRY"] = "1"  # read when onnxruntime is imported

import onnxruntime
from piper import PiperVoice, SynthesisConfig
from piper.phonemize_espeak import EspeakPhonemizer

KOKORO = "onnx-community/Kokoro-82M-v1.0-ONNX", "1939ad2a8e416c0acfeecc08a694d14ef25f2231"
PIPER = "rhasspy/piper-voices", "787e2bde51f316fdd6727dbe37b765f37c766413"

KOKORO_VOICES = {
    "train": """af_alloy af_aoede af_bella af_jessica af_kore af_nicole af_river af_sky am_adam am_echo am_fenrir
        am_liam am_onyx am_santa bf_alice bf_lily bm_daniel bm_fable ef_dora em_alex em_santa ff_siwis hf_alpha
        hm_omega if_sara im_nicola jf_alpha jf_gongitsune jf_nezumi jm_kumo pf_dora pm_alex pm_santa zf_xiaobei
        zf_xiaoni zf_xiaoxiao zm_yunjian zm_yunxi zm_yunxia""".split(),
    "validation": "af_nova af_sarah am_eric am_puck bf_isabella bm_lewis hf_beta jf_tebukuro zm_yunyang".split(),
    "test": "af_heart am_michael bf_emma bm_george hm_psi zf_xiaoyi".split(),
}
PIPER_VOICES = {
    "train": ["en_US-ljspeech-medium", "en_US-john-medium", "en_US-norman-medium"],
    "validation": ["en_US-bryce-medium", "en_GB-cori-high"],
    "test": ["en_US-kristin-medium"],
}
BLENDS = {"train": 91, "validation": 15, "test": 6}

# eSpeak spells "mm-hmm" out letter by letter, so hums and laughs are given as phonemes.
HUMS = ["mˈm hˈm.", "əmhˈm.", "mhˈm?", "ˈʌmhˈʌm.", "hˈmm.", "ˈmm.", "ˈʌhˈʌ.", "ˈəmm."]  # noqa: RUF001
LAUGHS = ["hˈɑhɑhɑhɑ!", "hˈɛhɛhɛh!", "hˈʌ hʌ hʌ hʌ hʌ!", "hˈɪhɪhɪhə."]  # noqa: RUF001
ACKNOWLEDGEMENTS = ["Yeah."] * 6 + ["Okay."] * 3 + ["Right.", "Yes.", "Yep.", "Oh.", "Yeah yeah.", "Oh okay.", "Sure."]
ACKNOWLEDGEMENTS += ["Alright.", "That's true.", "Exactly.", "Yeah, okay.", "I see.", "Good."]

Speak = Callable[[str, np.random.Generator], np.ndarray]


def _download(model: tuple[str, str], filename: str) -> str:
    return hf_hub_download(model[0], filename, revision=model[1])


class Kokoro:
    """Kokoro-82M, with inputs added to its graph that stretch each phoneme and shift the pitch.

    Read speech is more even than talk. Those inputs give it the drawls and pitch changes of a conversation.
    """

    rate = 24_000

    def __init__(self, voice_files: Path | None = None) -> None:
        self.voice_files = voice_files
        tokenizer = Path(_download(KOKORO, "tokenizer.json"))
        self.vocabulary = json.loads(tokenizer.read_bytes())["model"]["vocab"]

    @cached_property
    def session(self) -> Any:
        model = onnx.load(_download(KOKORO, "onnx/model.onnx"))
        nodes = model.graph.node
        for name, value in (("stretch", "/encoder/Div_output_0"), ("pitch", "/encoder/Squeeze_output_0")):
            index = next(index for index, node in enumerate(nodes) if value in node.output)
            nodes[index].output[0] = f"before_{name}"
            nodes.insert(index + 1, onnx.helper.make_node("Mul", [f"before_{name}", name], [value]))
            model.graph.input.append(onnx.helper.make_tensor_value_info(name, onnx.TensorProto.FLOAT, [None]))
        options = onnxruntime.SessionOptions()
        options.add_session_config_entry("session.intra_op.allow_spinning", "0")
        return onnxruntime.InferenceSession(model.SerializeToString(), options)

    def style(self, voice: str) -> np.ndarray:
        """A voice's style vector for each utterance length, shape `(510, 1, 256)`."""
        name = f"{voice}.bin"
        path = self.voice_files / name if self.voice_files else _download(KOKORO, f"voices/{name}")
        return np.fromfile(path, np.float32).reshape(-1, 1, 256)

    def speak(self, style: np.ndarray, pitch: float, phonemes: str, rng: np.random.Generator) -> np.ndarray:
        phonemes = "".join(symbol for symbol in phonemes if symbol in self.vocabulary)
        word_of_phoneme = np.cumsum([symbol == " " for symbol in phonemes])
        pace = rng.lognormal(-0.1, 0.1) * rng.lognormal(0, 0.22, word_of_phoneme[-1] + 1)
        inputs = {
            "input_ids": np.array([[0, *(self.vocabulary[symbol] for symbol in phonemes), 0]]),
            "style": style[len(phonemes)],
            "speed": np.ones(1, np.float32),
            "stretch": np.array([1, *pace[word_of_phoneme], 1], np.float32),
            "pitch": np.array([pitch * rng.lognormal(0, 0.07)], np.float32),
        }
        return soxr.resample(self.session.run(None, inputs)[0][0], self.rate, SAMPLE_RATE)


def _piper_speak(voice: PiperVoice, phonemes: str, rng: np.random.Generator) -> np.ndarray:
    config = SynthesisConfig(length_scale=rng.uniform(0.75, 1.1), noise_scale=rng.uniform(0.6, 0.9), noise_w_scale=1.0)
    samples = voice.phoneme_ids_to_audio(voice.phonemes_to_ids(list(phonemes)), config)
    return soxr.resample(samples, voice.config.sample_rate, SAMPLE_RATE)


def _load_piper(name: str) -> PiperVoice:
    locale, speaker, quality = name.split("-")
    stem = f"en/{locale}/{speaker}/{quality}/{name}.onnx"
    return PiperVoice.load(_download(PIPER, stem), _download(PIPER, f"{stem}.json"))


@cache
def _phonemizer() -> EspeakPhonemizer:
    """Made once: each new one initialises eSpeak again, which can corrupt its tables."""
    return EspeakPhonemizer()


def phonemize(text: str, accent: str = "en-us") -> str:
    return " ".join("".join(sentence) for sentence in _phonemizer().phonemize(accent, text))


def _phrase(spurt: Spurt, rng: np.random.Generator) -> str:
    """The opening words of a real spurt, with commas at its pauses."""
    words = spurt.words[: rng.integers(7, 20)]
    pauses = [after.start - word.end > 0.15 for word, after in zip(words, [*words[1:], words[-1]], strict=True)]
    text = " ".join(word.text.replace("_", " ") + "," * pause for word, pause in zip(words, pauses, strict=True))
    return text + rng.choice([".", ".", ",", "?"])


def _record(folder: Path, speak: Speak, spurts: Sequence[Spurt], takes: int, rng: np.random.Generator) -> None:
    accent = rng.choice(["en-us", "en"])
    phrases = [_phrase(spurts[index], rng) for index in rng.integers(len(spurts), size=6 * takes)]
    scripts = {
        "speech": [phonemize(phrase, accent) for phrase in phrases],
        "hum": list(rng.choice(HUMS, 3 * takes)),
        "acknowledgement": [phonemize(text, accent) for text in rng.choice(ACKNOWLEDGEMENTS, 5 * takes)],
        "laugh": list(rng.choice(LAUGHS, takes)),
    }
    unfinished = folder.with_name(f".{folder.name}")
    shutil.rmtree(unfinished, ignore_errors=True)
    for kind, lines in scripts.items():
        (unfinished / kind).mkdir(parents=True)
        for index, phonemes in enumerate(lines):
            samples = speak(phonemes, rng)
            write_audio(unfinished / kind / f"{index:03}.opus", 0.7 * samples / np.abs(samples).max())
    unfinished.rename(folder)


def synthesize_voices(
    folder: Path, meetings: Sequence[Meeting], kokoro_voices: Path | None = None, seed: int = 0
) -> None:
    """Fill `folder/<split>/<voice>/<kind>/` with clips. Finished voices are kept, so a stopped run resumes.

    Args:
        meetings: The voices say phrases from these.
        kokoro_voices: A folder of Kokoro's `.bin` voice files, in place of those on the Hub.
    """
    kokoro = Kokoro(kokoro_voices)
    spurts = [spurt for meeting in meetings for spurt in meeting.spurts if len(spurt.words) >= 8]
    plan = [
        (split, name)
        for split, names in KOKORO_VOICES.items()
        for name in [*PIPER_VOICES[split], *names, *(f"blend_{index:03}" for index in range(BLENDS[split]))]
    ]
    for number, (split, name) in enumerate(track(plan, "Synthesizing voices")):
        if (folder / split / name).exists():
            continue
        rng = np.random.default_rng([seed, number])
        if name in PIPER_VOICES[split]:
            _record(folder / split / name, partial(_piper_speak, _load_piper(name)), spurts, 6, rng)
            continue
        if name in KOKORO_VOICES[split]:
            style, pitch = kokoro.style(name), 1.0
        else:  # a blend stays within its split, so the other splits' voices remain unheard
            first, second = map(kokoro.style, rng.choice(KOKORO_VOICES[split], 2, replace=False))
            style, pitch = first + np.float32(rng.uniform(0.25, 0.6)) * (second - first), rng.lognormal(-0.08, 0.1)
        _record(folder / split / name, partial(kokoro.speak, style, pitch), spurts, 1, rng)
