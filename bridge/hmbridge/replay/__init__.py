"""Sending a recording's requests to another build, and telling what changed."""
