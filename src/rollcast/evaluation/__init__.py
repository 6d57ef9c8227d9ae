"""From draws and outcomes to tables."""
