# The studies that run when none is named, relative to the Snakefile.
studies:
  - config/studies/sample-gdp.yaml
  - config/studies/sample-var.yaml
