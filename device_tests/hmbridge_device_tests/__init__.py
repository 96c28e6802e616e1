"""The suites that hmbridge ships. They use the public fixtures only.

Every frame passes through the rules by itself, so a test here mostly sets up a situation and lets them judge it.
"""
