"""The `speaking-style-classification` task."""

import re
from collections.abc import Sequence
from typing import Any

import numpy as np
from transformers import Pipeline

from ..encoders.shot_encoders import SharedEncoder
from ..errors import InputError
from ..hub.sharing import Shareable
from ..models.tnve import TNvEConfig, TNvEProcessor
from ..models.tnve.configuration_tnve import checked_modalities
from ..models.tnve.conversation import KEYS, Conversation, is_turns
from ..models.tnve.passages import Passage
from ..timeline import Progress
from .inputs import for_each
from .style_scores import StyleScores, judge, ranked, word_count

LEAST_ENGLISH = 0.2  # function words are about half of English talk, and under a fifth of other languages'
LEAST_KNOWN = 0.55  # terse English lacks them, but most of its longer words are whole in the encoder's vocabulary


class SpeakingStylePipeline(Shareable, Pipeline):
    """Says whether a conversation explains, confronts, discusses, teaches or threatens.

    A conversation is the path of a video, a sound file or a transcript, a list of `{"speaker", "text"}` turns, or a
    dict with `media`, `transcript`, `turns`, or `raw` and `sampling_rate`. A dict may also hold `shots`, `exclude`
    and `audio_stream`.
    A list of conversations gives a list of results, and a dataset or other iterable gives an iterator.

    Args:
        explain: Return a dict of the `scores`, the `passages`, and the `shots` with their words and weights.
        top_k: How many labels to return; all by default.
        modalities: Which of the model's modalities to use.
        transcribe: Whether Whisper may supply the words where there is no transcript.
        language: The code of the spoken language, in place of detecting it.
        progress: Called with the seconds transcribed and the expected duration, which may be `None`.
        shared_encoder: Given when the pipeline is made: the encoder that the checkpoint was trained with, if its own.
    """

    def __init__(self, *args: Any, shared_encoder: SharedEncoder | None = None, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        if not isinstance(self.model.config, TNvEConfig) or not isinstance(self.processor, TNvEProcessor):
            raise InputError("Speaking style needs a TNvE model with its processor; save the two in one folder.")
        if shared_encoder is not None:
            self.processor.use_shared_encoder(shared_encoder)

    def __call__(self, inputs: Any, *args: Any, **kwargs: Any) -> Any:
        run = super().__call__
        return for_each(lambda given: run(Conversation.from_input(given), *args, **kwargs), inputs, KEYS, is_turns)

    def _sanitize_parameters(  # type: ignore[override]
        self,
        explain: bool | None = None,
        top_k: int | None = None,
        modalities: Sequence[str] | str | None = None,
        transcribe: bool | None = None,
        language: str | None = None,
        progress: Progress | None = None,
    ) -> tuple[dict[str, Any], dict[str, Any], dict[str, Any]]:
        if top_k is not None and top_k < 1:
            raise InputError(f"`top_k` must be 1 or more, not {top_k}.")
        reading = {"explain": explain, "transcribe": transcribe, "language": language, "progress": progress}
        given: dict[str, Any] = {name: value for name, value in reading.items() if value is not None}
        if modalities is not None:
            given["modalities"] = checked_modalities(modalities)
        return given, {}, {"top_k": top_k} if top_k else {}

    def preprocess(  # type: ignore[override]
        self,
        conversation: Conversation,
        explain: bool = False,
        modalities: list[str] | None = None,
        transcribe: bool = True,
        language: str | None = None,
        progress: Progress | None = None,
    ) -> dict[str, Any]:
        processor, known, name = self.processor, self.model.config.inputs, conversation.name
        used = modalities or known
        if set(used) - set(known):
            raise InputError(f"This model was trained on {' and '.join(known)} only, so it cannot use {used}.")
        processor.encoders.device = self.device
        if "text" in used and conversation.utterances is None:
            if not (conversation.audio and transcribe):
                cause = "needs transcribe=True" if conversation.audio else "has no audio track"
                raise InputError(f"{name} {cause}, so there are no words to classify; pass a transcript.")
            conversation.utterances = processor.transcribe(conversation, language, progress)
        elif "text" in used and processor.english and not _seems_english(conversation, processor):
            raise InputError(f"{name} does not seem to be in English, the only language that this model reads.")
        # Where every word counts alike, cuts change no score.
        passages = processor.divide(conversation, detect_cuts=explain or used != ["text"] or not processor.weigh_words)
        if "text" in used and not any(map(word_count, passages)):
            raise InputError(f"{name} holds no speech, so it has no speaking style.")
        features = processor.encode(conversation, passages, used)
        return {
            "conversation": conversation,
            "duration": conversation.duration(),  # now, since encoding reads the media again and may stop short
            "passages": passages,
            "features": features,
            "used": used,
            "explain": explain,
        }

    def _forward(self, inputs: dict[str, Any]) -> dict[str, Any]:  # type: ignore[override]
        verdicts, seen = [], set()
        for passage, features in zip(inputs["passages"], inputs.pop("features"), strict=True):
            verdicts.append(judge(self.model, passage, features, "text" in inputs["used"], inputs["explain"]))
            seen |= set(features)
        return inputs | {"verdicts": verdicts, "seen": [name for name in inputs["used"] if f"{name}_mask" in seen]}

    def postprocess(self, outputs: dict[str, Any], top_k: int | None = None) -> Any:  # type: ignore[override]
        conversation, labels = outputs["conversation"], self.model.config.labels

        def times(stretch: Passage) -> dict[str, float | None]:
            ends = {"start": stretch[0].start, "end": stretch[-1].end}
            return {name: round(time, 3) if conversation.timed else None for name, time in ends.items()}

        timeline, shots, chances, weights = [], [], [], []
        for index, (passage, verdict) in enumerate(zip(outputs["passages"], outputs["verdicts"], strict=True)):
            scores = [] if verdict.chances is None else ranked(verdict.chances, labels)[:top_k]
            best = scores[0] if scores else {"label": None, "score": None}
            timeline.append(times(passage) | {"words": word_count(passage), **best, "scores": scores})
            for shot, facts in zip(passage, verdict.shots, strict=False):
                shots.append(times([shot]) | {"text": shot.text, "passage": index} | facts)
            if scores:
                chances.append(verdict.chances)
                weights.append(word_count(passage) if "text" in outputs["used"] else 1)
        if not chances:
            wanted = [name for name in outputs["used"] if name in self.model.config.modalities]
            kinds = " or ".join(wanted or self.model.config.modalities)
            raise InputError(f"{conversation.name} holds no {kinds} to classify.")
        scores = ranked(np.average(chances, axis=0, weights=weights), labels)[:top_k]
        if not outputs["explain"]:
            return StyleScores(scores, timeline)
        duration = round(outputs["duration"], 3) if conversation.timed else None
        return {
            "scores": scores,
            "duration": duration,
            "modalities": outputs["seen"],
            "passages": timeline,
            "shots": shots,
        }


def _seems_english(conversation: Conversation, processor: TNvEProcessor) -> bool:
    """True also of a text too short to tell."""
    from sklearn.feature_extraction.text import ENGLISH_STOP_WORDS  # slow to import, and needed only here

    words = re.findall(r"[^\W\d_]+", " ".join(said.text for said in conversation.utterances or ()).lower())
    if sum(map(len, set(words))) < 80:
        return 2 * sum(word.isascii() for word in words) >= len(words)
    if sum(word in ENGLISH_STOP_WORDS for word in words) >= LEAST_ENGLISH * len(words):
        return True
    vocabulary = getattr(processor.encoders.loaded("text"), "vocabulary", None)
    known = [len(vocabulary.tokenize(f" {word}")) == 1 for word in set(words) if vocabulary and len(word) > 3]
    return sum(known) > LEAST_KNOWN * len(known)
