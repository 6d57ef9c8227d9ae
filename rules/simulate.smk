from rollcast.simulations.cases import case_files, summary_file


rule simulations:
    """Friedman's function, and experiments A and B of the Minnesota DART slides."""
    input:
        lambda _: summary_file(),
    localrule: True
    run:
        print(f"Tables and figures: {(engine.results / input[0]).parent}")


rule simulate_case:
    output:
        "_simulations/cases/{code}/{case}.parquet",
    run:
        log = engine.results / f"_simulations/logs/{wildcards.case}.log"
        job = "rollcast.simulations.jobs:run_case"
        engine.run(wildcards.case, log, job, wildcards.case, engine.results / output[0])


rule summarise_simulations:
    input:
        lambda _: case_files(),
    output:
        "_simulations/{code}/inclusion.csv",
    run:
        log = engine.results / "_simulations/logs/summary.log"
        files = [engine.results / name for name in input]
        job = "rollcast.simulations.summary:summarise"
        engine.run("simulations", log, job, files, (engine.results / output[0]).parent)
