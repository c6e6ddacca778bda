# The environment of every rule under `--sdm conda`: what jobs import, at the versions of lock.txt.
# Snakemake copies this file alone, so it cannot refer to the lock. A test keeps the two equal.
channels:
  - conda-forge
dependencies:
  - python=3.11
  - pip
  - pip:
      - chardet==7.8.0
      - huggingface_hub==2.8.0
      - Jinja2==3.1.6
      - joblib==1.6.0
      - liac-arff==2.5.0
      - matplotlib==3.11.2
      - numba==0.68.1
      - numpy==2.4.6
      - openml==0.15.1
      - pandas==3.1.2
      - pillow==13.0.0
      - psutil==7.2.2
      - pyarrow==27.0.0
      - pydantic==2.14.4
      - python-calamine==0.12.0
      - PyYAML==6.0.5
      - safetensors==0.8.0
      - scikit-learn==1.9.1
      - scipy==1.17.1
      - statsmodels==0.15.0
      - tabicl==2.2.0
      - tabpfn==9.2.0
      - torch==2.13.0
      - tqdm==4.70.2
      - xgboost==3.2.0; sys_platform == "darwin"
      - xgboost-cpu==3.2.0; sys_platform != "darwin"
