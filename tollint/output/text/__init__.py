"""Output for a terminal or a log, with one module for each command."""
