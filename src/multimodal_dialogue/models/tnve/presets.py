"""The encoders that a processor can start from."""

from typing import Any

WHISPER = {"repo_id": "openai/whisper-base", "revision": "e37978b90ca9030d5170a5c07aadb050351a65bb"}

ENCODER_PRESETS: dict[str, dict[str, Any]] = {
    "default": {
        "specific_encoders": {
            "text": {
                "repo_id": "sentence-transformers/all-mpnet-base-v2",
                "revision": "e8c3b32edf5434bc2275fc9bab85f82640a19130",
                "layers": [6, 12],
            },
            "audio": {"repo_id": "openai/whisper-tiny", "revision": "169d4a4341b33bc18d8881c4b69c2e104e1cc0af"},
            "video": {
                "repo_id": "facebook/dinov2-small",
                "revision": "ed25f3a31f01632728cabb09d1542f84ab7b0056",
                "frames": 2,
            },
        },
    },
    "paper": {
        "specific_encoders": {
            "text": {
                "repo_id": "google-bert/bert-base-uncased",
                "revision": "86b5e0934494bd15c9632b12f734a8a67f723594",
            },
            "audio": {"repo_id": "facebook/wav2vec2-xls-r-300m"},
            "video": {"repo_id": "MCG-NJU/videomae-base", "frames": 16},
        },
        "weigh_words": False,
    },
}
