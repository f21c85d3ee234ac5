import numpy as np
import pytest
import torch

from multimodal_dialogue import InputError
from multimodal_dialogue.data.head_gestures import Conduct, read_conduct, read_head_motion
from multimodal_dialogue.data.simulation.face_scenes import FaceScenes
from multimodal_dialogue.encoders.face_traces import PITCH, YAW, frames_in
from multimodal_dialogue.models.mixer import MixerConfig, MixerForDialogueEvents
from multimodal_dialogue.timeline import CUES, Span
from multimodal_dialogue.training.nonverbal_recipe import NonverbalRecipe


def every(period, seconds):
    return [Span(start, start + seconds) for start in range(0, 300, period)]


LISTENER = Conduct(300, nods=every(7, 1), bobs=[], shakes=every(31, 1), turns=[], acknowledgements=[], laughs=[])
SPEAKER = Conduct(300, every(7, 1), every(3, 0.4), [], turns=[Span(-99, 999)], acknowledgements=[], laughs=[])


def test_simulated_nods_move_the_head_and_a_speaker_has_none():
    rng, ratios = np.random.default_rng(0), []
    for _ in range(60):
        scene = FaceScenes([LISTENER], {}).draw(rng)
        assert np.isfinite(scene.values).all() and not FaceScenes([SPEAKER], {}).draw(rng).cues["nod"]
        speed, nodding = np.abs(np.diff(scene.values[:, PITCH])), frames_in(scene.cues["nod"], len(scene.values) - 1)
        if 0 < nodding.mean() < 1:
            ratios.append(speed[nodding].mean() / (speed[~nodding].mean() + 1e-6))
    assert np.median(ratios) > 2


def test_the_stage_learns_faces_and_leaves_speech_as_it_was(tmp_path, monkeypatch):
    monkeypatch.setattr(NonverbalRecipe, "scenes", lambda _: [FaceScenes([LISTENER], {})] * 2)
    before = MixerForDialogueEvents(MixerConfig()).eval()
    recipe = NonverbalRecipe(tmp_path, output_dir=tmp_path, steps=30, batch_size=2, validation_scenes=20)
    after, activity = recipe.train(before), torch.rand(2, 50, 20)
    assert torch.allclose(after(activity).frame_logits[..., :3], before(activity).frame_logits, atol=1e-5)
    assert after.config.labels[3:] == list(CUES) == list(after.config.calibration["video"])
    assert after.config.calibration["video"]["smile"]["slope"] > 0


def test_amis_head_gestures_are_read_with_the_talk(corpora, tmp_path):
    ((first, *others),) = read_conduct(corpora, ["ES2003a", "ES2002b"])  # the second has no such annotation
    assert len(others) == 3 and first.nods[0] == Span(54.52, 55.04) and first.bobs[0] == Span(759.48, 759.76)
    assert first.turns and first.acknowledgements
    with pytest.raises(InputError, match="head gesture"):
        next(read_conduct(tmp_path, ["ES2003a"]))


def test_recorded_motion_moves_about_the_right_axis_and_is_split(data):
    trained, held_back = (read_head_motion(data / "video/head_motion.npz", part) for part in (False, True))
    assert (len(trained["nodding"]), len(held_back["nodding"])) == (480, 320)
    assert trained["nodding"][:, PITCH].std() > 1.5 * trained["nodding"][:, YAW].std()
    assert trained["turning"][:, YAW].std() > 2 * trained["turning"][:, PITCH].std()
