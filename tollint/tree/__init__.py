"""Files at a place in time: on disk, in git's index or in a commit. The only code that runs git."""
