from rollcast.workflow.launch import lighten, open_engine

# The prepare phase. The rules see only the plans that it freezes.
engine = open_engine(config)


workdir: engine.results


include: "rules/fit.smk"
include: "rules/evaluate.smk"
include: "rules/report.smk"
include: "rules/simulate.smk"


onstart:
    cores = None if workflow.non_local_exec else workflow.cores
    if cores:
        lighten(workflow.scheduler, cores)
    engine.start({job.rule.name for job in workflow.dag.needrun_jobs()}, cores)


onsuccess:
    engine.close()


onerror:
    engine.close()
    engine.report_failures()


rule all:
    """Names the scores and missing fits too, so that they are made even if the report exists."""
    default_target: True
    input:
        lambda _: [f"{name}/{plan.run_path}/manifest.json" for name, plan in engine.plans.items()],
        lambda _: [f"{name}/{plan.run_path}/scores.parquet" for name, plan in engine.plans.items()],
        lambda _: [output for study in engine.plans for output in engine.fit_outputs(study)],
    localrule: True
    run:
        for study in engine.plans:
            engine.publish(study)
