# For those who use conda: `conda env create -f envs/pipeline.yaml`. Versions are the lock's.
name: rollcast
channels: [conda-forge]
dependencies:
  - python=3.15
  - c-compiler
  - pip
  - pip: ["-r requirements.lock", "-e .."]
