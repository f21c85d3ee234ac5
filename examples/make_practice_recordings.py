"""Make six short recordings with ELAN files, to practise fine-tuning on.

python examples/make_practice_recordings.py FOLDER

Each is the synthetic sample conversation with four whistles added. They share their talk, so only the figures for
`whistle` mean anything.
"""

import sys
from pathlib import Path

import numpy as np
from scipy import signal
from scipy.io import wavfile

from multimodal_dialogue.formats.event_files import events_as_text, read_events
from multimodal_dialogue.media.audio import SAMPLE_RATE, read_audio
from multimodal_dialogue.timeline import DialogueEvents

SAMPLE = Path(__file__).with_name("sample_conversation.opus")


def with_whistles(talk: np.ndarray, starts: np.ndarray, rng: np.random.Generator) -> tuple[np.ndarray, list[dict]]:
    sound, events = talk.copy(), []
    for start in starts.round(2).tolist():
        seconds, pitch = round(rng.uniform(0.5, 1), 2), rng.uniform(1200, 2000)
        whistle = signal.chirp(np.arange(int(seconds * SAMPLE_RATE)) / SAMPLE_RATE, pitch, seconds, 1.5 * pitch)
        sound[int(start * SAMPLE_RATE) :][: len(whistle)] += 0.1 * whistle * signal.windows.tukey(len(whistle), 0.2)
        events.append({"label": "whistle", "start": start, "end": start + seconds})
    return sound, events


def main(folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    talk, known, rng = read_audio(SAMPLE), read_events(SAMPLE.with_suffix(".events.csv")), np.random.default_rng(0)
    for number in range(1, 7):
        sound, whistles = with_whistles(talk, 7.5 * np.arange(4) + rng.uniform(0.5, 5, 4), rng)
        wavfile.write(folder / f"call{number}.wav", SAMPLE_RATE, np.int16(sound.clip(-1, 1) * 32767))
        path = folder / f"call{number}.eaf"
        path.write_text(events_as_text(DialogueEvents([*known, *whistles]), path, [path.with_suffix(".wav")]), "utf-8")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
