import pytest

from tests.support import gpu


@pytest.fixture
def exllama(monkeypatch):
    gpu.use_exllama(monkeypatch)
