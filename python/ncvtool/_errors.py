"""The library's errors as exceptions, and its warnings as records of the logger "ncvtool"."""

import logging

from . import _native

# These are in the order of NcvLogLevel.
LEVELS = (logging.ERROR, logging.WARNING, logging.INFO, logging.DEBUG)


class Error(Exception):
    """Something failed. `file` is the input to blame, or None, and `cause` says what happened."""

    def __init__(self, cause: str, file: str | None = None) -> None:
        super().__init__(cause, file)
        self.cause = cause
        self.file = file

    def __str__(self) -> str:
        return f"{self.file}: {self.cause}" if self.file else self.cause


class UsageError(Error, ValueError):
    """The steps or the arguments are wrong."""


def log_messages() -> None:
    for level, text in reversed(_native.take_messages()):
        logging.getLogger("ncvtool").log(LEVELS[level], "%s", text)
