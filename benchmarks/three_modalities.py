"""Makes 15 synthetic videos of a minute, with sound, words and a face, for `examples/paper_table.py`.

python benchmarks/three_modalities.py FOLDER --faces GRID --ami AMI --icsi MRDA --noise NOISE

The sound is a simulated meeting. The words are the real meeting's, at its times; the voices say others. The picture is
a still of a face, which is made to nod at random moments.
"""

from dataclasses import asdict
from functools import cache
from pathlib import Path

import cv2
import numpy as np
from transformers import HfArgumentParser

from multimodal_dialogue.data.simulation.face_video import Puppet
from multimodal_dialogue.formats.table import table_text
from multimodal_dialogue.media.encoding import write_video
from multimodal_dialogue.media.video import VideoReader
from multimodal_dialogue.timeline import NONVERBAL_LISTENING
from multimodal_dialogue.training import EventSources

COUNT, SECONDS, RATE, NOD = 15, 60, 5, 1.6


def poses(clip):
    puppet = Puppet(next(iter(VideoReader(clip))).pixels())
    return cache(lambda pitch: cv2.resize(puppet.posed(pitch), (224, 180), interpolation=cv2.INTER_AREA))


def main(sources, options):
    rng, scenes, faces = (
        np.random.default_rng(0),
        sources.scenes("train"),
        list(map(poses, sorted(options.faces.iterdir()))),
    )
    scenes.head_counts = {99: 1.0}
    options.folder.mkdir(parents=True, exist_ok=True)
    for number in range(COUNT):
        scene, path = scenes.scene([14, number], SECONDS), options.folder / f"meeting{number}.mp4"
        nods = 20 * np.arange(3) + rng.uniform(1, 17, 3)
        since = np.arange(SECONDS * RATE)[:, None] / RATE - nods
        pitches = (12 * np.sin(2 * np.pi * since / NOD) ** 2 * ((since > 0) & (since < NOD))).sum(1)
        pitches += rng.normal(0, 1, len(pitches))
        write_video(path, (faces[number % len(faces)](round(pitch)) for pitch in pitches), RATE, scene.audio)
        events = [asdict(event) for event in scene.events if event.start >= 0]
        events += [{"label": NONVERBAL_LISTENING, "start": start, "end": start + NOD} for start in nods.tolist()]
        path.with_suffix(".events.csv").write_text(table_text(("label", "start", "end", "speaker"), events), "utf-8")
        first, spoken = scene.span.start, (word for spurt in scene.meeting.spurts for word in spurt.words)
        words = [
            vars(w) | {"start": w.start - first, "end": w.end - first}
            for w in spoken
            if first <= w.start < scene.span.end
        ]
        path.with_suffix(".words.csv").write_text(table_text(("speaker", "start", "end", "text"), words), "utf-8")


if __name__ == "__main__":
    parser = HfArgumentParser(EventSources, description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--faces", type=Path, required=True, help="A folder of clips, each of one face.")
    main(*parser.parse_args_into_dataclasses())
