# What tabsym's jobs need in the environment of your own model. Copy this, and add your packages.
channels:
  - conda-forge
dependencies:
  - python=3.11
  - pip
  - pip:
      - chardet
      - joblib
      - liac-arff
      - python-calamine
      - pandas
      - pyarrow
      - pydantic
      - pyyaml
      - safetensors
      - scikit-learn
      - statsmodels
      - tqdm
