# The R side of likelihoods.py. It reads table.csv in a folder, and writes answer.csv there.
arguments <- commandArgs(trailingOnly = TRUE)
setwd(arguments[1])
job <- arguments[2]
kind <- arguments[3]
options(warn = -1)
suppressPackageStartupMessages(library(if (job == "stated") "survival" else "mgcv", character.only = TRUE))
table <- read.csv("table.csv", stringsAsFactors = TRUE)
model_of <- function(response, more = "") as.formula(paste(response, "~", arguments[4], more))

if (job == "stated") {
  model <- switch(kind,
    proportion = glm(model_of("y"), quasibinomial, table, weights = trials),
    ordered = MASS::polr(model_of("factor(y)"), table, Hess = TRUE),
    censored = survreg(model_of("Surv(y, y > 0, type = 'left')"), table, dist = "gaussian"),
    grouped = lme4::glmer(model_of("y", "+ (1 | group)"), table, binomial, nAGQ = 15)
  )
  found <- if (kind == "censored") summary(model)$table else coef(summary(model))
  write.csv(found[, 1:2], "answer.csv")
} else {
  # R loads functions when they are first called. No timed fit should pay for that.
  invisible(gam(mpg ~ s(wt, k = 3), data = mtcars, method = "REML"))
  train <- table[table$fold == 0, ]
  count <- max(table$y) + 1
  others <- rep(list(model_of("")), max(count - 2, 0))
  if (kind == "censored") train$z <- cbind(train$y, ifelse(train$y > 0, train$y, -Inf))
  fit <- function(...) gam(..., data = train, method = "REML", drop.unused.levels = FALSE)
  time <- system.time(model <- switch(kind,
    proportion = gam(model_of("y"), quasibinomial, train, weights = trials, method = "REML"),
    ordered = fit(model_of("I(y + 1)"), family = ocat(R = count)),
    censored = fit(model_of("z"), family = cnorm()),
    classes = fit(c(model_of("y"), others), family = multinom(count - 1))
  ), gcFirst = FALSE)
  found <- predict(model, table[table$fold == 1, ], type = "response")
  if (kind == "censored") {
    scale <- model$family$getTheta(TRUE)
    found <- found * pnorm(found / scale) + scale * dnorm(found / scale)
  }
  write.csv(cbind(time[["user.self"]] + time[["sys.self"]], found), "answer.csv")
}
