"""The `dialogue-event-detection` task."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import Any

from transformers import Pipeline

from ..errors import InputError
from ..hub.sharing import Shareable
from ..media.video import VideoReader, has_video
from ..models.transformer import PaperProcessor
from ..people.talk_times import talk_times
from ..recording import KEYS, Recording, is_brief
from ..timeline import (
    CUES,
    INTERRUPTION,
    NONVERBAL_LISTENING,
    VERBAL_LISTENING,
    DialogueEvents,
    Progress,
    Span,
    family_of,
)
from ..turns import talk_of
from .conversation import Analysis
from .decoding import DECODERS
from .hearing import Conversation
from .inputs import for_each
from .nonverbal import add_nonverbal
from .paper_events import paper_events

MODALITIES = ("audio", "text", "video")


def _given(options: dict[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in options.items() if value is not None}


class DialogueEventPipeline(Shareable, Pipeline):
    """Finds interruptions and active listening in recordings, and names who did each to whom.

    A recording is the path of a media file, a transcript or a Zoom folder; a file's bytes; or a dict of:

    - `"media"`, or `"raw"` and `"sampling_rate"`: everyone's sound, and any video.
    - `"tracks"`: `{name: file}`, each person's own sound.
    - `"transcript"`: a path, a list of paths, `{name: path}`, or a list of `{"speaker", "start", "end", "text"}`.
    - `"exclude"`: `[(start, end), ...]` to leave out.
    - `"num_speakers"`, `"channels"` (`"mixed"` or `"separate"`) and `"audio_stream"`, where the defaults go wrong.

    A list or tuple of recordings gives a list of results, and a dataset or other iterable gives an iterator.

    Args:
        modalities: Any of `"audio"`, `"text"` and `"video"`. By default, all that a recording has.
        transcribe: With no transcript, have Whisper hear the words around each interruption, for its type.
        threshold: The least `score` to report, in place of the checkpoint's thresholds.
        decoding: `"onsets"`, or `"windows"` for the paper's decoding in whole seconds.
        streams: The streams to run on a mixed recording, in place of the processor's.
        batch_size: Chunks of audio encoded at a time.
        progress: Called with the seconds read and the expected duration, which may be `None`.
    """

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        batch_size = kwargs.pop("batch_size", None)
        super().__init__(*args, chunk_batch=batch_size, **kwargs)

    def __call__(self, inputs: Any, *args: Any, batch_size: int | None = None, **kwargs: Any) -> Any:
        run, is_small = super().__call__, partial(self.runs_beside_others, **kwargs)
        return for_each(lambda one: run(one, *args, chunk_batch=batch_size, **kwargs), inputs, KEYS, is_small=is_small)

    def runs_beside_others(self, recording: Any, **options: Any) -> bool:
        """Whether a recording is best given one core. No model may load meanwhile, and no callback change threads."""
        processor, options = self.processor, self._forward_params | options
        if isinstance(processor, PaperProcessor) or self.device.type != "cpu" or "segmentation" not in processor.parts:
            return False
        whisper = "audio" in (options.get("streams") or processor.streams) or self.model.config.sound_labels
        return not (whisper or options.get("transcribe") or options.get("progress")) and is_brief(recording)

    def _sanitize_parameters(  # type: ignore[override]
        self,
        modalities: Sequence[str] | str | None = None,
        transcribe: bool | None = None,
        threshold: float | None = None,
        decoding: str | None = None,
        streams: Sequence[str] | None = None,
        chunk_batch: int | None = None,
        progress: Progress | None = None,
    ) -> tuple[dict[str, Any], dict[str, Any], dict[str, Any]]:
        modalities = [modalities] if isinstance(modalities, str) else modalities
        if modalities is not None and not (modalities and set(modalities) <= set(MODALITIES)):
            raise InputError(f"The modalities are one or more of {list(MODALITIES)}, not {modalities!r}.")
        if threshold is not None and not 0 <= threshold <= 1:
            raise InputError(f"The threshold must be from 0 to 1, not {threshold}.")
        if decoding not in (None, *DECODERS):
            raise InputError(f"The decoding must be one of {list(DECODERS)}, not {decoding!r}.")
        if chunk_batch is not None and chunk_batch < 1:
            raise InputError(f"The batch size must be 1 or more, not {chunk_batch}.")
        chosen, shared = {"modalities": modalities}, {"threshold": threshold, "progress": progress}
        spoken = {"transcribe": transcribe, "decoding": decoding, "streams": streams, "batch_size": chunk_batch}
        return _given(chosen), _given(shared | spoken), _given(chosen | shared)

    def preprocess(  # type: ignore[override]
        self, given: Any, modalities: Sequence[str] = MODALITIES
    ) -> dict[str, Recording]:
        """Leave out what the caller did not ask for."""
        recording = Recording.from_input(given)
        chosen = recording if "audio" in modalities else replace(recording, audio=None, tracks={})
        chosen = chosen if "text" in modalities else replace(chosen, transcript=None)
        if not (chosen.audio or chosen.tracks or chosen.transcript):
            seen = recording.media is not None and has_video(recording.media)
            if not (seen and "video" in modalities):
                lacks = {"audio": "audio track", "text": "transcript", "video": "video track"}
                way_out = '; pass a transcript or modalities=["video"]' if seen else ""
                raise InputError(f"{recording.name} has no {' or '.join(map(lacks.__getitem__, modalities))}{way_out}.")
        if recording.media is not None and "video" in modalities:
            VideoReader(recording.media).check_header()
        return {"recording": chosen}

    def _forward(self, inputs: dict[str, Any], **options: Any) -> dict[str, Any]:  # type: ignore[override]
        self.processor.encoders.device = self.device
        if isinstance(self.processor, PaperProcessor):
            return inputs
        analysis = Analysis(inputs["recording"], self.model, self.processor, **options)
        return inputs | {"conversation": analysis.conversation()}

    def postprocess(  # type: ignore[override]
        self,
        outputs: dict[str, Any],
        modalities: Sequence[str] = (),
        threshold: float | None = None,
        progress: Progress | None = None,
    ) -> DialogueEvents:
        if isinstance(self.processor, PaperProcessor):
            return paper_events(outputs["recording"], self.model, self.processor, modalities or MODALITIES, threshold)
        recording, conversation, asked = outputs["recording"], outputs["conversation"], "video" in modalities
        result, media = self._spoken(recording, conversation), recording.media
        if media is not None and (asked or not modalities):
            options: dict[str, Any] = {"exclude": recording.exclude, "threshold": threshold, "progress": progress}
            result = add_nonverbal(result, media, talk_of(conversation.spurts), self.model, required=asked, **options)
        elif asked:
            raise InputError(f"{recording.name} has no video track.")
        else:
            result.not_analysed[NONVERBAL_LISTENING] = "There is no video." if media is None else "Video was left out."
        result.type_rests_on = conversation.type_rests_on if INTERRUPTION in map(family_of, result.analysed) else None
        return result

    def _spoken(self, recording: Recording, conversation: Conversation) -> DialogueEvents:
        labels, blind = [label for label in self.model.config.labels if label not in CUES], conversation.blind
        events = [event for event in conversation.events if not recording.excludes(event["start"])]
        listening = ((e["speaker"], Span(e["start"], e["end"])) for e in events if e["label"] == VERBAL_LISTENING)
        tracked = [name for name in conversation.sounds if name and recording.tracks]
        return DialogueEvents(
            events,
            analysed=[label for label in labels if family_of(label) not in blind],
            duration=conversation.duration,
            people=talk_times(conversation.spurts, listening, recording.exclude, tracked),
            not_analysed={label: blind[family_of(label)] for label in labels if family_of(label) in blind},
        )
