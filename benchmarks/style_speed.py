"""The speed of speaking style, as ratios to a peer in the same run.

python benchmarks/style_speed.py --video talk.mp4     the video is looped to two minutes
"""

import argparse
import gc
import math
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import av
import numpy as np
import torch
import transformers
from timing import row

from multimodal_dialogue import TNvEForStyleClassification
from multimodal_dialogue.data.style_examples import StyleExamples
from multimodal_dialogue.media.audio import SAMPLE_RATE, read_audio
from multimodal_dialogue.training import StyleRecipe

SECONDS = 120
CLIPS = 784  # 560 for training: about what is left of LVU


def timed(work: Callable[[], object], clock: Callable[[], float]) -> float:
    began = clock()
    work()
    return clock() - began


def looped(source: Path, target: Path) -> Path:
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


def time_video(video: Path, clock: Callable[[], float] = time.perf_counter) -> dict[str, float]:
    """Warm seconds for a two-minute video: the pipeline, with `explain`, and Whisper alone with word times."""
    classify = transformers.pipeline("speaking-style-classification", device="cpu")
    whisper = classify.processor.whisper
    peer = transformers.pipeline("automatic-speech-recognition", whisper["repo_id"], revision=whisper["revision"])
    with tempfile.TemporaryDirectory() as folder:
        long = looped(video, Path(folder, f"long{video.suffix}"))
        sound = read_audio(long)
        classify({"raw": sound[: 8 * SAMPLE_RATE], "sampling_rate": SAMPLE_RATE})
        peer(sound[: 8 * SAMPLE_RATE], return_timestamps="word")
        return {
            "style": timed(lambda: classify(long), clock),
            "explained": timed(lambda: classify(long, explain=True), clock),
            "whisper": timed(lambda: peer(sound, return_timestamps="word"), clock),
        }


def time_training(
    preset: str, epochs: list[int] | None, clock: Callable[[], float] = time.perf_counter
) -> dict[str, float]:
    """Seconds for both stages with their validation and saving, for bare passes, and for those with Adam's steps."""
    with tempfile.TemporaryDirectory() as folder:
        recipe, rng = StyleRecipe(folder, preset, epochs=epochs, quiet=True), np.random.default_rng(0)
        settings = recipe.settings
        sizes = (
            {"text": 768, "audio": 1024, "video": 768}
            if preset == "style"
            else {"text": 1536, "audio": 384, "video": 384}
        )
        widths = {f"{name}_specific": size for name, size in sizes.items()}
        widths |= {f"{name}_invariant": settings["config"]["hidden_size"] for name in sizes}
        examples = StyleExamples.from_rows(
            {key: rng.normal(0, 0.03, (15, width)) for key, width in widths.items()} | {"label": clip % 5}
            for clip in range(CLIPS)
        )
        gc.freeze()  # as the training script does
        seconds = {"recipe": timed(lambda: recipe.train(examples), clock), "passes": 0.0, "steps": 0.0}
    model, training = TNvEForStyleClassification(recipe.model_config(examples)).train(), examples.split("train")
    for stage, count, size in zip((1, 2), settings["epochs"], settings["batch_sizes"], strict=True):
        model.set_stage(stage)
        batch, optimizer = training[:size], torch.optim.AdamW(model.parameters(), 1e-6, fused=True)
        for _ in range(count * math.ceil(len(training) / size)):
            began = clock()
            model(**batch).loss.backward()
            seconds["passes"] += clock() - began
            optimizer.step()
            optimizer.zero_grad()
            seconds["steps"] += clock() - began
    return seconds


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--video", type=Path, help="A video of English talk.")
    parser.add_argument("--no-training", action="store_true")
    parser.add_argument("--cpu-time", action="store_true", help="Count processor seconds, for a busy machine.")
    arguments = parser.parse_args()
    clock = time.process_time if arguments.cpu_time else time.perf_counter
    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    if arguments.video:
        took = time_video(arguments.video, clock)
        for name, work in (("style", "Style of a 2-minute video"), ("explained", "The same, explained")):
            ratio, speed = took["whisper"] / took[name], SECONDS / took[name]
            row(
                work, "Whisper's pipeline with word times", f"{ratio:.1f} times as fast", f"{speed:.0f} times real time"
            )
    for preset, epochs in () if arguments.no_training else (("default", None), ("style", [6, 3])):
        took = time_training(preset, epochs, clock)
        result, stepped = (f"{took['recipe'] / took[part]:.2f} times the time" for part in ("passes", "steps"))
        row(f"Training TNvE, preset `{preset}`", "the bare passes", result, f"{stepped} of passes and optimiser")
