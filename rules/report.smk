rule report:
    """A run's figures and page, and the manifest that completes it."""
    input:
        rules.score.output,
    output:
        report("{study}/runs/{run}/report.html", category="{study}"),
        "{study}/runs/{run}/manifest.json",
    resources:
        runtime=evaluation_minutes,
        mem_mb=lambda wildcards, attempt: attempt * 3000,
    run:
        engine.report(wildcards.study, threads)
