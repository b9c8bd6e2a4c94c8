"""The C interface, through ctypes. The structs mirror highwater/c/highwater.h."""

import ctypes
import os
import threading
import weakref
from collections.abc import Mapping
from ctypes import POINTER, byref, c_char_p, c_int, c_size_t, c_uint64, c_void_p, sizeof
from pathlib import Path
from typing import Any

from ._errors import Error, InputError, Problem, UsageError

PACKAGE = Path(__file__).parent
_OK, _BAD_REQUEST, _INTERNAL, _CHECK_FAILED = 0, 4, 6, 7
_UNKNOWN = 2**64 - 1


def _struct(*groups: tuple[str, Any]) -> Any:
    """Each group is the names of some fields, and their type."""
    fields = [(name, kind) for names, kind in groups for name in names.split()]
    return type("Struct", (ctypes.Structure,), {"_fields_": fields})


_SIZE = ("struct_size", c_size_t)
_Error = _struct(_SIZE, ("line column", c_uint64), ("file message", ctypes.c_char * 1024))
_Input = _struct(
    _SIZE,
    ("path bytes", c_char_p),
    ("size", c_size_t),
    ("module_bytes", c_char_p),
    ("module_size", c_size_t),
    ("name backend module_name", c_char_p),
)
_Value = _struct(
    ("id allocation color offset size", c_uint64), ("name shape kind opcode op_name source argument", c_char_p)
)
_Range = _struct(("value_id start end", c_uint64))
_OnValue = ctypes.CFUNCTYPE(c_int, c_void_p, POINTER(_Value))
_OnRange = ctypes.CFUNCTYPE(c_int, c_void_p, POINTER(_Range))
_Visitor = _struct(
    _SIZE, ("context allocation", c_void_p), ("value", _OnValue), ("live_range", _OnRange), ("phase", c_void_p)
)
_Writer = ctypes.CFUNCTYPE(c_int, c_void_p, c_void_p, c_size_t)
_Question = _struct(
    _SIZE,
    ("answer", c_char_p),
    ("options", POINTER(c_char_p)),
    ("against", c_void_p),
    ("write", _Writer),
    ("context", c_void_p),
)

_c = ctypes.CDLL(str(next(path for path in PACKAGE.glob("*highwater.*") if path.suffix in (".so", ".dylib", ".dll"))))
_c.highwater_version.restype = c_char_p


def _text(raw: bytes) -> str:
    return raw.decode("utf-8", "replace")


def _c_string(text: str | None) -> bytes | None:
    if text is not None and "\0" in text:
        raise UsageError(f"{text!r} has a zero byte in it")
    return None if text is None else os.fsencode(text)


def _problem(error: Any) -> Problem:
    return Problem(_text(error.file), error.line or None, error.column or None, _text(error.message))


def _call(function: Any, *arguments: Any) -> None:
    error = _Error(sizeof(_Error))
    status = function(*arguments, byref(error))
    if status == _BAD_REQUEST:
        raise UsageError(str(_problem(error)))
    if status not in (_OK, _CHECK_FAILED):  # a failed check is an answer
        raise Error(str(_problem(error))) if status == _INTERNAL else InputError(_problem(error))


def version() -> str:
    return _text(_c.highwater_version())


def size_in_bytes(size: int | str) -> int:
    """An integer counts bytes, and a string needs its unit."""
    if isinstance(size, str):
        count = c_uint64()
        _call(_c.highwater_parse_budget, _c_string(size), byref(count))
        return count.value
    if not isinstance(size, int) or not 0 <= size < _UNKNOWN:
        raise UsageError(f"expected a whole number of bytes, or a size such as '16GiB', and got {size!r}")
    return size


class Handle:
    """An open report. ctypes lets other threads run during a call, so a lock keeps it to one at a time."""

    def __init__(
        self,
        *,
        path: str | None = None,
        data: bytes | None = None,
        module_data: bytes | None = None,
        name: str | None = None,
        backend: str | None = None,
        module: str | None = None,
    ) -> None:
        given = _Input(
            sizeof(_Input),
            _c_string(path),
            data,
            len(data or b""),
            module_data,
            len(module_data or b""),
            _c_string(name),
            _c_string(backend),
            _c_string(module),
        )
        self._pointer = c_void_p()
        self._lock = threading.Lock()
        _call(_c.highwater_open, byref(given), byref(self._pointer))
        weakref.finalize(self, _c.highwater_close, self._pointer).atexit = False  # a thread may still be using it

    def problems(self) -> list[Problem]:
        found: list[Problem] = []
        error = _Error(sizeof(_Error))
        while _c.highwater_get_problem(self._pointer, c_size_t(len(found)), byref(error)):
            found.append(_problem(error))
        return found

    def ask(self, answer: str, options: Mapping[str, object], against: "Handle | None" = None) -> bytes:
        """Options that are None are left out."""
        words = [_c_string(str(word)) for pair in options.items() if pair[1] is not None for word in pair]
        pieces: list[bytes] = []

        def write(_context: int, start: int, size: int) -> int:
            pieces.append(ctypes.string_at(start, size))
            return 0

        question = _Question(
            sizeof(_Question),
            answer.encode(),
            (c_char_p * (len(words) + 1))(*words),
            against and against._pointer,
            _Writer(write),
        )
        with self._lock:
            _call(_c.highwater_ask, self._pointer, byref(question))
        return b"".join(pieces)

    def values(self) -> list[dict[str, Any]]:
        rows: list[dict[str, Any]] = []

        def on_value(_context: int, item: Any) -> int:
            fields = {name: getattr(item[0], name) for name, _ in _Value._fields_}
            rows.append({name: (_text(raw) or None) if isinstance(raw, bytes) else raw for name, raw in fields.items()})
            return 0

        def on_range(_context: int, item: Any) -> int:
            rows[-1].update(start=item[0].start, end=item[0].end)
            return 0

        with self._lock:
            _call(
                _c.highwater_visit,
                self._pointer,
                byref(_Visitor(sizeof(_Visitor), None, None, _OnValue(on_value), _OnRange(on_range))),
            )
        return rows
