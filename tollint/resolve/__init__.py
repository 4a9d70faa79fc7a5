"""Which rule wins for each test. Every command asks here, so that no two can disagree."""
