# BART on x and y. With weights, a sweep at a time, as a VAR would have to call it.
library(dbarts)
control <- dbartsControl(
  n.trees = 200L, n.chains = 1L, n.threads = 1L, n.cuts = as.integer(cuts), useQuantiles = TRUE,
  updateState = FALSE
)
if (exists("w")) {
  sampler <- dbarts(x, y, weights = w, control = control, sigma = 1)
  invisible(sampler$run(500L, 1L))
  out$seconds <- cpu(for (i in seq_len(sweeps)) {
    sampler$setWeights(w)
    sampler$run(0L, 1L)
  })
} else {
  moves <- c(birth_death = 0.5, swap = 0.1, change = 0.4, birth = 0.5)  # its defaults
  # Its change and swap moves shift the posterior a little, so agreement is judged without them.
  if (exists("only_grow_and_prune")) moves[1:3] <- c(1 - 2e-9, 1e-9, 1e-9)
  sampler <- dbarts(x, y, control = control, sigma = 1, proposal.probs = moves)
  invisible(sampler$run(500L, 1L))
  out$seconds <- cpu(drawn <- sampler$run(0L, as.integer(sweeps)))
  out$draws <- cbind(drawn$sigma, t(drawn$train[seq(1, length(y), by = 10), ]))
}
