from rollcast.workflow.launch import check_size, lighten, open_engine

# The prepare phase. The rules see only the plans that it freezes.
engine = open_engine(config, lambda: workflow.non_local_exec or workflow.remote_exec)
studies = engine.studies


workdir: engine.results


include: "rules/fit.smk"
include: "rules/evaluate.smk"
include: "rules/scenarios.smk"
include: "rules/report.smk"
include: "rules/simulate.smk"


onstart:
    cores = None if workflow.non_local_exec else workflow.cores
    check_size(engine, runs_here=bool(cores))
    if cores:
        lighten(workflow.scheduler, cores)
    engine.start({job.rule.name for job in workflow.dag.needrun_jobs()}, cores)


onsuccess:
    engine.close()


onerror:
    engine.close()
    engine.report_failures()


rule all:
    """Draws, then tables, then the report; and that run becomes the latest."""
    default_target: True
    input:
        lambda _: [output for study in studies.values() for output in study.last_outputs()],
        lambda _: [output for study in studies.values() for output in study.fit_outputs()],
    localrule: True
    run:
        for study in studies.values():
            engine.publish(study)
