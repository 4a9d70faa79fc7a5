"""Talks to the site that hosts the repository: reads the CI job's environment, and posts the comment."""
