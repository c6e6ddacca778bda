# tabsym: does a prediction move when a table changes in a way that should not matter?
#
# download -> pretrain -> evaluate -> each study's scores, statistics and figures -> report

from snakemake.utils import min_version

min_version("9.27")


include: "rules/common.smk"


rule all:
    default_target: True
    input:
        finished(*RUN.studies),
    localrule: True
    message:
        "Done"


include: "rules/data.smk"
include: "rules/pretrain.smk"
include: "rules/evaluate.smk"
include: "rules/studies.smk"
include: "rules/report.smk"
include: "rules/verify.smk"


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
    begin()


onsuccess:
    print(RUN.closing(targets()))


onerror:
    print(CONSOLE.failures(), file=sys.stderr)
