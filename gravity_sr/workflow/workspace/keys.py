"""Digests of content, which name the pieces of a run."""

import dataclasses
import hashlib
from collections.abc import Iterable, Mapping, Sequence, Set
from datetime import date, timedelta
from enum import Enum
from typing import Any

import numpy as np
import pandas as pd
from pydantic import BaseModel

from gravity_sr import __version__


def digest(*parts: Any) -> str:
    """Hash scalars, arrays, tables, collections, dataclasses and pydantic models by content.

    A field with `compare=False` or `repr=False` is skipped, as suits a file's location. Anything
    else, such as a path or a function, says nothing of its content and raises TypeError.
    """
    return _hashed((__version__, *parts)).hex()[:32]


def _hashed(value: Any) -> bytes:
    kind, parts = _content(value)
    hasher = hashlib.sha256(f"{kind}:".encode())
    for part in parts:
        hasher.update(part)
    return hasher.digest()


def _content(value: Any) -> tuple[str, Iterable[bytes]]:
    """Return what kind of thing a value is, and its bytes or the digests of its members."""
    match value:
        case Enum():
            return _content(value.value)
        case np.generic():
            return _content(value.item())
        case None | int() | float() | complex() | str() | bytes() | date() | timedelta():
            return type(value).__name__, [ascii(value).encode()]
        case np.ndarray() if value.dtype.hasobject:
            return f"array {value.shape}", map(_hashed, value.ravel())
        case np.ndarray():
            return f"array {value.dtype} {value.shape}", [value.tobytes()]
        case pd.Series():
            rows = pd.util.hash_pandas_object(value, index=False).to_numpy()
            return f"column {value.name!a} {value.dtype}", [rows.tobytes()]
        case pd.DataFrame():
            return "table", (_hashed(column) for _, column in value.items())
        case Mapping():
            return "mapping", sorted(map(_hashed, value.items()))
        case Set():
            return "set", sorted(map(_hashed, value))
        case Sequence():
            return "sequence", map(_hashed, value)
        case BaseModel():
            names = [name for name, field in type(value).model_fields.items() if field.repr]
        case _ if dataclasses.is_dataclass(type(value)):
            names = [f.name for f in dataclasses.fields(value) if f.compare and f.repr]
        case _:
            raise TypeError(f"a {type(value).__name__} has no content to make a key of")
    return type(value).__name__, [_hashed({name: getattr(value, name) for name in names})]
