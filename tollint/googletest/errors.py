"""Why a file cannot be read as GoogleTest's output.

These errors hold only the cause. The caller knows what it wanted from the file, so it adds the file's name
and the advice.
"""

from tollint.errors import TollintError


class WrongFileError(TollintError):
    """The file is of a kind that GoogleTest does not write."""


class ForeignXmlError(WrongFileError):
    """The XML has another root element than a GoogleTest report."""


class CTestReportError(WrongFileError):
    """The XML is the report of `ctest --output-junit`."""


class OverLimitError(TollintError):
    """The file passes a limit. The message says which."""


def damaged(form: str, detail: object) -> TollintError:
    """Return the error for a file that is of a known format, and breaks its rules."""
    return TollintError(f"the {form} is damaged or cut short: {detail}", "make or fetch the file again")
