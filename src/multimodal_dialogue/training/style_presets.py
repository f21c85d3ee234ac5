"""Settings for training TNvE. Pairs are for the first and the second stage; `config` holds fields of `TNvEConfig`."""

from typing import Any

PAPER_CONFIG = {"hidden_size": 1024, "hinge": False, "normalize_diff": False}
PAPER = {"batch_sizes": [8, 32], "learning_rates": [4e-6, 4e-4], "weight_decay": 0.0, "standardize": False}

PRESETS: dict[str, dict[str, Any]] = {
    "default": {
        "epochs": [10, 10],
        "batch_sizes": [32, 32],
        "learning_rates": [1e-3, 1e-3],
        "weight_decay": 0.1,
        "standardize": True,
        "config": {"hidden_size": 128, "dropout": 0.3, "label_smoothing": 0.1},
    },
    "style": PAPER | {"epochs": [100, 50], "config": PAPER_CONFIG},
    "relationship": PAPER
    | {
        "epochs": [50, 45],
        "config": PAPER_CONFIG
        | {"margin": 0.2, "diff_weight": 0.8, "recon_weight": 0.1, "selected_shots": {"audio": 6, "video": 1}},
    },
}
# The shipped checkpoint. Hidden shots and soft targets keep it from leaning on the habits of written scenes.
PRESETS["written"] = PRESETS["default"] | {
    "config": {"hidden_size": 128, "dropout": 0.5, "shot_dropout": 0.6, "label_smoothing": 0.2}
}
