"""Globs as the harness reads them: parsing, matching many names, and proofs. Knows nothing of rules."""
