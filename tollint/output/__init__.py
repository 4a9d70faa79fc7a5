"""The output that several commands share. It makes no decisions, and keeps users' text as text."""
