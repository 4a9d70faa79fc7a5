"""The tests that exist and what is known of them, with one reader for each kind of source."""
