# The hierarchical Minnesota prior, under rollcast's default hyperparameters.
library(bayesianVARs)
colnames(y) <- paste0("y", seq_len(ncol(y)))
slopes <- specify_prior_phi(
  y, lags = lags, prior = "HMP", HMP_lambda1 = c(1, 1), HMP_lambda2 = c(1, 1)
)
errors <- if (factors > 0) {
  specify_prior_sigma(
    y, type = "factor", factor_factors = factors, factor_priorphiidi = c(5, 1.5),
    factor_priorphifac = c(5, 1.5), quiet = TRUE
  )
} else {  # independent errors: a Cholesky factor held at the identity
  specify_prior_sigma(
    y, type = "cholesky", cholesky_U_prior = "normal", cholesky_normal_sds = 1e-6,
    cholesky_priormu = c(0, 10), cholesky_priorphi = c(5, 1.5), quiet = TRUE
  )
}
out$seconds <- cpu(drawn <- bvar(
  y, lags = lags, draws = sweeps, burnin = 0, prior_intercept = 1, prior_phi = slopes,
  prior_sigma = errors, quiet = TRUE
))
out$draws <- t(drawn$PHI[, 1, ])
out$scales <- bayesianVARs:::MP_sigma_sq(y, 6)
