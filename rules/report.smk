rule report:
    """A run's figures, and the manifest that completes it."""
    input:
        rules.score.output,
    output:
        "{study}/runs/{run}/manifest.json",
    run:
        engine.report(wildcards.study)
