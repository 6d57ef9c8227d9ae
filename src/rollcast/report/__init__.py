"""From tables to figures and files."""
