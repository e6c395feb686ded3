"""Saving and loading models."""

import copy
import json
import os
import pickle
import stat
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import riata
from numpy.testing import assert_allclose, assert_array_equal
from riata._schema import Schema

DATA = Path(__file__).parents[1] / "data"
TEXT = (DATA / "version-1.json").read_text("ascii")
FIELDS = json.loads(TEXT)
MODEL = riata.load(DATA / "version-1.json")


@pytest.fixture
def path(tmp_path):
    return tmp_path / "model.json"


@pytest.fixture
def load(path):
    def load(contents):
        path.unlink(missing_ok=True)  # Some file systems flush a file that is overwritten.
        path.write_bytes(contents.encode() if isinstance(contents, str) else contents)
        return riata.load(path)

    return load


def assert_same(first, second):
    assert first.coef.tobytes() == second.coef.tobytes()
    assert np.array(first.intercept).tobytes() == np.array(second.intercept).tobytes()
    assert (first.link, first.columns) == (second.link, second.columns)
    assert first.feature_names == second.feature_names
    assert_array_equal(first.classes, second.classes)


def test_a_version_1_file_gives_its_predictions():
    cases = pd.DataFrame(json.loads((DATA / "version-1-predictions.json").read_bytes()))
    frame = pd.DataFrame(list(cases["record"]), columns=["age", "town", "dose"])
    assert_allclose(MODEL.predict_proba(frame), list(cases["probabilities"]), rtol=1e-13)
    assert list(map(MODEL.predict_one, cases["record"])) == list(cases["class"])


def test_every_bit_survives(path):
    values = np.frombuffer(np.random.default_rng(0).bytes(8 * 5000))
    values = np.r_[values[np.isfinite(values)], 5e-324, np.finfo(float).max, 0.1, 1e22, 0, 3]
    model = riata.Model._of(np.stack([values, values[::-1]]), [-0.0, 1 / 3], Schema(len(values)))
    model.save(path)
    assert_same(riata.load(path), model)


