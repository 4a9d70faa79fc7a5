"""The reasons why tollint cannot do its job. The command line turns each into exit status 2."""

from pathlib import Path


class TollintError(Exception):
    """An error that the user can mend, with a hint on how to mend it."""

    def __init__(self, message: str, hint: str = "") -> None:
        super().__init__(message)
        self.message = message
        self.hint = hint


class UnavailableError(TollintError):
    """Git tracks a file, but this clone does not hold its content."""


class SettingsError(TollintError):
    """A settings file is broken."""

    def __init__(self, file: Path, cause: TollintError) -> None:
        super().__init__(cause.message, cause.hint)
        self.file = file
