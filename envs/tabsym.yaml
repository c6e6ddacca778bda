# The environment of every rule under `snakemake --sdm conda`: the same lock that ./run installs.
channels:
  - conda-forge
dependencies:
  - python=3.11
  - pip
  - pip:
      - -r lock.txt
