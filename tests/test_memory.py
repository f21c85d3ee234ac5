import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from multimodal_dialogue.memory import Rows


@given(st.lists(st.integers(0, 30_000), max_size=6))
def test_rows_hold_all_that_was_added(counts):
    whole, rows = np.random.default_rng(0).random((sum(counts), 3)), Rows(np.float16, 3)
    for part in np.split(whole, np.cumsum(counts, dtype=int)):
        rows.add(part)
    assert len(rows) == len(whole)
    np.testing.assert_array_equal(rows.array(), whole.astype(np.float16))
