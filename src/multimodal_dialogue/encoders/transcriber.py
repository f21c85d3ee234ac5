"""What is said: Whisper, held to the stretches in which a voice is heard."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import islice

import numpy as np
import torch
from scipy.ndimage import uniform_filter1d
from transformers import AutoModelForSpeechSeq2Seq, AutoProcessor

from ..errors import InputError
from ..media.audio import SAMPLE_RATE, in_blocks
from ..timeline import Utterance
from .precision import place
from .segmentation import CHUNK, FRAME_RATE, SAMPLES_PER_FRAME, Segmenter
from .speech import whisper_spectra
from .whisper_decoding import Segment, decode, language_chances

CLIP_SECONDS = 30
EARLIEST_CUT = 20  # seconds into a clip from which a pause may end it
LEAST_VOICE = 0.1  # seconds of voice that are worth transcribing
LEFT_OVER = 1.5  # seconds of voice after Whisper's last word that earn another pass
LEAD_IN = 0.3
MOST_TOKENS_A_SECOND = 25  # of voice; nobody speaks this fast
LEAST_LOG_PROBABILITY = -1.5  # per token
# Music, barks and cries can pass for a voice. Whisper then knows no language in them, and writes only a word or two.
UNSURE_OF_ENGLISH, UNSURE_OF_OTHER, FEW_TOKENS = 0.65, 0.9, 16
ENGLISH_ODDS = 5  # small models take accented English for a rare language


@dataclass
class Transcription:
    """A clip's utterances, which name no speaker, and the code of its language: `None` if it has no words."""

    utterances: list[Utterance] = field(default_factory=list)
    language: str | None = None


@dataclass
class _Clip:
    """Sound, the chance of a voice in each of its frames, and the second at which it starts."""

    sound: np.ndarray
    voice: np.ndarray
    start: float = 0.0

    def after(self, seconds: float) -> "_Clip":
        frame = max(round((seconds - self.start) * FRAME_RATE), 0)
        return _Clip(self.sound[frame * SAMPLES_PER_FRAME :], self.voice[frame:], self.start + frame / FRAME_RATE)

    @property
    def voiced(self) -> np.ndarray:
        """The times of the frames with a voice."""
        return self.start + np.flatnonzero(self.voice > 0.5) / FRAME_RATE


