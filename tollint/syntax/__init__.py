"""TOML and YAML with the place of every value, their comments, and edits to their text."""
