# tabsym: does a prediction move when a table changes in a way that should not matter?

from snakemake.utils import min_version

min_version("9.20")


include: "rules/common.smk"


# Left out, the computing rules cannot run, whatever the file times say.
if SETTINGS.cached:

    include: "rules/cached.smk"

else:

    include: "rules/data.smk"
    include: "rules/pretrain.smk"
    include: "rules/evaluate.smk"
    include: "rules/probe.smk"
    include: "rules/summarise.smk"


rule all:
    default_target: True
    input:
        finished(*RUN.studies),
    localrule: True
    message:
        "Done"


for target, files in TARGETS.items():

    rule:
        name:
            target
        input:
            files,
        localrule: True
        message:
            "Done"


onstart:
    explained(presence.claim)(RUN.out)


onsuccess:
    print(RUN.closing(targets()))


onerror:
    print(list_failures(failed_jobs()), file=sys.stderr)
