rule fit:
    """One model at one origin. The key in the file's name stands for all its inputs."""
    output:
        "{study}/draws/{model}/{origin}-{key}.parquet",
    wildcard_constraints:
        key="[0-9a-f]+",
    run:
        engine.fit(wildcards.study, wildcards.model, wildcards.key)
