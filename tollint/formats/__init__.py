"""The formats of rule files, one folder each."""
