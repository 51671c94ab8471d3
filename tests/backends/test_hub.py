"""Downloads, by the real client from a hub of our own on loopback."""

import hashlib
import json
import os
import subprocess
import sys
import threading
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from taleloom.backends.hub import files_to_download
from tests.support import tiny

COMMIT = "a" * 40
FIND = """
import sys
from taleloom.backends.errors import Cancelled, TaleloomError
from taleloom.backends.hub import find_checkpoint

shares = []
def progress(stage, done, total):
    shares.append(done / (total or 1))
    if sys.argv[2] == "cancel" and 0.2 < shares[-1] < 0.9:
        raise Cancelled
try:
    found = find_checkpoint(sys.argv[1], progress)
    print(found.format, shares == sorted(shares), max(shares, default=0))
except (Cancelled, TaleloomError) as error:
    print(repr(error))
"""


@pytest.fixture
def hub(tmp_path):
    model = tiny.plain(tmp_path / "model", vocab_size=40_000)  # several chunks to download
    files = {path.name: path.read_bytes() for path in model.folder.iterdir()}
    siblings = [{"rfilename": name, "size": len(data)} for name, data in files.items()]
    pages = {f"/tales/tiny/resolve/main/{name}": data for name, data in files.items()}
    pages["/api/models/tales/tiny"] = json.dumps(
        {"id": "tales/tiny", "siblings": siblings}
    ).encode()

    class Handler(BaseHTTPRequestHandler):
        def do_HEAD(self):
            data = pages.get(self.path.partition("?")[0])
            self.send_response(404 if data is None else 200)
            self.send_header("X-Repo-Commit", COMMIT)
            self.send_header("X-Error-Code", "RepoNotFound" if data is None else "")
            self.send_header("ETag", hashlib.sha1(data or b"").hexdigest())
            self.send_header("Content-Length", len(data or b""))
            self.end_headers()
            return data or b""

        def do_GET(self):
            with suppress(ConnectionError):
                self.wfile.write(self.do_HEAD())

        def log_message(self, *arguments):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever).start()
        own = {
            "HF_ENDPOINT": f"http://127.0.0.1:{server.server_port}",
            "HF_HOME": str(tmp_path / "hf"),
        }
        inherited = {
            name: value for name, value in os.environ.items() if not name.startswith("HF_")
        }

        def find(name, mode="whole"):
            command = [sys.executable, "-c", FIND, name, mode]
            return subprocess.check_output(command, env=inherited | own, text=True).strip()

        server.find = find
        yield server
        server.shutdown()


def test_download_cancel_and_offline(hub):
    assert hub.find("tales/tiny", "cancel") == "Cancelled()"
    assert hub.find("tales/tiny") == "plain True 1.0"
    assert "neither a folder nor a model" in hub.find("tales/absent")
    hub.shutdown()
    hub.server_close()
    assert hub.find("tales/tiny") == "plain True 0"
    assert "could not be downloaded" in hub.find("tales/other")


def test_only_needed_files_are_downloaded():
    needed = ["tokenizer.json", "merges.txt", "model-00001-of-00001.safetensors", "config.json"]
    others = ["consolidated.safetensors", "pytorch_model.bin", "modeling.py", "onnx/config.json"]
    assert list(files_to_download(dict.fromkeys(["config.json", *needed, *others], 1))) == needed
