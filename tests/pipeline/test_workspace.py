"""The output folder's rules, on pieces that take no time to build."""

import errno
import fcntl
import os
import shutil
import signal
import sys
import warnings
from dataclasses import dataclass, field
from itertools import count
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from gravity_sr.products.layout import is_out_of_date, whole_result
from gravity_sr.workflow.recipe import FusionRules
from gravity_sr.workflow.terminal import Terminal
from gravity_sr.workflow.workspace import Piece, Workers, Workspace, digest

OLD = {
    "readings": {"readings.txt": "r1"},
    "train": {"model/weights": "m1", "model/card": "m1"},
    "fuse": {"tiles/a": "a1", "tiles/b": "b1", "tiles/c": "c1"},
    "report": {"map.png": "p1", "gravity.nc": "g1"},
}
NEW = {
    "readings": {"readings.txt": "r2"},
    "train": {"model/weights": "m2", "model/card": "m2"},
    "fuse": {"tiles/b": "b1", "tiles/c": "c2", "tiles/d": "d2"},
    "report": {"map.png": "p2"},
}


def run(root, stages, until="report"):
    """Build each stage's files, and return the names of those that were written."""
    written = []

    def piece(files):
        def write(folder):
            written.extend(files)
            for name, text in files.items():
                (folder / name).write_text(text)

        return Piece(digest(files), write, tuple(files))

    with Workspace.open(root, Workers(), Terminal(quiet=True)) as workspace:
        workspace.begin(digest(stages))
        for stage, files in stages.items():
            groups = [{name: files[name]} for name in files] if stage == "fuse" else [files]
            workspace.build(stage, [piece(group) for group in groups])
            assert {name: workspace.path(name).read_text() for name in files} == files
            if stage == until:
                break
        if until == "report":
            workspace.finish()
        workspace.prune()
    return written


def expected(stages):
    return stages["readings"] | stages["fuse"] | stages["report"]


def found(folder):
    paths = [folder / name for name in expected(OLD) | expected(NEW)]
    return {
        path.relative_to(folder).as_posix(): path.read_text() for path in paths if path.exists()
    }


def models(root):
    folders = [*root.glob("earlier_models/*"), *root.glob("model")]
    return [sorted(path.read_text() for path in folder.iterdir()) for folder in folders]


def was_killed(step, work):
    """Do the work in a child that is killed just before its `step`th change of a file's name."""
    with warnings.catch_warnings(action="ignore", category=DeprecationWarning):
        child = os.fork()
    if child:
        code = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
        assert code in (0, -signal.SIGKILL)
        return bool(code)
    steps = count()

    def hook(event, _):
        if event in ("os.rename", "os.remove", "os.link") and next(steps) == step:
            os.kill(os.getpid(), signal.SIGKILL)

    try:
        sys.addaudithook(hook)
        work()
        os._exit(0)
    finally:
        os._exit(1)


def refuse(code):
    def call(*_, **__):
        raise OSError(code, os.strerror(code))

    return call


@pytest.mark.parametrize("links", [True, False])
def test_a_kill_at_any_step_leaves_one_whole_result_and_every_model(tmp_path, monkeypatch, links):
    if not links:
        monkeypatch.setattr(os, "link", refuse(errno.EPERM))
    seen = set()
    run(tmp_path / "old", OLD)
    for step in count():
        root = shutil.copytree(tmp_path / "old", tmp_path / str(step))
        if not was_killed(step, lambda root=root: run(root, NEW)):
            break
        whole = found(whole_result(root))
        assert whole in (expected(OLD), expected(NEW))
        assert any(found(root).items() <= expected(stages).items() for stages in (OLD, NEW))
        assert ["m1", "m1"] in models(root)
        assert all(model in (["m1", "m1"], ["m2", "m2"]) for model in models(root))
        seen.add((whole == expected(NEW), whole == found(root), is_out_of_date(root)))
        assert "tiles/b" not in run(root, NEW)
        assert found(root) == expected(NEW)
        assert models(root) == [["m1", "m1"], ["m2", "m2"]]
        assert not is_out_of_date(root)
        assert not list(root.rglob("partial-*"))
    assert {(False, True, True), (True, False, False), (True, True, False)} <= seen