class Transcriber:
    """A frozen Whisper model, named by Hub id and commit.

    Whisper makes up words for silence, noise and music, so only what coincides with a voice is kept.

    Args:
        segment: Finds who speaks when.
    """

    def __init__(self, segment: Segmenter, repo_id: str, revision: str | None = None) -> None:
        processor = AutoProcessor.from_pretrained(repo_id, revision=revision)
        self.extractor, self.vocabulary, self.segment = processor.feature_extractor, processor.tokenizer, segment
        self.model = AutoModelForSpeechSeq2Seq.from_pretrained(
            repo_id, revision=revision, use_safetensors=True, dtype="float32"
        )
        tokens = getattr(self.model.generation_config, "lang_to_id", {})  # the English-only models have none
        self.languages = {name.strip("<|>"): token for name, token in tokens.items()}

    def transcribe(
        self,
        clips: Sequence[np.ndarray],
        device: torch.device | str = "cpu",
        language: str | None = None,
        translate: bool = False,
    ) -> list[Transcription]:
        """Transcribe mono clips at `SAMPLE_RATE` of up to 30 s, as one batch. Times count from each clip's start.

        Args:
            language: A code such as `"de"`. By default it is detected in each clip.
            translate: Whether to write other languages down in English.
        """
        if any(len(clip) > CLIP_SECONDS * SAMPLE_RATE for clip in clips):
            raise ValueError(f"A clip may last {CLIP_SECONDS} s at most; `stream` takes longer sound.")
        return self._transcribe([_Clip(clip, self._voice(clip)) for clip in clips], device, language, translate)

    def stream(
        self,
        pieces: Iterable[np.ndarray],
        device: torch.device | str = "cpu",
        language: str | None = None,
        translate: bool = False,
        batch_size: int = 8,
    ) -> Iterator[Transcription]:
        """Transcribe consecutive pieces of any length, in clips that end at pauses. Times count from the first."""
        clips = self._clips(pieces)
        while batch := list(islice(clips, batch_size)):
            yield from self._transcribe(batch, device, language, translate)

    def _voice(self, sound: np.ndarray) -> np.ndarray:
        """The chance that someone speaks in each frame. The last chunk overlaps, since padding would skew it."""
        frames, size = len(sound) // SAMPLES_PER_FRAME, CHUNK
        sound = np.pad(sound.astype(np.float32), (0, max(SAMPLE_RATE - len(sound), 0)))
        starts = [max(min(start, frames - size), 0) for start in range(0, frames, size)]
        voice = np.zeros(frames, np.float32)
        if starts and sound.any():
            chunks = [sound[start * SAMPLES_PER_FRAME :][: size * SAMPLES_PER_FRAME] for start in starts]
            for start, activity in zip(starts, self.segment(chunks), strict=True):
                voice[start : start + size] = activity[:frames].sum(1).clip(max=1)
        return voice

    def _clips(self, pieces: Iterable[np.ndarray]) -> Iterator[_Clip]:
        held, longest = _Clip(np.zeros(0, np.float32), np.zeros(0, np.float32)), CLIP_SECONDS * FRAME_RATE
        for block in in_blocks(pieces, CLIP_SECONDS * SAMPLE_RATE):
            held = _Clip(np.r_[held.sound, block], np.r_[held.voice, self._voice(block)], held.start)
            while len(held.voice) > longest:
                loudness = np.square(held.sound[: longest * SAMPLES_PER_FRAME]).reshape(longest, -1).mean(1)
                talk = held.voice[:longest] + 0.2 * np.sqrt(loudness / (loudness.max() + 1e-12))
                cut = longest - int(uniform_filter1d(talk, FRAME_RATE // 4)[: EARLIEST_CUT * FRAME_RATE : -1].argmin())
                yield _Clip(held.sound[: cut * SAMPLES_PER_FRAME], held.voice[:cut], held.start)
                held = held.after(held.start + cut / FRAME_RATE)
        yield held

    @torch.inference_mode()
    def _transcribe(
        self, clips: list[_Clip], device: torch.device | str, language: str | None, translate: bool
    ) -> list[Transcription]:
        if language not in (None, "en", *self.languages):
            raise InputError(f"The language must be a code that Whisper knows, such as 'en' or 'de', not {language!r}.")
        results = [Transcription(language=language) for _ in clips]
        waiting = [pair for pair in zip(results, clips, strict=True) if len(pair[1].voiced) >= LEAST_VOICE * FRAME_RATE]
        while waiting:
            waiting = [(result, clip.after(clip.voiced[0] - LEAD_IN)) for result, clip in waiting]
            hidden = torch.cat([self._encode(clip.sound, device) for _, clip in waiting])
            codes, doubts = self._detect(hidden)
            for (result, _), code in zip(waiting, codes, strict=True):
                result.language = result.language or code
            prompts = [self._prompt(result.language or "en", translate) for result, _ in waiting]
            unfinished, decoded = [], decode(self.model, hidden, prompts)
            for (result, clip), segments, unsure in zip(waiting, decoded, doubts, strict=True):
                if len(segments) > 1 and segments[-1].end is None:
                    segments.pop()  # it broke off, so the next pass hears it again
                heard = [utterance for segment in segments if (utterance := self._utterance(segment, clip))]
                variety = len({token for segment in segments for token in segment.tokens})
                if unsure and (variety < FEW_TOKENS or not heard):
                    continue
                result.utterances += heard
                if segments and segments[-1].end:
                    rest = clip.after(clip.start + max(segments[-1].end, LEFT_OVER))
                    unfinished += [(result, rest)] * (len(rest.voiced) >= LEFT_OVER * FRAME_RATE)
            waiting = unfinished
        return [result if result.utterances else replace(result, language=None) for result in results]

    def _encode(self, sound: np.ndarray, device: torch.device | str) -> torch.Tensor:
        spectra = whisper_spectra(self.extractor, sound)
        place(self.model, device)
        return self.model.get_encoder()(spectra.to(device, self.model.dtype)).last_hidden_state

    def _detect(self, hidden: torch.Tensor) -> tuple[list[str], list[bool]]:
        """Each clip's language, and whether Whisper is unsure of it."""
        if not self.languages:
            return ["en"] * len(hidden), [False] * len(hidden)
        codes, chances = list(self.languages), language_chances(self.model, hidden)
        english = codes.index("en")
        unsure = (chances[:, english] < UNSURE_OF_ENGLISH) & (chances.amax(1) < UNSURE_OF_OTHER)
        chances[:, english] *= ENGLISH_ODDS
        return [codes[index] for index in chances.argmax(1).tolist()], unsure.tolist()

    def _prompt(self, language: str, translate: bool) -> list[int]:
        settings = self.model.generation_config
        if not self.languages:
            return [settings.decoder_start_token_id]
        task = "translate" if translate and language != "en" else "transcribe"
        return [settings.decoder_start_token_id, self.languages[language], settings.task_to_id[task]]

    def _utterance(self, segment: Segment, clip: _Clip) -> Utterance | None:
        """The segment narrowed to the voice within it, unless its words seem made up."""
        text, times = self.vocabulary.decode(segment.tokens, clean_up_tokenization_spaces=False).strip(), clip.voiced
        times = times[(times >= clip.start + segment.start) & (times < clip.start + (segment.end or CLIP_SECONDS))]
        count = len(segment.tokens)
        if (
            len(times) / FRAME_RATE < max(LEAST_VOICE, count / MOST_TOKENS_A_SECOND)
            or segment.log_probability < LEAST_LOG_PROBABILITY * count
            or not any(map(str.isalnum, text))
        ):
            return None
        return Utterance(round(float(times[0]), 2), round(float(times[-1]) + 1 / FRAME_RATE, 2), None, text)
