"""From files to transformed series."""