@pytest.mark.parametrize(
    "labels",
    [["a", "b"], ["1", "2"], [False, True], [-3, 2**60 + 1, 2**62], [0.0, 1.0], np.uint8([1, 2])],
)
def test_classes_keep_their_type(labels, path):
    x, y = np.arange(12.0)[:, None], np.repeat(labels, 12 // len(labels))
    estimator = riata.GLMClassifier().fit(x, y)
    estimator.model_.save(path)
    assert repr(riata.load(path).predict(x).tolist()) == repr(estimator.predict(x).tolist())


def test_classes_that_text_cannot_hold_are_refused(path):
    days = np.array(["2020-01-01", "2020-01-02"], "datetime64[D]")
    with pytest.raises(ValueError, match="Classes of the type date cannot be saved"):
        riata.Model._of(np.ones((1, 1)), [0.0], Schema(1), "logit", days).save(path)
    assert not path.exists()


def test_any_text_survives(path):
    texts = [
        "",
        " ",
        'a"b\\',
        "line\nbreak",
        "nul\0",
        "é",
        "e\u0301",
        "🐎",
        "a=b",
        "None",
        "(missing)",
    ]
    frame = pd.DataFrame({name: pd.Categorical([*texts, None]) for name in texts})
    model = riata.Ridge().fit(frame, np.arange(12.0)).model_
    model.save(path)
    loaded = riata.load(path)
    assert_same(loaded, model)
    assert_allclose([loaded.predict_one(row) for _, row in frame.iterrows()], model.predict(frame))


@pytest.mark.parametrize(
    "text",
    [
        "\ufeff" + TEXT,
        TEXT.replace("\n", "\r\n"),
        json.dumps(FIELDS, sort_keys=True, ensure_ascii=False, separators=",:"),
        json.dumps({"comment": "fitted in March", **FIELDS}),
    ],
    ids=["bom", "crlf", "rewritten", "annotated"],
)
def test_the_spelling_of_a_file_does_not_matter(text, load):
    assert_same(load(text), MODEL)


def test_whole_numbers_may_lose_their_point(path, load):
    model = riata.Model._of(np.array([[2.0, 1e20]]), [-0.0], Schema(2))
    model.save(path)
    loaded = load(path.read_text().replace("-0.0", "0").replace("2.0", "2"))
    assert (loaded.intercept, *loaded.coef) == (0, 2, 1e20)


@pytest.mark.parametrize("step", ["fsync", "replace"])
def test_a_failed_save_leaves_the_old_file(step, path, monkeypatch):
    def fail(*_):
        raise OSError(28, "No space left on device")

    path.write_text("old")
    monkeypatch.setattr(os, step, fail)
    with pytest.raises(OSError, match=r"No space.*model\.json"):
        MODEL.save(path)
    assert path.read_text() == "old"
    assert list(path.parent.iterdir()) == [path]


def test_saving_keeps_links_and_permissions(path):
    path.touch(0o600)
    link = path.with_name("link.json")
    link.symlink_to(path)
    MODEL.save(link)
    assert link.is_symlink()
    assert stat.S_IMODE(path.stat().st_mode) == 0o600
    assert path.read_text() == TEXT


def test_a_missing_folder_is_named(path):
    with pytest.raises(FileNotFoundError, match=r"model\.json/inner"):
        MODEL.save(path / "inner")


@pytest.mark.parametrize("text", [TEXT.rstrip(), json.dumps(FIELDS, ensure_ascii=False)], ids=len)
def test_every_truncation_is_reported_as_one(text, load):
    contents = text.encode()
    for size in range(len(contents)):
        with pytest.raises(riata.ModelFileError, match="is truncated"):
            load(contents[:size])


@pytest.mark.parametrize(
    ("contents", "message"),
    [
        (json.dumps({**FIELDS, "version": 2, "outputs": None}), "version 2, which is newer"),
        (json.dumps({**FIELDS, "features": 7}), "inconsistent: the columns"),
        (TEXT.replace("Oslo", "Olso"), "inconsistent: the checksum"),
        (TEXT + TEXT, "not valid JSON"),
        (pickle.dumps(MODEL), "not valid JSON"),
        ("[" * 100_000 + "]" * 100_000, "not valid JSON|not a riata model"),
        ('{"coef": [1]}', "not a riata model"),
    ],
    ids=["newer", "width", "edited", "twice", "pickle", "deep", "other"],
)
def test_an_error_says_what_is_wrong(contents, message, load):
    with pytest.raises(riata.ModelFileError, match=message):
        load(contents)


def test_damaged_bytes_never_load_as_another_model(load):
    rng = np.random.default_rng(0)
    letters = [*range(256), *b'0123456789-.e,:"[]{}\\' * 12]
    for _ in range(3000):
        contents, start = bytearray(json.dumps(FIELDS), "ascii"), rng.integers(800)
        contents[start : start + rng.integers(3)] = rng.choice(letters, rng.integers(3)).tolist()
        try:
            loaded = load(contents)
        except riata.ModelFileError:
            continue
        assert_same(loaded, MODEL)


def places(node):
    """The keys that lead to each value within this one."""
    if isinstance(node, dict | list):
        for key in node if isinstance(node, dict) else range(len(node)):
            yield (key,)
            yield from ((key, *rest) for rest in places(node[key]))


@pytest.mark.parametrize(
    "other",
    [..., None, True, -1, 77, 0.75, np.nan, 4 * 10**12, 2**64, 10**400, "\ud800", [[]], {}],
    ids=lambda other: ascii(other)[:20],
)
def test_every_changed_or_missing_value_is_an_error(other, load):
    for *parents, key in places(FIELDS):
        node = fields = copy.deepcopy(FIELDS)
        for parent in parents:
            node = node[parent]
        if node[key] is other:
            continue
        node[key] = other
        if other is ...:
            del node[key]
        with pytest.raises(riata.ModelFileError):
            load(json.dumps(fields))


def test_a_file_takes_memory_for_its_coefficients_alone(path):
    output = riata.model.Output(1.0, np.array([7]), np.array([2.0]))
    riata.Model([output], Schema(4 * 10**12)).save(path)
    assert riata.load(path).n_features == 4 * 10**12
