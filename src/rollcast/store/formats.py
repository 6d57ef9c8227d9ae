"""Versions of the stored formats, which docs/results.md describes."""

DRAW_FORMAT = 2
RUN_FORMAT = 2
