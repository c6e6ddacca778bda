# Snakemake reads this on every run, and it overrides --profile key by key: no cores or resources.
scheduler: greedy # the ILP scheduler costs more than these jobs gain from it
keep-going: true
# Every file is written atomically, so one that exists is whole, even if its run was killed.
ignore-incomplete: true
# File names hold a digest of the settings, so a changed command line alone is no reason to rerun.
rerun-triggers: [mtime, input]
quiet: [host, reason]
logger: [tabsym] # brief progress, and a closing list of failures
