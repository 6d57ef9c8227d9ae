library(factorstochvol)
out$seconds <- cpu(
  fsvsample(y, factors = 3, draws = sweeps, burnin = 0, runningstore = 0, quiet = TRUE)
)
