from itertools import chain

import cv2
import numpy as np
import pytest

from multimodal_dialogue.data.simulation.face_video import gallery, shaken
from multimodal_dialogue.encoders.face_traces import X
from multimodal_dialogue.encoders.faces import FaceDetector, load_landmarker
from multimodal_dialogue.media.encoding import write_video
from multimodal_dialogue.media.video import VideoReader
from multimodal_dialogue.people.face_linking import link_tracks
from multimodal_dialogue.people.face_tracks import track_faces


def people_in(path):
    return link_tracks(track_faces(VideoReader(path)))


def seconds_of(people):
    return [[(trace.span.start, trace.span.end) for trace in traces] for traces in people]


def shots(path, *pictures):
    """Each picture for a second."""
    return write_video(path, (picture for picture in pictures for _ in range(10)), 10)


def test_smiles_are_told_from_other_faces_in_photographs(videos, scripts):
    assert scripts.smile_auc(videos / "smiles") >= 0.97


def test_each_angle_follows_the_head_and_pitch_ignores_the_camera(puppets):
    def change(puppet, pixels):
        face, rest = load_landmarker().settled(pixels, puppet.face.region), puppet.face
        return np.array([face.pitch - rest.pitch, face.yaw - rest.yaw, face.roll - rest.roll])

    for angles in 10 * np.eye(3):
        assert np.mean([change(one, one.posed(*angles)) for one in puppets], 0) == pytest.approx(0.8 * angles, abs=2.5)
    assert max(abs(change(one, shaken(one.pixels, 5, 12, 8, 1.1))[0]) for one in puppets) < 1.5


def test_nine_tiles_are_nine_people_in_reading_order_even_with_one_face_twice(puppets, tmp_path):
    tiles = [puppets[index % 6].pixels for index in range(9)]
    people = people_in(shots(tmp_path / "a.mp4", gallery(tiles)))
    assert seconds_of(people) == [[(0, 1)]] * 9
    assert [int(traces[0].values[0, X] * 3 / 1280) for traces in people] == [0, 1, 2] * 3


def test_people_keep_their_number_through_leaving_swapping_and_new_layouts(puppets, tmp_path):
    a, b, c, d, e, _ = (puppet.pixels for puppet in puppets)
    layouts = [a, b, c], [a, None, c], [c, b, a], [], [b], [e, d, c, b, a]
    people = people_in(shots(tmp_path / "a.mp4", *(gallery(tiles or [None], 960, 540) for tiles in layouts)))
    seen = [
        [s for s in range(6) if any(start <= s + 0.5 < end for start, end in spans)] for spans in seconds_of(people)
    ]
    assert seen == [[0, 1, 2, 5], [0, 2, 4, 5], [0, 1, 2, 5], [5], [5]]
    assert sum(trace.span.duration for traces in people for trace in traces) == pytest.approx(14, abs=0.3)


def test_a_cut_to_another_person_in_the_same_place_is_seen(puppets, tmp_path):
    centred = [shaken(one.pixels, 180 - one.face.region.x, 160 - one.face.region.y) for one in puppets]
    order = [0, 3, 1, 5, 2, 4, 0]
    people = people_in(shots(tmp_path / "a.mp4", *(centred[index] for index in order)))
    assert seconds_of(people) == [[(0, 1), (6, 7)], *([(second, second + 1)] for second in range(1, 6))]


def test_a_thumbnail_beside_a_shared_screen_and_a_face_that_fills_the_picture(puppets, tmp_path):
    screen = np.full((1080, 1920, 3), 240, np.uint8)
    screen[:96, -120:] = gallery([puppets[0].pixels], 120, 96)
    close = cv2.resize(puppets[1].pixels[90:280, 80:270], (1080, 1080))
    assert [len(people_in(shots(tmp_path / "a.mp4", picture))) for picture in (screen, close)] == [1, 1]


def test_a_still_screen_is_searched_only_at_first(videos, tmp_path, monkeypatch):
    searches = []
    monkeypatch.setattr(FaceDetector, "__call__", lambda *arguments: searches.append(arguments) or [])
    assert not people_in(write_video(tmp_path / "a.mp4", [np.full((90, 160, 3), 200, np.uint8)] * 60, 1))
    assert 1 <= len(searches) <= 5


def test_real_small_faces_are_followed_alike_on_any_number_of_threads(videos, threads):
    one, three = (threads(count) or people_in(videos / "group_of_five.mp4") for count in (1, 3))
    assert 3 <= len(one) <= 5
    assert all(np.array_equal(a.values, b.values) for a, b in zip(chain(*one), chain(*three), strict=True))


def test_a_hole_in_the_video_is_not_time_in_view(puppets, tmp_path):
    class Holed(VideoReader):
        def __iter__(self):
            return (frame for frame in super().__iter__() if not 0.99 < frame.start < 1.99)

    people = link_tracks(track_faces(Holed(shots(tmp_path / "a.mp4", *[puppets[0].pixels] * 3))))
    assert seconds_of(people) == [[(0, 1), (2, 3)]]
