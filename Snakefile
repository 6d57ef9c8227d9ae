from rollcast.workflow.launch import open_engine

# The prepare phase. The rules see only the plans that it freezes.
engine = open_engine(config, workflow.is_main_process)


workdir: engine.results


include: "rules/fit.smk"
include: "rules/evaluate.smk"
include: "rules/report.smk"


onstart:
    engine.start(workflow.cores)


onsuccess:
    engine.close()


onerror:
    engine.close()
    engine.report_failures()


rule all:
    """Names every draw file too, so that a missing one is refitted."""
    default_target: True
    input:
        [f"{plan.run_path}/manifest.json" for plan in engine.plans.values()],
        [engine.draw_files(study) for study in engine.plans],
    localrule: True
    run:
        for study in engine.plans:
            engine.publish(study)
