def evaluation_minutes(wildcards, attempt):
    return attempt * (10 + len(studies[wildcards.study].plan.fits) // 500)


def evaluation_megabytes(wildcards, attempt):
    models = studies[wildcards.study].plan.models.values()
    return attempt * max(3000, *(model.megabytes for model in models))


rule score:
    """Every table, in one pass over the draws: forecasts, scores, tests, inclusion, convergence."""
    input:
        lambda wildcards: studies[wildcards.study].fit_outputs(),
    output:
        "{study}/runs/{run}/scores.parquet",
    log:
        "{study}/logs/scoring-{run}.log",
    resources:
        runtime=evaluation_minutes,
        mem_mb=evaluation_megabytes,
    run:
        engine.score(studies[wildcards.study], threads, log[0])