def test_a_run_replaces_a_result_only_if_it_goes_as_far(tmp_path):
    run(tmp_path, OLD, "fuse")
    run(tmp_path, NEW, "train")
    assert found(tmp_path) == OLD["readings"] | OLD["fuse"]
    assert found(tmp_path / "unfinished") == NEW["readings"]
    assert is_out_of_date(tmp_path)
    run(tmp_path, NEW, "fuse")
    assert found(tmp_path) == NEW["readings"] | NEW["fuse"]
    assert not is_out_of_date(tmp_path)
    assert not (tmp_path / "unfinished").exists()


def test_editing_an_unfinished_product_leaves_the_finished_one(tmp_path):
    run(tmp_path, OLD)
    run(tmp_path, NEW, "fuse")
    (tmp_path / "unfinished/tiles/b").write_text("mine")
    run(tmp_path, OLD)
    assert found(tmp_path) == expected(OLD)
    assert found(tmp_path / "unfinished") == {"tiles/b": "mine"}


def test_going_back_to_earlier_settings_reuses_their_model_and_keeps_each_once(tmp_path):
    run(tmp_path, OLD)
    run(tmp_path, NEW)
    for stages in (OLD, NEW, OLD):
        assert "model/weights" not in run(tmp_path, stages)
    assert models(tmp_path)[-1] == ["m1", "m1"]
    assert sorted(models(tmp_path)[:-1]) == [["m1", "m1"], ["m2", "m2"]]


def test_a_users_notes_on_a_model_stay_with_it(tmp_path):
    run(tmp_path, OLD)
    (tmp_path / "model/notes").write_text("mine")
    run(tmp_path, NEW)
    assert models(tmp_path) == [["m1", "m1", "mine"], ["m2", "m2"]]


def test_a_model_that_a_killed_run_left_among_the_pieces_is_not_pruned(tmp_path):
    (left := tmp_path / ".gravity-sr/pieces/train/key/model").mkdir(parents=True)
    (left / "weights").write_text("m0")
    run(tmp_path, OLD)
    assert models(tmp_path) == [["m0"], ["m1", "m1"]]


def test_a_half_written_checkpoint_is_cleared_away_and_the_last_one_stays(tmp_path):
    (job := tmp_path / ".gravity-sr/pieces/checkpoints/key").mkdir(parents=True)
    for name in ("checkpoint.pt", "partial-0.pt"):
        (job / name).touch()
    run(tmp_path, OLD)
    assert [path.name for path in job.iterdir()] == ["checkpoint.pt"]


@pytest.mark.parametrize("code", [errno.ENOSYS, errno.ENOLCK, errno.EOPNOTSUPP])
def test_without_locks_a_run_works_even_after_a_kill(tmp_path, monkeypatch, code):
    monkeypatch.setattr(fcntl, "flock", refuse(code))
    root = tmp_path / "100% #1?"
    assert was_killed(5, lambda: run(root, OLD))
    run(root, OLD)
    assert found(root) == expected(OLD)


@dataclass
class Located:
    content: object
    path: Path = field(default=Path(), compare=False)
    folder: Path = field(default=Path(), repr=False)


def test_keys_differ_whenever_content_does():
    long, table = np.zeros(5000), pd.DataFrame({"lon": [1.0], "lat": [2.0]})
    dented = np.where(np.arange(5000) == 2500, 1.0, 0)
    values = [
        *(Located(array) for array in (long, dented, long.reshape(50, 100), long.view(int))),
        *(table, table.set_axis(["lat", "lon"], axis=1), table + 1e-12, table.to_numpy()),
        *(1, "1", b"1", True, None, "None", [1, [2]], [[1], 2], ["ab", "c"], ["a", "bc"]),
        *({"a": 1, "b": 2}, {"a": 2, "b": 1}, FusionRules(), FusionRules(sslmf=False)),
    ]
    assert len(set(map(digest, values))) == len(values)


def test_keys_ignore_places_and_forms():
    assert digest(Located(1)) == digest(Located(1, Path("a"), Path("b")))
    assert digest({"a": np.float64(1), "b": (2,)}) == digest({"b": [2], "a": 1.0})
    assert digest(np.array(["a" * 9], object)) == digest(np.array(["".join("a" * 9)], object))


@pytest.mark.parametrize("value", [Path("a"), print, Located, object(), [Located(Path("a"))]])
def test_what_has_no_content_makes_no_key(value):
    with pytest.raises(TypeError, match="no content"):
        digest(value)
