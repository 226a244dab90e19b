"""YAML as people type it: keys in any case, no key twice, and values left as text."""

from pathlib import Path
from typing import Any

import yaml

from gravity_sr.errors import GravityError

MAX_BYTES = 1_000_000


class _TextLoader(yaml.SafeLoader):
    """Keeps 32.10, 01010221 and `no` as typed. The schema decides what each value is."""

    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> dict[Any, Any]:
        seen = set()
        for key, _ in node.value:
            key.value = key.value.lower() if isinstance(key.value, str) else key.value
            if str(key.value) in seen:
                raise yaml.YAMLError(f"line {key.start_mark.line + 1}: {key.value} is given twice")
            seen.add(str(key.value))
        return super().construct_mapping(node, deep)


def _as_text(_: _TextLoader, node: yaml.Node) -> str:
    return node.value


for _kind in ("bool", "int", "float", "timestamp"):
    _TextLoader.add_constructor(f"tag:yaml.org,2002:{_kind}", _as_text)


def read_yaml(path: Path) -> Any:
    """Return the file's lists, mappings and strings; None if it is empty."""
    try:
        if path.stat().st_size > MAX_BYTES:
            raise GravityError(f"{path}: a YAML file may have {MAX_BYTES:,} bytes at most")
        content = path.read_bytes()
        return yaml.load(content, _TextLoader)
    except OSError as error:
        raise GravityError(f"{path}: cannot be read ({error.strerror})") from error
    except (yaml.YAMLError, RecursionError) as error:
        cause = " ".join(str(error).replace('in "<byte string>", ', "").split())
        if "\N{NO-BREAK SPACE}".encode() in content:
            cause += " (it has a no-break space: type the spaces again)"
        raise GravityError(f"{path}: not valid YAML: {cause}") from error
