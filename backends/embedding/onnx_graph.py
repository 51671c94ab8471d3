"""Writes a network in ONNX's format, which is a few messages of Protocol Buffers.

The numbers of the fields are those of onnx.proto.
"""

import struct
from typing import Any

from numpy.typing import NDArray

INPUT = "input"
EXTENSIONS = "com.microsoft"  # the domain of ONNX Runtime's own operators
_OPERATOR_SETS = {"": 17, EXTENSIONS: 1}
_FORMAT_VERSION = 8
_ELEMENT_TYPES = {"float32": 1, "uint8": 2}
_FLOAT_ATTRIBUTE = 1
_INTEGER_ATTRIBUTE = 2


class Graph:
    """A network from one table of floats, named `INPUT`, to another. Values are known by name."""

    def __init__(self) -> None:
        self._fields: list[bytes] = []

    def constant(self, array: NDArray[Any]) -> str:
        """Adds an array, and gives its name."""
        name = self._new_name()
        tensor = [
            *(_field(1, size) for size in array.shape),
            _field(2, _ELEMENT_TYPES[array.dtype.name]),
            _field(8, name),
            _field(9, array.tobytes()),
        ]
        self._fields.append(_message(5, *tensor))
        return name

    def apply(self, operator: str, *inputs: str, domain: str = "", **attributes: float) -> str:
        """Adds an operation, and gives the name of its result."""
        name = self._new_name()
        node = [
            *(_field(1, each) for each in inputs),
            _field(2, name),
            _field(4, operator),
            *(_attribute(key, value) for key, value in attributes.items()),
            _field(7, domain),
        ]
        self._fields.append(_message(1, *node))
        return name

    def model(self, output: str) -> bytes:
        """Gives the content of an ONNX file that computes one of the values."""
        tensor_of_floats = _message(2, _message(1, _field(1, _ELEMENT_TYPES["float32"])))
        graph = [
            *self._fields,
            _field(2, "network"),
            _message(11, _field(1, INPUT), tensor_of_floats),
            _message(12, _field(1, output), tensor_of_floats),
        ]
        operator_sets = (
            _message(8, _field(1, domain), _field(2, version))
            for domain, version in _OPERATOR_SETS.items()
        )
        return b"".join([_field(1, _FORMAT_VERSION), _message(7, *graph), *operator_sets])

    def _new_name(self) -> str:
        """Gives a name that no value has yet."""
        return f"value{len(self._fields)}"


def _attribute(name: str, value: float) -> bytes:
    """Encodes a number that an operation is set with."""
    kind = _INTEGER_ATTRIBUTE if isinstance(value, int) else _FLOAT_ATTRIBUTE
    number = 3 if isinstance(value, int) else 2
    return _message(5, _field(1, name), _field(number, value), _field(20, kind))


def _message(number: int, *fields: bytes) -> bytes:
    """Encodes a field that holds other fields."""
    return _field(number, b"".join(fields))


def _field(number: int, value: float | str | bytes) -> bytes:
    """Encodes a field: its number and its kind, and then its value."""
    if isinstance(value, int):
        return _varint(number << 3) + _varint(value)
    if isinstance(value, float):
        return _varint(number << 3 | 5) + struct.pack("<f", value)
    data = value.encode() if isinstance(value, str) else value
    return _varint(number << 3 | 2) + _varint(len(data)) + data


def _varint(number: int) -> bytes:
    """Encodes a number that is not negative, seven bits to a byte."""
    rest, lowest = divmod(number, 128)
    return bytes([lowest + 128]) + _varint(rest) if rest else bytes([lowest])
