rule score:
    """All of a run's tables; the scores are written last."""
    input:
        lambda wildcards: engine.draw_files(wildcards.study),
    output:
        "{study}/runs/{run}/scores.parquet",
    run:
        engine.score(wildcards.study)
