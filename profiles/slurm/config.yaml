# snakemake --profile profiles/slurm. Your account and partitions go under `slurm` in config.yaml.
__use_yte__: true
__definitions__: # tell the Snakefile, also in a dry run, that this machine's GPUs do not count
  - import os
  - os.environ["TABSYM_ON_CLUSTER"] = "1"
executor: tabsym-slurm # the SLURM plugin's with a few fixes; it takes the same --slurm-* options
jobs: 200 # in the queue at once
local-cores: 2 # for downloads, which run on the submitting host
retries: 5 # each with more time and memory; pretraining goes on from its last state
latency-wait: 60 # seconds that a shared file system may take to show a job's output
slurm-requeue: true # after pre-emption or a node's failure
set-resource-scopes:
  gpu: local # or --resources gpu=1 would allow one GPU job on the whole cluster
