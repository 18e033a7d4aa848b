"""Rule files: reading, parsing and saving."""

from pathlib import Path

from rulegen.api.overwriting import guard_output
from rulegen.errors import RulegenError
from rulegen.imports import announced, imported, importer_of, stands_in
from rulegen.imports.options import options_of
from rulegen.language.diagnostics import RuleFileError
from rulegen.language.parser import as_source, read_rules
from rulegen.language.validation import validated
from rulegen.rules.model import Source
from rulegen.rules.rule_set import RuleSet
from rulegen.saving import PathLike, write_text

LARGEST_FILE_MB = 64


def load(path: PathLike) -> RuleSet:
    """The rules in a rule file, or imported from a .sql, .xlsx or .dmn file. `RuleFileError` lists every mistake."""
    if stands_in(path):
        return announced(imported(read_bytes(path), str(path), options_of(path)))
    source = read_source(path)
    return parse(source.text, source.name)


def parse(text: str, name: str = "<rules>") -> RuleSet:
    """The rules in a text; `name` is what messages call it."""
    rules, diagnostics = read_rules(text, name)
    if rules is None:
        raise RuleFileError(diagnostics, as_source(text, name))
    return rules


def save(rules: RuleSet, path: PathLike, *, force: bool = False) -> None:
    """Write the rules in canonical form, whole or not at all. Only `force` replaces a file that holds no rules."""
    if not isinstance(rules, RuleSet):
        raise TypeError("save takes the rules first, and then the path")
    guard_output(path, "rule", force=force)
    write_text(path, str(validated(rules)))


def refuse_to_rewrite(path: PathLike) -> None:
    if stands_in(path):
        raise RulegenError(f"{path} is not a rule file, so it is never rewritten; make one with `rulegen import`")


def read_bytes(path: PathLike) -> bytes:
    if "\n" in str(path):
        raise RulegenError("expected the path of a rule file, but got its text; read text with rulegen.parse")
    try:
        with Path(path).open("rb") as file:
            content = file.read(LARGEST_FILE_MB * 2**20 + 1)
    except OSError as error:
        raise RulegenError(f"cannot read {path}: {error.strerror}") from error
    if len(content) > LARGEST_FILE_MB * 2**20:
        raise RulegenError(f"{path} is over {LARGEST_FILE_MB} MB, the limit for a rule file")
    return content


def read_source(path: PathLike) -> Source:
    content = read_bytes(path)
    if Path(path).suffix.lower() in (".csv", ".tsv", ".xlsx", ".parquet", ".jsonl"):
        grid = f". If it is a grid of rules, `rulegen import {path}` makes one" if importer_of(path) else ""
        raise RulegenError(f"{path} is a table, but a rule file (.rules) is needed here; the rules come first{grid}")
    try:
        # A NUL is valid UTF-8, but only UTF-16 and binary files have them.
        return as_source(content.replace(b"\0", b"\xff").decode("utf-8"), str(path))
    except UnicodeDecodeError as error:
        line = content.count(b"\n", 0, error.start) + 1
        raise RulegenError(
            f"{path}:{line}: this is not UTF-8 text, or holds a NUL; save the rule file as UTF-8"
        ) from error
