# Called by contrasts.py with a folder and a family. Every column but y is a smooth.
suppressMessages(library(mgcv))
arguments <- commandArgs(trailingOnly = TRUE)
folder <- arguments[1]
rows <- read.csv(file.path(folder, "rows.csv"))
points <- read.csv(file.path(folder, "points.csv"))
features <- setdiff(names(rows), "y")

formula <- reformulate(sprintf("s(%s)", features), "y")
fit <- gam(formula, family = arguments[2], data = rows, method = "REML")
covariance <- vcov(fit, unconditional = TRUE)

design_at <- function(feature, values) {
  new <- rows[rep(1, length(values)), ]
  new[[feature]] <- values
  predict(fit, new, type = "lpmatrix")
}
for (feature in features) {
  own <- points$feature == feature
  change <- design_at(feature, points$at[own]) - design_at(feature, points$reference[own])
  points$effect[own] <- drop(change %*% coef(fit))
  points$width[own] <- 2 * 1.96 * sqrt(rowSums((change %*% covariance) * change))
}
write.csv(points, file.path(folder, "points.csv"), row.names = FALSE)
