"""The package's exceptions."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Problem:
    """Something wrong with an input. `line` and `column` are None if it is about the whole file."""

    file: str
    line: int | None
    column: int | None
    message: str

    def __str__(self) -> str:
        place = f"{self.file}:{self.line}:{self.column}" if self.line else self.file
        return f"{place}: {self.message}" if place else self.message


class Error(Exception):
    """The base of the package's own exceptions."""


class InputError(Error):
    """The input cannot be read, is damaged, or holds nothing that highwater knows."""

    def __init__(self, problem: Problem) -> None:
        super().__init__(problem)
        self.file, self.line, self.column, self.message = problem.file, problem.line, problem.column, problem.message


class UsageError(Error, ValueError):
    """The arguments are wrong, or do not fit this input."""


class NoPlanError(Error):
    """The back end did not say how it lays out this program's memory."""


class NothingFitsError(Error):
    """Even the smallest size is over the budget."""
