# Seconds an iteration, past the start, where the slice sampler takes fewer steps.
library(deepgp)
x <- seq(0, 1, length.out = length(y))
start <- list(fit_one_layer, fit_two_layer, fit_three_layer)[[layers]]
fit <- start(x, y, nmcmc = iterations, cov = "exp2", verb = FALSE)
out$seconds <- cpu(continue(fit, iterations, verb = FALSE)) / iterations
