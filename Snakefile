from rollcast.workflow.launch import open_engine

# The prepare phase. The rules see only the plans that it freezes.
engine = open_engine(config)


workdir: engine.results


include: "rules/fit.smk"
include: "rules/evaluate.smk"
include: "rules/report.smk"
include: "rules/simulate.smk"


onstart:
    # The scheduler weighs every job that it samples, each time that one ends.
    if workflow.scheduler.subsample:
        workflow.scheduler.subsample = 4 * workflow.cores
    names = {job.rule.name for job in workflow.dag.needrun_jobs()}
    engine.start(names, None if workflow.non_local_exec else workflow.cores)


onsuccess:
    engine.close()


onerror:
    engine.close()
    engine.report_failures()


rule all:
    """Names the missing fits too, so that one is made even if its run's report exists."""
    default_target: True
    input:
        lambda _: [f"{name}/{plan.run_path}/manifest.json" for name, plan in engine.plans.items()],
        lambda _: [output for study in engine.plans for output in engine.fit_outputs(study)],
    localrule: True
    run:
        for study in engine.plans:
            engine.publish(study)
