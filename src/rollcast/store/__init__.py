"""Files of results: their formats, and writing them safely."""
