# Called by mgcv.py with a folder, and the features to smooth. The others are factors.
suppressMessages(library(mgcv))
arguments <- commandArgs(trailingOnly = TRUE)
folder <- arguments[1]
smooth <- arguments[-1]
rows <- read.csv(file.path(folder, "rows.csv"))
factors <- setdiff(names(rows), c(smooth, "y"))
rows[factors] <- lapply(rows[factors], factor)

labels <- c(factors, sprintf("s(%s)", smooth))
fit <- gam(reformulate(labels, "y"), family = binomial, data = rows, method = "REML")
design <- scale(predict(fit, type = "lpmatrix"), scale = FALSE)
covariance <- vcov(fit, unconditional = TRUE)

features <- c(factors, smooth)
terms <- lapply(seq_along(features), function(j) {
  own <- startsWith(colnames(design), labels[j])
  part <- design[, own, drop = FALSE]
  error <- sqrt(rowSums((part %*% covariance[own, own]) * part))
  data.frame(feature = features[j], effect = drop(part %*% coef(fit)[own]), error = error)
})
write.csv(do.call(rbind, terms), file.path(folder, "terms.csv"), row.names = FALSE)

tests <- summary(fit)
p <- c(tests$pTerms.table[, "p-value"], tests$s.table[, "p-value"])
write.csv(data.frame(feature = features, p = p), file.path(folder, "p.csv"), row.names = FALSE)
