"""Checks that a batch that is killed halfway and run again ends as a clean run does, with one process and with two.

python benchmarks/batch_kills.py [RECORDING] [--count 200]
"""

import argparse
import socket
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import psutil

from multimodal_dialogue.media.audio import SAMPLE_RATE, read_audio
from multimodal_dialogue.media.encoding import write_audio

SAMPLE = Path(__file__).parents[1] / "examples" / "sample_conversation.opus"
FORMS = [("wav", "wav", "pcm_s16le"), ("MP3", "mp3", "libmp3lame"), ("m4a", "ipod", "aac"), ("flac", "flac", "flac")]
TRANSCRIPT = (
    "WEBVTT\n\n00:00.000 --> 00:06.000\n<v Ann>So we took the early train\n\n00:02.500 --> 00:03.000\n<v Bo>Mm-hmm\n"
)


def make_recordings(folder, source, count):
    """In two folders, whose files share names. One in twenty is bad, and one in ten is a transcript."""
    samples = read_audio(source)
    for number in range(count):
        stem = folder / f"day{number % 2}" / f"call{number // 2}"
        stem.parent.mkdir(parents=True, exist_ok=True)
        if number % 20 == 7:
            stem.with_suffix(".mp4").write_bytes(b"not a recording" * (number // 20))
        elif number % 10 == 2:
            stem.with_suffix(".vtt").write_text(TRANSCRIPT)
        else:
            suffix, container, codec = FORMS[number // 2 % len(FORMS)]
            clip = samples[number * 2000 :][: (3 + number % 7) * SAMPLE_RATE]
            write_audio(stem.with_suffix(f".{suffix}"), clip, container, codec)


def start(folder, output, processes):
    launcher = []
    if processes > 1:
        with socket.create_server(("127.0.0.1", 0)) as free:
            port = free.getsockname()[1]
        launcher = (
            f"-m accelerate.commands.launch --multi_gpu --num_processes {processes} --main_process_port {port}".split()
        )
    command = [
        sys.executable,
        *launcher,
        "-m",
        "multimodal_dialogue_cli",
        "events",
        "in",
        "-o",
        output,
        "-f",
        "json,eaf",
    ]
    return psutil.Popen(command, cwd=folder, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True)


def contents(folder):
    return {path.relative_to(folder): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("recording", nargs="?", default=SAMPLE)
    parser.add_argument("--count", type=int, default=200)
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        make_recordings(folder / "in", arguments.recording, arguments.count)
        print("Clean:", start(folder, "clean", 1).communicate()[0].strip(), flush=True)
        for processes in (1, 2):
            output = folder / f"killed{processes}"
            run = start(folder, output.name, processes)
            while run.poll() is None and len(list(output.glob("*.json"))) < arguments.count // 2:
                time.sleep(0.05)
            (run.children()[-1] if processes > 1 else run).kill()
            run.communicate()
            again = start(folder, output.name, processes).communicate()[0].strip()
            same = contents(output) == contents(folder / "clean")
            print(
                f"{processes} process(es), one killed, then: {again} The same bytes as the clean run: {same}",
                flush=True,
            )
            assert same


if __name__ == "__main__":
    main()
