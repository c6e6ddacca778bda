# tabsym: does a prediction move when a table changes in a way that should not matter?

from snakemake.utils import min_version

min_version("9.20")


include: "rules/common.smk"
include: "rules/data.smk"
include: "rules/pretrain.smk"
include: "rules/evaluate.smk"
include: "rules/probe.smk"
include: "rules/summarise.smk"


localrules:
    all,
    download,
    rotation,
    sequence,
    prior,
    figures,


rule all:
    default_target: True
    input:
        finished(*RUN.selections),


rule download:
    input:
        downloads,


rule rotation:
    input:
        finished("rotation"),


rule sequence:
    input:
        finished("sequence"),


rule prior:
    input:
        finished("prior"),


rule figures:
    input:
        finished(*RUN.selections),


onsuccess:
    print(RUN.closing(targets()))
