"""Greedy decoding of Whisper with segment times.

`generate` decodes a batch until its longest row ends, and lets a row that loops run to the length limit.
"""

from dataclasses import dataclass, field
from typing import Any

import torch
from torch import Tensor
from transformers import WhisperTimeStampLogitsProcessor

TICK = 0.02  # seconds from one time stamp token to the next
MAX_REPEATS = 4
LONGEST_LOOP = 24  # tokens
LEAST_LOOP = 12  # "no, no, no, no" is speech; a loop is longer


@dataclass
class Segment:
    """Words between two time stamps. `end` is `None` if the closing one never came."""

    start: float
    end: float | None = None
    tokens: list[int] = field(default_factory=list)
    log_probability: float = 0.0


def without_loop(tokens: list[int]) -> list[int]:
    """The tokens with a loop at their end cut back to its first round."""
    for period in range(1, LONGEST_LOOP + 1):
        rounds = max(MAX_REPEATS, -(-LEAST_LOOP // period))
        if tokens[-period * rounds :] == tokens[-period:] * rounds:
            return tokens[: -period * (rounds - 1)]
    return tokens


def language_chances(model: Any, hidden: Tensor) -> Tensor:
    """For each clip's encoding, the chance of each language in the order of the model's `lang_to_id`."""
    settings = model.generation_config
    start = torch.full((len(hidden), 1), settings.decoder_start_token_id, device=hidden.device)
    logits = model(encoder_outputs=(hidden,), decoder_input_ids=start, use_cache=False).logits[:, 0]
    return logits[:, list(settings.lang_to_id.values())].float().softmax(-1)


def decode(model: Any, hidden: Tensor, prompts: list[list[int]]) -> list[list[Segment]]:
    """The segments of each clip, from the encoder's output `(clips, frames, size)` and prompts of one length."""
    settings = model.generation_config
    first_stamp = settings.no_timestamps_token_id + 1
    stamp_rules = WhisperTimeStampLogitsProcessor(settings, begin_index=len(prompts[0]))
    segments: list[list[Segment]] = [[] for _ in prompts]
    words: list[list[int]] = [[] for _ in prompts]

    def goes_on(row: int, token: int, log_probability: float) -> bool:
        found = segments[row]
        if token >= first_stamp:
            if found and found[-1].end is None and found[-1].tokens:
                found[-1].end = (token - first_stamp) * TICK
            else:
                found.append(Segment((token - first_stamp) * TICK))
        elif token < settings.eos_token_id:
            found[-1].tokens.append(token)
            found[-1].log_probability += log_probability
            words[row].append(token)
            if surplus := len(words[row]) - len(without_loop(words[row])):
                _drop_tokens(found, surplus)
                return False
        return token != settings.eos_token_id

    rows, cache = list(range(len(prompts))), None
    tokens = newest = torch.tensor(prompts, device=hidden.device)
    while rows and tokens.shape[1] < model.config.max_target_positions // 2:
        output = model.get_decoder()(input_ids=newest, encoder_hidden_states=hidden, cache=cache, use_cache=True)
        logits, cache = model.proj_out(output.last_hidden_state[:, -1]).float(), output.cache
        logits[:, settings.suppress_tokens] = -torch.inf
        chances, best = stamp_rules(tokens, logits).log_softmax(-1).max(-1)  # type: ignore[arg-type]
        steps = zip(rows, best.tolist(), chances.tolist(), strict=True)
        kept = [index for index, step in enumerate(steps) if goes_on(*step)]
        tokens = torch.cat([tokens, best[:, None]], dim=1)
        if len(kept) < len(rows):
            rows, tokens, hidden = [rows[index] for index in kept], tokens[kept], hidden[kept]
            cache.batch_select_indices(torch.tensor(kept, dtype=torch.long, device=hidden.device))
        newest = tokens[:, -1:]
    return [[segment for segment in found if segment.tokens] for found in segments]


def _drop_tokens(segments: list[Segment], count: int) -> None:
    for segment in reversed(segments):
        kept = max(len(segment.tokens) - count, 0)
        count -= len(segment.tokens) - kept
        segment.log_probability *= kept / max(len(segment.tokens), 1)
        del segment.tokens[kept:]
