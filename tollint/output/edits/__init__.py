"""A diff told by cause, in words that the terminal and the pull-request comment share."""
