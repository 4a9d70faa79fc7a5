"""What each command does, one module each. They return data and print nothing."""
