"""Trained models, which are put aside and never deleted."""

import shutil
import time
import uuid
from pathlib import Path

from gravity_sr.files import file_digest
from gravity_sr.products.layout import EARLIER_MODELS, MODEL, PRIVATE


def is_model_file(name: str) -> bool:
    """Tell whether a product is part of the model."""
    return name.startswith(f"{MODEL}/")


def earlier_models(output: Path) -> list[Path]:
    """Return the models that were put aside in an output folder, the oldest first."""
    return sorted(path for path in (output / EARLIER_MODELS).glob("*") if path.is_dir())


def put_aside(model: Path, output: Path) -> Path:
    """Move a model's folder, with all that is in it, among the earlier ones. Returns where.

    It is named by when it was trained. One that is there already is not kept twice.
    """
    content = _content(model)
    trained = min((model / name).stat().st_mtime for name in content)
    stamp = time.strftime("%Y-%m-%d_%H%M%S", time.localtime(trained))
    target, count = output / EARLIER_MODELS / stamp, 1
    while target.exists():
        if _content(target) == content:
            twin = output / PRIVATE / "pieces" / MODEL / f"partial-{uuid.uuid4().hex}"
            shutil.rmtree(move(model, twin), ignore_errors=True)
            return target
        target = target.with_name(f"{stamp}_{(count := count + 1)}")
    return move(model, target)


def move(path: Path, target: Path) -> Path:
    """Move a file or a folder, in one step unless it crosses to another disk."""
    target.parent.mkdir(parents=True, exist_ok=True)
    shutil.move(path, target)
    return target


def _content(folder: Path) -> dict[Path, str]:
    files = (path for path in folder.rglob("*") if path.is_file())
    return {path.relative_to(folder): file_digest(path) for path in files}
