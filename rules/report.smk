rule report:
    """The figures and the page, from the tables; and the manifest that seals the run."""
    input:
        rules.score.output,
        lambda wildcards: studies[wildcards.study].scenario_tables(),
    output:
        report("{study}/runs/{run}/report.html", category="{study}"),
        "{study}/runs/{run}/figures.json",
        "{study}/runs/{run}/summary.txt",
        "{study}/runs/{run}/manifest.json",
    log:
        "{study}/logs/report-{run}.log",
    resources:
        runtime=evaluation_minutes,
        mem_mb=evaluation_megabytes,
    run:
        engine.write_page(studies[wildcards.study], log[0])


rule settle:
    """Scores, figures and page in one job, for a run whose key is known only once it is fitted.

    That is so if failed fits are to be left out, or if a user's model may read files.
    """
    input:
        lambda wildcards: studies[wildcards.study].fit_outputs(),
    output:
        "{study}/batches/settled",
    log:
        "{study}/logs/settling.log",
    resources:
        runtime=lambda wildcards, attempt: 2 * evaluation_minutes(wildcards, attempt),
        mem_mb=evaluation_megabytes,
    run:
        engine.settle(studies[wildcards.study], threads, log[0])
