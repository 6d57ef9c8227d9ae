def minutes(wildcards, attempt):
    return attempt * studies[wildcards.study].batches.reservation(wildcards.model)


def megabytes(wildcards, threads, attempt):
    return attempt * threads * studies[wildcards.study].plan.models[wildcards.model].megabytes


rule fit:
    """One model at one origin. The key in the file's name stands for all its inputs."""
    output:
        "{study}/draws/{model}/{origin}-{key}.parquet",
    log:
        "{study}/logs/{model}/{origin}-{key}.log",
    wildcard_constraints:
        key="[0-9a-f]+",
    resources:
        runtime=minutes,
        mem_mb=megabytes,
    run:
        engine.fit(studies[wildcards.study], wildcards.model, wildcards.key)


rule fit_batch:
    """A share of one model's fits: on a cluster, or in a huge study, a job costs more than most.

    Each fit writes the file and the log that `fit` would.
    """
    output:
        "{study}/batches/{model}/{number}.done",
    resources:
        runtime=minutes,
        mem_mb=megabytes,
    run:
        engine.fit_batch(studies[wildcards.study], wildcards.model, int(wildcards.number), threads)
