# Peers for the benchmarks, and what those on CRAN alone need to compile.
name: rollcast-peers
channels: [conda-forge]
dependencies:
  - r-base=4.4
  - r-stochvol
  - make
  - r-abind
  - r-bh
  - r-coda
  - r-colorspace
  - r-corrplot
  - r-doparallel
  - r-fields
  - r-fnn
  - r-foreach
  - r-gigrvg
  - r-mass
  - r-matrix
  - r-mvtnorm
  - r-rcpp
  - r-rcpparmadillo
  - r-rcppprogress
  - r-scales
