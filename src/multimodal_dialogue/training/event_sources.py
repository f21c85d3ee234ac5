"""Where the event recipe's scenes come from."""

from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

import numpy as np

from ..data.corpora import SOUND, decoded, find_recordings, read_corpus
from ..data.labelling import Meeting
from ..data.scenes import RecordedScenes, Scenes, SimulatedScenes
from ..data.simulation.acoustics import Acoustics
from ..data.simulation.voices import read_voices
from ..data.splits import SPLITS
from ..errors import InputError
from ..media.audio import read_audio

VALIDATION_EVERY = 8
HELD_OUT_NOISE_EVERY = 5


@dataclass
class EventSources:
    """The data of the event recipe. Its three splits share no meeting, and no simulated voice.

    `train` and `validation` are slices of the training meetings, and `test` is the corpora's dev meetings.
    """

    ami: Path | None = field(default=None, metadata={"help": "Folder with AMI's unpacked manual annotations."})
    icsi: Path | None = field(default=None, metadata={"help": "Folder with the .dadb files of ICSI's MRDA."})
    noise: Path | None = field(default=None, metadata={"help": "Folder of sound clips with no speech."})
    recordings: Path | None = field(
        default=None, metadata={"help": "Folder with the meetings' real audio, to train on in place of simulation."}
    )
    meetings: list[str] | None = field(default=None, metadata={"help": "Train on these, not the standard list."})
    cache: Path = field(default=Path("runs/cache"), metadata={"help": "Where voices and decoded audio are kept."})
    kokoro_voices: Path | None = field(
        default=None, metadata={"help": "Folder of Kokoro's .bin voice files, in place of those on the Hub."}
    )

    def _read(self, part: str) -> list[Meeting]:
        folders = {corpus: folder for corpus, folder in (("ami", self.ami), ("icsi", self.icsi)) if folder}
        if not folders:
            raise InputError("Training needs annotations: pass --ami FOLDER, --icsi FOLDER or both.")
        meetings = []
        for corpus, folder in folders.items():
            names = SPLITS[corpus][part]
            if part == "train" and self.meetings:  # ICSI's names, and none of AMI's, start with B
                names = [name for name in self.meetings if name.startswith("B") == (corpus == "icsi")]
            meetings += read_corpus(corpus, folder, names)
        return meetings

    @cached_property
    def _training_meetings(self) -> list[Meeting]:
        meetings = self._read("train")
        if self.recordings:
            recorded = find_recordings(self.recordings, meetings)
            meetings = [meeting for meeting in meetings if meeting.name in recorded]
        if len(meetings) < 2:
            raise InputError("Training needs two meetings or more: one is held out to fit the thresholds.")
        return meetings

    def meetings_of(self, split: str) -> list[Meeting]:
        if split == "test":
            return self._read("dev")
        numbered = enumerate(self._training_meetings)
        return [meeting for index, meeting in numbered if (index % VALIDATION_EVERY == 0) == (split == "validation")]

    def noise_files(self, split: str) -> list[Path]:
        """The noise clips of a split. Every fifth is for `test` alone."""
        files = sorted(path for path in self.noise.rglob("*") if path.suffix.lower() in SOUND) if self.noise else []
        if self.noise and not files:
            raise InputError(f"{self.noise} holds no sound clips.")
        return [path for index, path in enumerate(files) if (index % HELD_OUT_NOISE_EVERY == 0) == (split == "test")]

    def scenes(self, split: str) -> Scenes:
        """The scenes of `train`, `validation` or `test`."""
        self.prepare()
        meetings = self.meetings_of(split)
        acoustics = Acoustics([read_audio(path) for path in self.noise_files(split)])
        if self.recordings:
            recordings = self._decoded(self.recordings, meetings)
            return RecordedScenes([m for m in meetings if m.name in recordings], list(recordings.values()), acoustics)
        return SimulatedScenes(meetings, read_voices(self.cache / "voices" / split), acoustics)

    def prepare(self) -> None:
        """Fill the cache with the decoded recordings, or else with voices."""
        meetings, voices = self._training_meetings, self.cache / "voices"
        if self.recordings:
            self._decoded(self.recordings, meetings)
        elif not voices.exists():
            try:
                from ..data.simulation.synthesis import synthesize_voices
            except ImportError as error:
                raise InputError('Simulating voices needs the synthesis extra: pip install ".[synthesis]".') from error
            synthesize_voices(unfinished := voices.with_suffix(".unfinished"), meetings, self.kokoro_voices)
            unfinished.rename(voices)

    def _decoded(self, folder: Path, meetings: list[Meeting]) -> dict[str, np.ndarray]:
        return {name: decoded(path, self.cache / "audio") for name, path in find_recordings(folder, meetings).items()}
