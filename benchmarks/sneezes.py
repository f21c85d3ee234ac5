"""Makes annotated talk with sneezes in it, to fine-tune on and to check on.

python benchmarks/sneezes.py FOLDER --ami AMI --icsi MRDA --noise NOISE --real MEETINGS

`own` holds 30 minutes of simulated meetings with the sneezes of ESC-10's folds 1 to 3. `unseen` has other meetings,
voices and sneezes (folds 4 and 5), and `real` has those sneezes in real recordings.
"""

from dataclasses import asdict, dataclass
from pathlib import Path

import numpy as np
from scipy import ndimage
from scipy.io import wavfile
from transformers import HfArgumentParser

from multimodal_dialogue.data.simulation.acoustics import Acoustics
from multimodal_dialogue.formats.event_files import events_as_text, read_events
from multimodal_dialogue.media.audio import SAMPLE_RATE, read_audio
from multimodal_dialogue.timeline import DialogueEvents
from multimodal_dialogue.training import EventSources
from multimodal_dialogue.windows import joined_runs

SECONDS, EVERY = 180, 15


@dataclass
class Options:
    real: Path | None = None


def sneeze_in(path):
    """The clip's loudest sneeze, from where it comes within 20 dB of its peak."""
    clip = read_audio(path)
    power = ndimage.uniform_filter1d(clip**2, SAMPLE_RATE // 50)
    runs = joined_runs(power > power.max() / 100, SAMPLE_RATE / 4, 0)
    first, stop = next(run for run in runs if run[0] <= power.argmax() < run[1])
    return clip[first:stop] / clip[first:stop].std()


def save(path, talk, events, sneezes, rng):
    """A sneeze falls anywhere in each 15 s, from 3 dB under the talk to 9 dB over it."""
    level, talk = talk.std(), talk.copy()
    for first in range(0, len(talk) - (EVERY - 1) * SAMPLE_RATE, EVERY * SAMPLE_RATE):
        sneeze, start = sneezes[rng.integers(len(sneezes))], first + int(rng.uniform(0.5, EVERY - 4) * SAMPLE_RATE)
        talk[start : start + len(sneeze)] += sneeze * level * 10 ** (rng.uniform(-3, 9) / 20)
        events.append({"label": "sneeze", "start": start / SAMPLE_RATE, "end": (start + len(sneeze)) / SAMPLE_RATE})
    path.parent.mkdir(parents=True, exist_ok=True)
    wavfile.write(path.with_name(f"{path.name}.wav"), SAMPLE_RATE, np.int16(talk / np.abs(talk).max() * 30000))
    eaf = path.with_name(f"{path.name}.eaf")
    eaf.write_text(events_as_text(DialogueEvents(events), eaf), encoding="utf-8")


def main(sources, options, folder):
    rng, clips = np.random.default_rng(0), sorted(sources.noise.glob("person_sneeze/*"))
    seen, unseen = ([sneeze_in(clip) for clip in clips if clip.name[0] in folds] for folds in ("123", "45"))
    for name, split, count, sneezes in (("own", "train", 10, seen), ("unseen", "test", 4, unseen)):
        scenes = sources.scenes(split)
        scenes.acoustics = Acoustics([read_audio(path) for path in sources.noise_files(split) if path not in clips])
        scenes.head_counts = {2: 0.3, 99: 0.7}
        for number in range(count):
            scene = scenes.scene([11, number], SECONDS)
            events = [asdict(event) for event in scene.events if event.start >= 0]
            save(folder / name / f"meeting{number}", scene.audio, events, sneezes, rng)
    for path in sorted(options.real.glob("*_mix.flac")) if options.real else ():
        events = list(read_events(path.with_suffix(".events.csv")))
        save(folder / "real" / path.stem, read_audio(path), events, unseen, rng)


if __name__ == "__main__":
    parser = HfArgumentParser((EventSources, Options), description=__doc__)
    parser.add_argument("folder", type=Path)
    sources, options, rest = parser.parse_args_into_dataclasses()
    main(sources, options, rest.folder)
