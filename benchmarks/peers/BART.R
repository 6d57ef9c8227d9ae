# Test predictions with and without Linero's sparse prior.
library(BART)
out$predictions <- sapply(c(FALSE, TRUE), function(sparse) {
  wbart(x, y, test, sparse = sparse, ntree = 200, nskip = 2000, ndpost = 1000, keepevery = 2,
        nkeeptreedraws = 0)$yhat.test.mean
})
