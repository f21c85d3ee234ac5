"""The ICSI Meeting Corpus (Janin et al. 2003), from the MRDA dialogue acts (Shriberg et al. 2004)."""

import re
from pathlib import Path

from .labelling import Act, ActWord, Meeting, find_spurts, label_meeting

LISTENING = {"b", "bk", "ba", "bh", "aa"}
OBJECTING = {"ar", "arp", "nd", "ng", "bc"}
GRABBING = {"fg", "tc"}
SUPPORTING = {"2", "aa", "aap", "na", "ba", "bk", "bu", "br", "bs"}
ASKING = {"qy", "qw", "qr", "qrr", "qo"}


def read_icsi_meeting(folder: str | Path, name: str) -> Meeting:
    """Read and label one meeting.

    Args:
        folder: The folder of MRDA's `.dadb` files.
        name: A meeting such as `Bed003`.
    """
    words = []
    for line in (Path(folder) / f"{name}.dadb").read_text(encoding="latin-1").splitlines():
        fields = line.split(",")
        timed_words, act, speaker = fields[4], _act(fields[5]), fields[7]
        for start, end, text in re.findall(r"([\d.]+)\+([\d.]+)\+([^|]*)", timed_words):
            words.append(ActWord(float(start), float(end), speaker, text, act))
    return label_meeting(name, find_spurts(words))


def _act(label: str) -> Act | None:
    if not label:
        return None
    tags = set(re.split(r"[|^.:]", label))
    return Act(
        listens=bool(tags & LISTENING) and not tags & OBJECTING,
        contests=bool(tags & (OBJECTING | GRABBING)),
        supports=bool(tags & SUPPORTING),
        asks=bool(tags & ASKING) and not tags & {"f", "bh"},  # "right?" and "really?" ask for nothing
        broken_off="%-" in tags,
    )
