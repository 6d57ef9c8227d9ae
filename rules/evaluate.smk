def evaluation_minutes(wildcards, attempt):
    return attempt * (10 + len(engine.plans[wildcards.study].fits) // 500)


def evaluation_megabytes(wildcards, attempt):
    models = engine.plans[wildcards.study].models.values()
    return attempt * max(3000, *(model.megabytes for model in models))


rule score:
    """Every table, in one pass over the draws: forecasts, scores, tests, inclusion, convergence."""
    input:
        lambda wildcards: engine.fit_outputs(wildcards.study),
    output:
        "{study}/runs/{run}/scores.parquet",
    log:
        "{study}/logs/scoring-{run}.log",
    resources:
        runtime=evaluation_minutes,
        mem_mb=evaluation_megabytes,
    run:
        engine.score(wildcards.study, threads, log[0])
