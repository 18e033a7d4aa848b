"""Files are written whole or not at all."""

import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from rulegen.errors import RulegenError

PathLike = str | os.PathLike[str]


@contextmanager
def whole_file(path: PathLike) -> Iterator[Path]:
    """Yield a draft to write, which takes the place of `path` only if the block ends well."""
    if Path(path).is_dir():
        raise RulegenError(f"cannot write {path}: it is a folder")
    if Path(path).exists() and not Path(path).is_file():
        yield Path(path)  # A device or a pipe must be written to, never replaced.
        return
    target = Path(path).resolve()
    draft = target.with_name(f".{os.urandom(4).hex()}.{target.name[-100:]}")
    try:
        draft.touch(exist_ok=False)
        if target.exists():
            shutil.copymode(target, draft)
        yield draft
        draft.replace(target)
    except OSError as error:
        raise RulegenError(f"cannot write {path}: {error.strerror or error}") from error
    finally:
        draft.unlink(missing_ok=True)


def write_text(path: PathLike, text: str) -> None:
    with whole_file(path) as draft:
        draft.write_bytes(text.encode("utf-8"))


def refuse_to_replace(output: PathLike | None, *inputs: object) -> None:
    """Stop before an output takes the place of one of the files that the command reads."""
    if output is None or not Path(output).exists():
        return
    for source in inputs:
        if isinstance(source, str | os.PathLike) and Path(source).exists() and Path(output).samefile(source):
            raise RulegenError(f"{output} is also an input of this command; give the output another name")
