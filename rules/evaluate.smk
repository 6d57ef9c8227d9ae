def evaluation_minutes(wildcards, attempt):
    return attempt * (10 + len(engine.plans[wildcards.study].fits) // 500)


rule score:
    """All of a run's tables; the scores are written last."""
    input:
        lambda wildcards: engine.fit_outputs(wildcards.study),
    output:
        "{study}/runs/{run}/scores.parquet",
    resources:
        runtime=evaluation_minutes,
        mem_mb=lambda wildcards, attempt: attempt * 3000,
    run:
        engine.score(wildcards.study, threads)
