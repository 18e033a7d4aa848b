"""Templates lay out text. Whatever a user wrote reaches them only through each target's filters."""

from collections.abc import Callable, Mapping
from importlib.resources import files
from typing import Any

from jinja2 import Environment, FunctionLoader, StrictUndefined


def environment(filters: Mapping[str, Callable[..., Any]], html: bool = False) -> Environment:
    made = Environment(
        loader=FunctionLoader(lambda name: (files("rulegen.templates") / name).read_text(encoding="utf-8")),
        autoescape=html,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    made.filters.update(filters)
    return made
