"""Notes, warnings and progress. They go to the `rulegen` logger, so that only the command line prints."""

import logging

LOGGER = logging.getLogger("rulegen")


def note(message: str) -> None:
    LOGGER.info(message)


def warn(message: str) -> None:
    LOGGER.warning(message)


def progress(task: str, share: float) -> None:
    """Say how much of a long task is done, from 0 to 1."""
    LOGGER.debug(task, extra={"share": share})


def counted(count: float, noun: str, plural: str = "") -> str:
    """`1 row`, `2,400 rows`."""
    return f"{count:,.0f} {noun if count == 1 else plural or noun + 's'}"
