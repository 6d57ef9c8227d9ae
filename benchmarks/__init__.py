"""Speed and agreement beside other packages. docs/performance.md says how to run these."""
