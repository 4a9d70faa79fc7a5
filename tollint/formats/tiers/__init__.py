"""Tier files, the second kind of rule file: from YAML text to the filters that CI gives GoogleTest."""
