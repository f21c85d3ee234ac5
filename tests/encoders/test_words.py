import numpy as np
import pytest
import torch

from multimodal_dialogue.timeline import Word
from multimodal_dialogue.turns import Spurt, spurts_of


@pytest.mark.parametrize("count", [1, 37, 4096, 4200])
def test_tagging_in_windows_gives_what_one_pass_gives(detect, count):
    tagger, rng = detect.processor.encoders.part("words"), np.random.default_rng(count)
    starts, texts = rng.uniform(0.3, 1, count).cumsum(), rng.choice(tagger.vocabulary[2:200], count)
    spurts = spurts_of((Word(at, at + 0.3, "A", text) for at, text in zip(starts, texts, strict=True)), Spurt)
    with torch.no_grad():
        whole = tagger(**{name: torch.from_numpy(rows)[None] for name, rows in tagger.inputs(spurts).items()})
    np.testing.assert_allclose(tagger.tag(spurts), whole.logits[0], atol=0.5 if count > 4096 else 1e-3)
