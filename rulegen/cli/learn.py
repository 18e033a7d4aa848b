"""`rulegen learn`."""

from typing import Any

from rulegen.cli.console import emit
from rulegen.cli.options import Data, OutputFile, reads_data


@reads_data
def run(
    data: Data, reading: dict[str, Any], target: str | None = None, method: str = "auto", output: OutputFile = None
) -> None:
    """Learn rules from a table."""
    from rulegen.api.learn import learn

    emit(str(learn(data, target, method=method, **reading)), output)
