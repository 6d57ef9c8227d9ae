from rollcast.simulations.cases import case_files, summary_file
from rollcast.simulations.rules import run_case, summarise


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
    resources:
        runtime=30,
        mem_mb=2000,
    run:
        log = engine.results / f"_simulations/logs/{wildcards.case}.log"
        engine.run(wildcards.case, log, run_case, wildcards.case, engine.results / output[0])


rule summarise_simulations:
    input:
        lambda _: case_files(),
    output:
        "_simulations/{code}/inclusion.csv",
    resources:
        runtime=30,
        mem_mb=2000,
    run:
        log = engine.results / "_simulations/logs/summary.log"
        files = [engine.results / name for name in input]
        engine.run("simulations", log, summarise, files, (engine.results / output[0]).parent)
