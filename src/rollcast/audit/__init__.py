"""Questions about stored runs: what they are, where a number came from, and whether it holds."""
