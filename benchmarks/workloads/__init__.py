"""Generates names, configs and bundle trees. One seed always gives the same files."""
