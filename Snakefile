# tabsym: does a prediction move when a table changes in a way that should not matter?
#
# download -> pretrain -> evaluate -> each study's scores, statistics and figures -> report

from snakemake.utils import min_version

min_version("9.20")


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


for study in STUDIES:

    include: f"rules/{study}.smk"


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
    print(list_failures(failed_jobs()), file=sys.stderr)
