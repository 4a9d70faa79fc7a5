"""From a config's text to its rules, as the harness reads them, with their places and faults."""
