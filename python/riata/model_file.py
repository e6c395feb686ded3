"""Reading and writing model files. The format is described in docs/model-format.md."""

import json
import os
from collections.abc import Callable
from contextlib import suppress
from typing import Any, TypeVar

import numpy as np

from riata import _core
from riata._schema import Level, Schema
from riata.model import Model, Output, class_type

_FORMAT = "riata-model"
_LABEL_READERS: dict[str, Callable[[str], object]] = {
    "str": str,
    "int": int,
    "float": float,
    "bool": {"True": True, "False": False}.__getitem__,
}
_Value = TypeVar("_Value")


class ModelFileError(ValueError):
    """A model file is truncated, inconsistent, or from a newer riata."""


def _text_of(model: Model) -> str:
    label_type = class_type(model.classes)
    if label_type and label_type not in _LABEL_READERS:
        raise ValueError(f"Classes of the type {label_type} cannot be saved: use text or numbers")
    fields = {
        "format": _FORMAT,
        "version": _core.FORMAT_VERSION,
        "checksum": model._parts.checksum(),
        "link": model.link,
        "features": model.n_features,
        "classes": model._class_texts(),
        "class_type": label_type,
        "columns": [
            {"name": name, "levels": levels, "missing_level": has_missing}
            for name, levels, has_missing in model._columns()
        ],
        "outputs": [
            {"intercept": intercept, "features": features.tolist(), "values": values.tolist()}
            for intercept, features, values in model._outputs
        ],
    }
    return json.dumps(fields, indent=1) + "\n"


def save(model: Model, path: str | os.PathLike[str]) -> None:
    text = _text_of(model)
    target = os.path.realpath(path)
    # In the same folder, because only there is replacing a file atomic.
    scratch = os.path.join(os.path.dirname(target), f".riata-{os.urandom(8).hex()}.tmp")
    try:
        with open(scratch, "x", encoding="ascii") as file:
            with suppress(FileNotFoundError):
                os.chmod(scratch, os.stat(target).st_mode)
            file.write(text)
            file.flush()
            os.fsync(file.fileno())
        os.replace(scratch, target)
    except OSError as error:
        raise OSError(error.errno, error.strerror, os.fspath(path)) from error
    finally:
        with suppress(OSError):
            os.remove(scratch)


def _field(entry: Any, key: str, kind: type[_Value]) -> _Value:
    if type(entry) is not dict or type(entry.get(key)) is not kind:
        raise ValueError(f"{key!r} is missing or is not of the type {kind.__name__}")
    value: _Value = entry[key]
    return value


def _list(entry: Any, key: str, *kinds: type) -> list[Any]:
    values = _field(entry, key, list)
    if not set(map(type, values)) <= set(kinds):
        raise ValueError(f"{key!r} holds a value that is not of the type {kinds[0].__name__}")
    return values


def _read_version_1(fields: dict[str, Any]) -> Model:
    outputs = [
        Output(
            float(
                _field(entry, "intercept", int if type(entry.get("intercept")) is int else float)
            ),
            np.array(_list(entry, "features", int), np.intp),
            np.array(_list(entry, "values", float, int), np.float64),
        )
        for entry in _list(fields, "outputs", dict)
    ]
    columns = [
        (
            _field(entry, "name", str),
            _list(entry, "levels", str),
            _field(entry, "missing_level", bool),
        )
        for entry in _list(fields, "columns", dict)
    ]
    features, link = _field(fields, "features", int), _field(fields, "link", str)
    labels, label_type = _list(fields, "classes", str), _field(fields, "class_type", str)
    parts = _core.Parts(int(np.intp(features)), outputs, link, columns, labels, label_type)
    parts.check()
    if parts.checksum() != _field(fields, "checksum", str):
        raise ValueError("the checksum does not match the contents")

    levels: tuple[tuple[Level, ...] | None, ...] = tuple(
        (*texts, *[None] * has_missing) or None for _, texts, has_missing in columns
    )
    names = tuple(name for name, _, _ in columns)
    schema = (
        Schema(len(names), names, levels if any(levels) else None) if names else Schema(features)
    )
    classes = np.array([_LABEL_READERS[label_type](label) for label in labels]) if labels else None
    return Model(outputs, schema, link, classes)


def _ends_early(error: Exception) -> bool:
    """Whether the parser stopped inside the last token, with nothing after it."""
    if not isinstance(error, json.JSONDecodeError):
        return isinstance(error, UnicodeDecodeError) and error.reason == "unexpected end of data"
    rest = error.doc[error.pos :]
    is_object = error.doc.lstrip()[:1] in ("", "{") and not error.msg.startswith("Extra data")
    return is_object and (error.msg.startswith("Unterminated") or not set(rest) & set(" ,:}]"))


def load(path: str | os.PathLike[str]) -> Model:
    """Read a model that `Model.save` wrote. This imports neither SciPy nor scikit-learn.

    Raises `ModelFileError`, which is a `ValueError`, and says whether the file is truncated,
    inconsistent or from a newer riata.
    """
    with open(path, "rb") as file:
        contents = file.read()
    try:
        fields = json.loads(contents)
    except (ValueError, RecursionError) as error:
        if _ends_early(error):
            raise ModelFileError(f"The model file {path} is truncated") from error
        raise ModelFileError(f"The model file {path} is not valid JSON: {error}") from error
    if type(fields) is not dict or fields.get("format") != _FORMAT:
        raise ModelFileError(f"{path} is not a riata model file")
    version = fields.get("version")
    if type(version) is int and version > _core.FORMAT_VERSION:
        raise ModelFileError(
            f"The model file {path} has the format version {version}, which is newer than this "
            "riata reads: upgrade riata"
        )
    try:
        if _field(fields, "version", int) < 1:
            raise ValueError(f"there is no format version {version}")
        return _read_version_1(fields)
    except (ValueError, OverflowError, KeyError, TypeError) as error:
        raise ModelFileError(f"The model file {path} is inconsistent: {error}") from error
