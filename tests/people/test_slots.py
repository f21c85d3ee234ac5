import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from multimodal_dialogue.people.slots import track_slots


@given(
    st.integers(25, 600) | st.integers(25, 5000), st.sampled_from([1, 2.5, 3, 5]), st.integers(1, 9), st.integers(1, 5)
)
def test_chunks_with_shuffled_slots_are_stitched_back(frames, step, batch_size, pieces):
    rng = np.random.default_rng(frames)
    truth = (rng.random((frames, 3)) < 0.4).astype(np.float32)
    audio = np.repeat(np.arange(frames, dtype=np.float32), 320)  # each sample holds its frame's number

    def segment(chunks):
        return [truth[chunk[::320].astype(int)][:, rng.permutation(3)] for chunk in chunks]

    found = np.concatenate(list(track_slots(np.array_split(audio, pieces), segment, step, batch_size)))
    assert sorted(found.round(4).T.tolist()) == sorted(truth.T.tolist())
