"""Versions of the stored formats, which docs/results.md describes."""

DRAW_FORMAT = 1
RUN_FORMAT = 2
