"""`report` as one HTML page, from the templates beside this file."""

from tollint.output.report.html import render

__all__ = ["render"]
