"""The servers that are running on this computer."""

import os
import socket
from collections.abc import Iterator
from contextlib import suppress
from typing import NamedTuple

from taleloom.backends.remote.address import Address
from taleloom.backends.system.errors import TaleloomError

PORTS_VARIABLE = "TALELOOM_SERVER_PORTS"
USUAL_PORTS = "5001, 5000, 11434, 1234, 8080, 8000"
HOST = "127.0.0.1"
KNOCK_SECONDS = 0.2  # Windows takes seconds to refuse
ANSWER_SECONDS = 2
MOST_MODELS = 50  # of one server


class Offer(NamedTuple):
    """A model that a server on this computer offers."""

    address: Address
    server_title: str
    destination: str


def nearby_models() -> Iterator[Offer]:
    """Yields the models of the servers that answer on the usual ports.

    No key is sent, since anything may be listening there.
    """
    for port in _listening_ports():
        from taleloom.backends.remote.connection import Connection, answer_seconds
        from taleloom.backends.remote.finding import models_at

        answer_seconds.set(ANSWER_SECONDS)
        with suppress(TaleloomError):
            connection = Connection(f"http://{HOST}:{port}", keyless=True)
            kind, cards = models_at(connection)
            for card in cards[:MOST_MODELS]:
                address = Address(connection.root, card["id"])
                yield Offer(address, kind.title, kind(connection, card).destination)


def _listening_ports() -> Iterator[int]:
    """Yields those of the usual ports on which another program listens.

    This process's own are left out, or its server would be offered the very model that it serves.
    """
    import psutil

    given = os.environ.get(PORTS_VARIABLE, USUAL_PORTS).replace(",", " ").split()
    own = {each.laddr.port for each in psutil.Process().net_connections("tcp") if not each.raddr}
    for port in (int(word) for word in given if word.isdecimal() and int(word) not in own):
        try:
            socket.create_connection((HOST, port), KNOCK_SECONDS).close()
        except (OSError, OverflowError):
            continue
        yield port
