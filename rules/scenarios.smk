rule scenario:
    """One VAR's paths under one scenario, from its current fit's posterior. Nothing is refitted."""
    input:
        lambda wildcards: studies[wildcards.study].fit_outputs(),
    output:
        "{study}/scenarios/{model}/{key}.json",
    log:
        "{study}/logs/{model}/scenario-{key}.log",
    wildcard_constraints:
        key="[0-9a-f]+",
    resources:
        runtime=evaluation_minutes,
        mem_mb=evaluation_megabytes,
    run:
        engine.scenario(studies[wildcards.study], wildcards.model, wildcards.key, log[0])


rule scenario_tables:
    """Every scenario beside the plain forecast, and whether each model could take it."""
    input:
        rules.score.output,
        lambda wildcards: studies[wildcards.study].scenario_outputs(),
    output:
        "{study}/runs/{run}/scenario_checks.parquet",
    log:
        "{study}/logs/scenarios-{run}.log",
    resources:
        runtime=evaluation_minutes,
        mem_mb=evaluation_megabytes,
    run:
        engine.tabulate_scenarios(studies[wildcards.study], log[0])
