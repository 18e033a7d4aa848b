"""Files are written whole or not at all."""

import glob
import os
import re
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
    """Stop before an output takes the place of a file that the command reads, or joins a folder of them."""
    if output is None or str(output) == "-":
        return
    target = Path(output).resolve()
    is_table = target.suffix.lower() in (".csv", ".tsv", ".gz", ".parquet", ".pq")
    for source in (str(each) for each in inputs if isinstance(each, str | os.PathLike)):
        # A database in a file comes as a URL.
        source = re.sub(r"^(sqlite|duckdb)[\w+]*:///", "", source)
        if is_table and os.path.isdir(source) and target.is_relative_to(Path(source).resolve()):  # noqa: PTH112
            raise RulegenError(f"{output} would be inside {source}, an input of this command; put it elsewhere")
        files = [source] if os.path.exists(source) else glob.glob(source, recursive=True)  # noqa: PTH110, PTH207
        if target.exists() and any(map(target.samefile, files)):
            raise RulegenError(f"{output} is also an input of this command; give the output another name")
