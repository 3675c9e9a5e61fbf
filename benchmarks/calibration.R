# The R side of calibration_mgcv.py: for each line of input, one estimate and its 95% half-width.
suppressPackageStartupMessages(library(mgcv))
options(warn = -1)
setwd(commandArgs(trailingOnly = TRUE))

run <- function(formula, family, rho) {
  both <- read.csv("rows.csv", stringsAsFactors = TRUE)
  train <- both[both$share == 0, ]
  asked <- both[both$share != 0, ]
  formula <- as.formula(formula)
  family <- eval(parse(text = family))
  rho <- as.numeric(rho)
  setTimeLimit(cpu = 10, transient = TRUE)
  model <- if (rho > 0) {
    bam(formula, family, train, weight, rho = rho, AR.start = start == 1, discrete = TRUE)
  } else {
    gam(formula, family, train, weight, method = "REML")
  }
  random <- unlist(lapply(model$smooth, function(s) if (inherits(s, "random.effect")) s$label))
  design <- predict(model, asked, type = "lpmatrix", exclude = random)
  a <- drop(asked$share %*% design)
  std <- sqrt(drop(a %*% vcov(model, unconditional = rho == 0) %*% a))
  paste(sum(a * coef(model)), std * qt(0.975, max(df.residual(model), 1)))
}

requests <- file("stdin", "r")
while (length(request <- readLines(requests, n = 1)) > 0) {
  answer <- tryCatch(do.call(run, as.list(strsplit(request, "\t")[[1]])), error = function(e) "nan nan")
  setTimeLimit()
  cat(answer, "\n", sep = "")
  flush(stdout())
}
