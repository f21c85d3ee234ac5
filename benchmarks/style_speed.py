"""The speed of speaking style, as a ratio to Whisper's pipeline in the same run.

python benchmarks/style_speed.py VIDEO     the video is looped to two minutes
"""

import argparse
import tempfile
from pathlib import Path

import av
import numpy as np
import transformers
from timing import row, seconds

from multimodal_dialogue import checkpoint
from multimodal_dialogue.media.audio import SAMPLE_RATE, read_audio

SECONDS = 120


def looped(source, target):
    """The video's packets over and over, for two minutes."""
    with av.open(target, "w") as output:
        with av.open(source) as media:
            length, kept = media.duration / av.time_base, (media.streams.video[0], media.streams.audio[0])
            streams = {stream.index: output.add_stream_from_template(stream) for stream in kept}
        for start in np.arange(0, SECONDS, length + 0.1):
            with av.open(source) as media:
                for packet in media.demux():
                    if packet.stream.index in streams and packet.dts is not None:
                        shift = round(start / packet.time_base)
                        packet.pts, packet.dts = packet.pts + shift, packet.dts + shift
                        if packet.dts * packet.time_base < SECONDS:
                            packet.stream = streams[packet.stream.index]
                            output.mux(packet)
    return target


parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("video", type=Path, help="A video of English talk.")
video = parser.parse_args().video
transformers.logging.set_verbosity_error()

classify = transformers.pipeline("speaking-style-classification", checkpoint("style"), device="cpu")
whisper = classify.processor.whisper
peer = transformers.pipeline(
    "automatic-speech-recognition", whisper["repo_id"], revision=whisper["revision"], device="cpu"
)
with tempfile.TemporaryDirectory() as folder:
    long = looped(video, Path(folder, f"long{video.suffix}"))
    sound = read_audio(long)
    classify({"raw": sound[: 8 * SAMPLE_RATE], "sampling_rate": SAMPLE_RATE})
    peer(sound[: 8 * SAMPLE_RATE], return_timestamps="word")
    base = seconds(lambda: peer(sound, return_timestamps="word"), 1)
    for explain, work in ((False, "Style of a 2-minute video"), (True, "The same, explained")):
        taken = seconds(lambda explain=explain: classify(long, explain=explain), 1)
        result, speed = f"{base / taken:.1f} times as fast", f"{SECONDS / taken:.0f} times real time"
        row(work, "Whisper's pipeline with word times", result, speed)
