library(stochvol)
out$seconds <- cpu(drawn <- svsample(
  y, draws = sweeps, burnin = 0, priormu = c(0, 10), priorphi = c(5, 1.5), priorsigma = 1,
  keeptime = "last", quiet = TRUE
))
out$draws <- cbind(as.matrix(para(drawn))[, c("mu", "phi", "sigma")], as.matrix(latent(drawn)))
