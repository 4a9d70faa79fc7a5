"""A module or small package for each command, with its options, its work, its text and its JSON."""
