"""A user's project: its files and settings at one place in time, and two such snapshots compared."""
