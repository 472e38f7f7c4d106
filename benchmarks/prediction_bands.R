# Called by prediction_bands.py with a folder and a family. It prints the mean width of a 95% band.
suppressMessages(library(mgcv))
arguments <- commandArgs(trailingOnly = TRUE)
rows <- read.csv(file.path(arguments[1], "rows.csv"))
new <- read.csv(file.path(arguments[1], "new.csv"))
family <- switch(arguments[2],
  gaussian = gaussian(), binary = binomial(), binomial = binomial(), poisson = poisson(),
  negative_binomial = nb(), gamma = Gamma("log"), tweedie = Tweedie(1.5, "log")
)
if (arguments[2] == "binomial") rows$y <- cbind(rows$y, 5 - rows$y)
fit <- gam(y ~ s(wave) + s(decay) + s(line) + s(idle) + level,
  family = family, data = rows, method = "REML"
)
cat(2 * 1.96 * mean(predict(fit, new, se.fit = TRUE)$se.fit))
