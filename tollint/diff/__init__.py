"""From two resolutions to graded groups of tests that changed in the same way."""
