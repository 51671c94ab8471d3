import keyring
import pytest

from taleloom.backends.remote import address
from tests.support import servers, tiny


@pytest.fixture(autouse=True)
def stored_keys(home, monkeypatch):
    """Stands in for the system's keyring."""
    stored = {}
    monkeypatch.delenv(address.KEY_VARIABLE, raising=False)
    monkeypatch.setattr(address, "_typed_keys", {})
    monkeypatch.setattr(keyring, "get_password", lambda *entry: stored.get(entry))
    monkeypatch.setattr(keyring, "set_password", lambda a, b, key: stored.update({(a, b): key}))
    return stored


@pytest.fixture(scope="session")
def tokenizers(tmp_path_factory):
    kinds = ["byte-level", "sentencepiece"]
    return {k: tiny.plain(tmp_path_factory.mktemp(k), tokenizer=k).folder for k in kinds}


@pytest.fixture
def vllm(tokenizers, request):
    with servers.FakeVllm(tokenizers[getattr(request, "param", "byte-level")]) as server:
        yield server
