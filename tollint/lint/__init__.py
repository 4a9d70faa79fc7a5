"""The machinery that checks share. The checks themselves are in `tollint.checks`."""
