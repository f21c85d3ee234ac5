import hashlib
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from types import SimpleNamespace

import pytest
from huggingface_hub import constants

from multimodal_dialogue.encoders.face_files import FOLDER_VARIABLE, FaceModelsUnavailable, ModelFile

CONTENT = b"the weights" * 1000


@pytest.fixture
def maker(tmp_path, monkeypatch):
    """A model file on a loopback server, with an empty cache."""
    state = SimpleNamespace(requests=[], status=200, content=CONTENT, cache=tmp_path / "cache")

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            state.requests.append(self.headers)
            self.send_response(state.status)
            self.end_headers()
            self.wfile.write(state.content)

        def log_message(self, *_):
            pass

    monkeypatch.delenv(FOLDER_VARIABLE, raising=False)
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    monkeypatch.setattr(constants, "HF_ASSETS_CACHE", str(state.cache))
    monkeypatch.setattr(constants, "HF_HUB_OFFLINE", False)
    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        url = f"http://127.0.0.1:{server.server_port}/{tmp_path.name}/model.task"
        state.file = ModelFile(url, hashlib.sha256(CONTENT).hexdigest())
        yield state
        server.shutdown()


def test_a_model_is_downloaded_once_with_nothing_about_the_user(maker, monkeypatch):
    monkeypatch.setenv("HF_TOKEN", "made-up")
    assert maker.file.read() == maker.file.read() == CONTENT
    (headers,) = maker.requests
    assert set(headers) <= {"Host", "User-Agent", "Accept", "Accept-Encoding", "Connection"}
    assert ";" not in headers["User-Agent"]


def test_a_damaged_cache_is_fetched_again(maker):
    maker.file.read()
    next(maker.cache.rglob("model.task")).write_bytes(b"cut")
    assert maker.file.read() == CONTENT


@pytest.mark.parametrize(("status", "content", "cause"), [(200, b"a login page", "SHA-256"), (404, b"", "HTTPError")])
def test_a_failed_download_keeps_nothing_and_is_not_repeated_for_each_file(maker, status, content, cause):
    maker.status, maker.content = status, content
    for _ in range(2):
        with pytest.raises(FaceModelsUnavailable, match=f"{cause}.*{FOLDER_VARIABLE}"):
            maker.file.read()
    assert len(maker.requests) == 1 and not [path for path in maker.cache.rglob("*") if path.is_file()]


def test_offline_mode_uses_the_cache_alone(maker, monkeypatch):
    with monkeypatch.context() as offline, pytest.raises(FaceModelsUnavailable, match="HF_HUB_OFFLINE"):
        offline.setattr(constants, "HF_HUB_OFFLINE", True)
        maker.file.read()
    maker.file.read()
    monkeypatch.setattr(constants, "HF_HUB_OFFLINE", True)
    assert maker.file.read() == CONTENT and len(maker.requests) == 1


def test_the_users_folder_comes_first_and_is_checked_too(maker, tmp_path, monkeypatch):
    monkeypatch.setenv(FOLDER_VARIABLE, str(tmp_path))
    (tmp_path / "model.task").write_bytes(CONTENT)
    assert maker.file.read() == CONTENT
    (tmp_path / "model.task").write_bytes(CONTENT[:-1])
    with pytest.raises(FaceModelsUnavailable, match="damaged or another version"):
        maker.file.read()
    assert not maker.requests
