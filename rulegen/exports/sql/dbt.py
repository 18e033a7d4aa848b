"""A SELECT as a dbt model. dbt renders a model with Jinja, comments and quoted text too."""

import re

from jinja2 import StrictUndefined, TemplateError
from jinja2.sandbox import SandboxedEnvironment

from rulegen.errors import RulegenError

# Stands for the `ref` until all else is escaped. SQL spells control characters out, so no text holds it.
REF = "\2"


def as_model(sql: str, model: str) -> str:
    if not re.fullmatch(r"\w[\w.-]*", model):
        raise RulegenError(f"`{model}` is not the name of a dbt model; give it as ref() would, such as stg_policies")
    return re.sub(r"\{(?=[{%#])", "{{ '{' }}", sql).replace(REF, f"{{{{ ref('{model}') }}}}")


def compiled(text: str, name: str) -> str:
    """A model's SQL, with a table's name for its `ref`. Other SQL is left as it is."""
    if not re.search(r"(?im)^[^'\"`\n-]*\bFROM\s+\{\{-?\s*(ref|source)\(", text):
        return text
    names = dict.fromkeys(("ref", "source"), lambda *_, **__: "dbt_model") | {"config": lambda *_, **__: ""}
    try:
        return SandboxedEnvironment(undefined=StrictUndefined).from_string(text).render(names)
    except TemplateError as error:
        raise RulegenError(f"{name} needs dbt to render it ({error}); give the SQL that `dbt compile` writes") from None
