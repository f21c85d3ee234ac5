"""The version of each stored format."""

from .errors import InputError

CHECKPOINT_VERSION = 1
FEATURES_VERSION = 1
EVENT_FILE_VERSION = 1
RECORD_VERSION = 1
STYLE_FILE_VERSION = 1


def check_version(name: str, found: object, supported: int) -> None:
    if not isinstance(found, int) or found > supported:
        raise InputError(
            f"{name} has format version {found!r}, and this release reads up to {supported}; "
            "upgrade multimodal-dialogue."
        )
