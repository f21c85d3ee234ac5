"""The files of the face models: from a folder that the user names, or downloaded once from their makers."""

import hashlib
import os
import time
from dataclasses import dataclass
from pathlib import Path

from huggingface_hub import constants, hf_hub_url, is_offline_mode

from ..errors import InputError

FOLDER_VARIABLE = "MULTIMODAL_DIALOGUE_MODELS"
TIMEOUT = 15
RETRY_AFTER = 300  # seconds, so that a batch on a machine with no network does not wait again for each file

_failures: dict[str, tuple[float, str]] = {}


class FaceModelsUnavailable(InputError):
    """A face model, or the library that runs it, cannot be had."""


@dataclass(frozen=True)
class ModelFile:
    url: str
    sha256: str

    @property
    def name(self) -> str:
        return self.url.rsplit("/", 1)[1]

    def read(self) -> bytes:
        """The file's bytes, which have the expected hash."""
        folder = os.environ.get(FOLDER_VARIABLE)
        given = Path(folder, self.name).expanduser() if folder else None
        try:
            path = given if given and given.is_file() else self._downloaded()
            content = path.read_bytes()
        except OSError as error:
            raise self._unavailable(f"could not be read ({error.strerror})") from error
        if hashlib.sha256(content).hexdigest() != self.sha256:
            raise self._unavailable(f"at {path} is damaged or another version (its SHA-256 differs)")
        return content

    def _downloaded(self) -> Path:
        # A plain request, where the Hub's client would add the user's token and a description of their machine.
        import pooch

        folder = Path(constants.HF_ASSETS_CACHE, "multimodal-dialogue", self.sha256[:16])
        failed_at, cause = _failures.get(self.url, (-float("inf"), ""))
        if is_offline_mode() or time.monotonic() - failed_at < RETRY_AFTER:
            if (folder / self.name).is_file():
                return folder / self.name
            raise self._unavailable("is not cached, and HF_HUB_OFFLINE is set" if is_offline_mode() else cause)
        try:
            download = pooch.HTTPDownloader(timeout=TIMEOUT, chunk_size=1 << 16)
            return Path(pooch.retrieve(self.url, f"sha256:{self.sha256}", self.name, folder, downloader=download))
        except (OSError, ValueError) as error:
            detail = "its SHA-256 differs" if "SHA256" in str(error) else type(error).__name__
            cause = f"could not be downloaded ({detail})"
            _failures[self.url] = time.monotonic(), cause
            raise self._unavailable(cause) from error

    def _unavailable(self, cause: str) -> FaceModelsUnavailable:
        return FaceModelsUnavailable(
            f"The face model {self.name} {cause}; save {self.url} in a folder and name that in {FOLDER_VARIABLE}."
        )


DETECTOR = ModelFile(
    hf_hub_url("opencv/face_detection_yunet", "face_detection_yunet_2023mar.onnx"),
    "8f2383e4dd3cfbb4553ea8718107fc0423210dc964f9f4280604804ed2552fa4",
)
LANDMARKER = ModelFile(
    "https://storage.googleapis.com/mediapipe-models/face_landmarker/face_landmarker/float16/1/face_landmarker.task",
    "64184e229b263107bc2b804c6625db1341ff2bb731874b0bcc2fe6544e0bc9ff",
)
