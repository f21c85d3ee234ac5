import sys

import pytest

from multimodal_dialogue.encoders.face_files import FOLDER_VARIABLE


@pytest.fixture(scope="package")
def videos(data):
    """The folder of real videos, with the face models taken from beside it."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv(FOLDER_VARIABLE, str(data.parent / "models" / "faces"))
        yield data / "video"


@pytest.fixture(scope="package")
def scripts(root):
    sys.path.insert(0, str(root / "benchmarks"))
    import faces_scripts

    sys.path.pop(0)
    return faces_scripts


@pytest.fixture(scope="package")
def performers(videos, scripts):
    return [scripts.Performer(clip) for clip in sorted(videos.glob("grid/*.mpg"))]


@pytest.fixture(scope="package")
def puppets(performers):
    return [performer.puppet(performer.rest) for performer in performers]
