"""The use cases, composed from the layers below. The command line and the Python API call these."""
