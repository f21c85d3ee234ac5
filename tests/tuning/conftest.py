import base64
import gc
import hashlib
import json
import os
import runpy
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from urllib.parse import unquote, urlsplit

import pytest
from huggingface_hub import constants

from multimodal_dialogue.data.own_labels import load_annotated
from multimodal_dialogue.training.fine_tuning import EventFineTuning


@pytest.fixture(scope="session", autouse=True)
def quick_collection():
    """Each Trainer collects garbage, and going through the imported libraries outlasts a short stage."""
    gc.freeze()


@pytest.fixture(scope="session")
def maker(root):
    return runpy.run_path(root / "examples" / "make_practice_recordings.py")


@pytest.fixture(scope="session")
def practice(maker, tmp_path_factory):
    maker["main"](folder := tmp_path_factory.mktemp("practice"))
    return folder


@pytest.fixture(scope="session")
def work(tmp_path_factory):
    """An output folder whose features the tests share."""
    return tmp_path_factory.mktemp("work")


@pytest.fixture(scope="session")
def output(work, tmp_path_factory):
    def make():
        (work / "features").mkdir(exist_ok=True)
        (folder := tmp_path_factory.mktemp("output")).joinpath("features").symlink_to(work / "features")
        return folder

    return make


@pytest.fixture(scope="session")
def tuned(practice, work):
    """Has learned `whistle`. The known labels have too few events for `min_events`."""
    return EventFineTuning(work, steps=60, min_events=16).run(_whistles_only(load_annotated(practice)))


def _whistles_only(dataset):
    return dataset.map(lambda row: {"events": [e for e in row["events"] if e["label"] == "whistle"]})


class HubStandIn(BaseHTTPRequestHandler):
    """As much of the Hub as its client needs to create, upload to and download from a repository."""

    def log_message(self, *args):
        pass

    def answer(self, body, status=200, **headers):
        body = body if isinstance(body, bytes) else json.dumps(body).encode()
        self.send_response(status)
        for name, value in ({"Content-Length": len(body)} | headers).items():
            self.send_header(name.replace("_", "-"), str(value))
        self.end_headers()
        self.wfile.write(body if self.command != "HEAD" else b"")

    def do_POST(self):
        body, parts = self.rfile.read(int(self.headers.get("Content-Length", 0))), self.path.split("?")[0].split("/")
        name, hub = "/".join(parts[3:5]), self.server
        if parts[-1] == "create":
            asked = json.loads(body)
            hub.commits.setdefault(name := f"{asked['organization']}/{asked['name']}", [])
            hub.private.setdefault(name, bool(asked.get("private")) or asked.get("visibility") == "private")
            self.answer({"url": f"{hub.url}/{name}"})
        elif "preupload" in parts:
            mode = {"uploadMode": "regular", "shouldIgnore": False}
            self.answer({"files": [{"path": file["path"], **mode} for file in json.loads(body)["files"]]})
        elif "commit" in parts:
            files = (line["value"] for line in map(json.loads, body.splitlines()) if line["key"] == "file")
            hub.commits[name].append({file["path"]: base64.b64decode(file["content"]) for file in files})
            self.answer({"commitUrl": f"{hub.url}/{name}/commit/{self.sha(name)}", "commitOid": self.sha(name)})
        else:
            self.answer({})

    def sha(self, name):
        return hashlib.sha1(f"{name}{len(self.server.commits[name])}".encode()).hexdigest()

    def do_GET(self):
        parts = unquote(urlsplit(self.path).path).split("/")[1:]
        name = "/".join(parts[2:4] if parts[0] == "api" else parts[:2])
        if name not in self.server.commits:
            return self.answer({}, 404, X_Error_Code="EntryNotFound")
        files = {path: content for commit in self.server.commits[name] for path, content in commit.items()}
        if parts[0] == "api" and "tree" in parts:
            own = (path for path in files if path.startswith("/".join(parts[6:])))
            return self.answer([{"type": "file", "path": path, "size": len(files[path]), "oid": "0"} for path in own])
        if parts[0] == "api":
            info = {"id": name, "sha": self.sha(name), "private": self.server.private[name]}
            return self.answer(info | {"siblings": [{"rfilename": path} for path in files]})
        if (content := files.get("/".join(parts[4:]))) is None:
            return self.answer({}, 404, X_Error_Code="EntryNotFound", X_Repo_Commit=self.sha(name))
        return self.answer(content, ETag=hashlib.sha1(content).hexdigest(), X_Repo_Commit=self.sha(name))

    do_HEAD = do_GET


@pytest.fixture(scope="session")
def hub(root, tmp_path_factory):
    """The stand-in on loopback. `hub.python(...)` runs a process whose Hub it is, with the encoders at hand."""
    server, home = ThreadingHTTPServer(("127.0.0.1", 0), HubStandIn), tmp_path_factory.mktemp("hf_home")
    server.commits, server.private, server.url = {}, {}, f"http://127.0.0.1:{server.server_port}"
    (home / "hub").mkdir()

    def python(*arguments):
        for model in Path(constants.HF_HUB_CACHE).glob("models--*"):
            if not (home / "hub" / model.name).exists():
                (home / "hub" / model.name).symlink_to(model)
        own = {"HF_ENDPOINT": server.url, "HF_HOME": home, "HF_HUB_CACHE": home / "hub", "HF_TOKEN": "stand-in"}
        own |= {"HF_MODULES_CACHE": home / "modules", "NO_PROXY": "127.0.0.1", "HF_HUB_DISABLE_TELEMETRY": "1"}
        command, environment = [sys.executable, *map(str, arguments)], os.environ | {k: str(v) for k, v in own.items()}
        done = subprocess.run(
            command, env=environment, cwd=root, capture_output=True, text=True, stdin=subprocess.DEVNULL
        )
        assert done.returncode == 0, done.stderr
        return done.stdout

    server.python = python
    threading.Thread(target=server.serve_forever, daemon=True).start()
    yield server
    server.shutdown()
