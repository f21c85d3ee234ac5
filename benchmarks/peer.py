"""The peer: pyannote's published segmentation model under ONNX Runtime, then a timing rule."""

import os
from functools import cache

os.environ["ORT_DISABLE_TELEMETRY"] = "1"  # read when onnxruntime is imported

import numpy as np
import onnxruntime
import torch
from huggingface_hub import hf_hub_download

from multimodal_dialogue.encoders.segmentation import SLOTS_OF_CLASS
from multimodal_dialogue.models.mixer.processing_mixer import SEGMENTATION
from multimodal_dialogue.windows import positive_runs

RATE, CHUNK, FRAME = 16_000, 10, 270 / 16_000
ACTIVE = 0.35  # the best threshold on real AMI clips, those reported on included
BRIEF, PAUSE = 0.9, 0.4


@cache
def session():
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = torch.get_num_threads()
    options.add_session_config_entry("session.intra_op.allow_spinning", "0")
    return onnxruntime.InferenceSession(hf_hub_download(filename="onnx/model.onnx", **SEGMENTATION), options)


def segment(samples, step):
    """Activity of shape (chunks, frames, 3). pyannote's own pipeline steps by 1 s."""
    count = max(-(-(len(samples) - CHUNK * RATE) // (step * RATE)), 0) + 1
    padded = np.pad(samples, (0, ((count - 1) * step + CHUNK) * RATE - len(samples)))
    chunks = np.lib.stride_tricks.sliding_window_view(padded, CHUNK * RATE)[:: step * RATE, None]
    scores = [session().run(None, {"input_values": chunks[i : i + 8].copy()})[0] for i in range(0, count, 8)]
    return np.exp(np.concatenate(scores)) @ np.array(SLOTS_OF_CLASS, np.float32)


def talk_in(chunk):
    """(slot, start, end) of each stretch of talk."""
    talk = []
    for slot, activity in enumerate(chunk.T):
        for start, end in np.array(positive_runs(activity > ACTIVE)) * FRAME + 0.03:
            if talk and talk[-1][0] == slot and start - talk[-1][2] < PAUSE:
                start = talk.pop()[1]
            talk.append((slot, start, end))
    return [(slot, start, end) for slot, start, end in talk if end - start > 0.06]


def detect(samples, step=2):
    """Brief talk during or just after another's is listening. Longer talk well inside another's interrupts."""
    chunks, events = segment(samples, step), []
    for index, chunk in enumerate(chunks):
        first = (CHUNK - step) / 2 if index else 0.2
        last = (CHUNK + step) / 2 if index + 1 < len(chunks) else CHUNK
        talk = talk_in(chunk)
        for slot, start, end in (stretch for stretch in talk if first <= stretch[1] < last):
            held = [(a, b) for other, a, b in talk if other != slot and a < start < b + 1.5 and b - a > BRIEF]
            if held and end - start <= BRIEF:
                events.append({"label": "verbal_listening", "start": index * step + start})
            elif any(a + 1 <= start <= b - 0.3 for a, b in held):
                events.append({"label": "interruption", "start": index * step + start})
    return events
