"""`report` as one HTML page, from the templates beside this file."""

from tollint.output.html.render import render

__all__ = ["render"]
