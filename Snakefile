# tabsym: does a prediction move when a table changes in a way that should not matter?
#
# download -> pretrain -> evaluate -> each study's scores, statistics and figures -> report

from snakemake.utils import min_version

min_version("9.20")


include: "rules/common.smk"


rule all:
    default_target: True
    input:
        whole(*RUN.studies),
    localrule: True


include: "rules/data.smk"
include: "rules/pretrain.smk"
include: "rules/evaluate.smk"
include: "rules/templates.smk"
# The studies.
include: "rules/rotation.smk"
include: "rules/confirmatory.smk"
include: "rules/scale.smk"
include: "rules/sequence.smk"
include: "rules/prior.smk"
include: "rules/ensemble.smk"
include: "rules/ordering.smk"
include: "rules/length.smk"
include: "rules/audit.smk"
# What spans them.
include: "rules/summary.smk"
include: "rules/report.smk"
include: "rules/reference.smk"


onstart:
    begin()


onsuccess:
    print(CLOSING[-1]() if CLOSING else "")
