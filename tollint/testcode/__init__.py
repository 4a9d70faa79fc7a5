"""Finds what a change does to tests that are written as code: their bounds, skips, cases and assertions.

A reader turns each language into one small language of terms and statements (`terms.py`, `program.py`).
`tracing/` follows a test through that program without running it, and records its *behaviour* (`model.py`).
`compare/` then sets the old and the new behaviour side by side.
"""
