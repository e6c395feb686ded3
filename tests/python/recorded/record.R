# Writes r.json, the numbers that the tests compare with: Rscript record.R
suppressMessages({
  library(glmnet)
  library(survival)
})
tight <- list(thresh = 1e-22, maxit = 1e8, epsnr = 1e-13, mxitnr = 1000)
columns <- function(frame, names) as.matrix(frame[names])

path <- function(x, y, lambda, ...) {
  fit <- glmnet(x, y, lambda = lambda, control = tight, ...)
  beta <- if (is.list(fit$beta)) lapply(unname(fit$beta), \(b) t(as.matrix(b))) else t(as.matrix(fit$beta))
  list(alphas = lambda, coef = beta, intercept = fit$a0, deviance_explained = fit$dev.ratio)
}

folded <- function(x, y, lambda, ...) {
  folds <- (seq_len(nrow(x)) - 1) %% 5 + 1
  fit <- cv.glmnet(x, y, lambda = lambda, foldid = folds, control = tight, ...)
  list(alphas = lambda, mean = fit$cvm, se = fit$cvsd, min = fit$lambda.min, one_se = fit$lambda.1se)
}

cox <- function(formula, data, ...) {
  fit <- do.call(coxph, list(formula, data, eps = 1e-12, toler.chol = 1e-13, ...))
  list(coef = unname(coef(fit)), concordance = fit$concordance[["concordance"]])
}

unpenalized <- function(x, y, family) {
  fit <- glm(y ~ x, family = family, control = glm.control(1e-15, 500))
  list(coef = unname(coef(fit)), deviance_explained = 1 - fit$deviance / fit$null.deviance)
}

cars <- as.matrix(mtcars[-1])
grid <- exp(seq(log(5), log(0.01), length.out = 25))
cases <- columns(infert, c("age", "parity", "induced", "spontaneous"))
shocks <- columns(quakes, c("lat", "long", "depth", "mag"))
patients <- columns(veteran, c("trt", "karno", "diagtime", "age", "prior"))
outcome <- Surv(veteran$time, veteran$status)
terms <- Surv(time, status) ~ trt + karno + diagtime + age + prior
curve <- summary(survfit(coxph(terms, veteran), veteran[1:2, ]), times = c(10, 100, 300))$surv

jsonlite::write_json(
  list(
    versions = list(R = R.version.string, glmnet = format(packageVersion("glmnet")),
                    survival = format(packageVersion("survival"))),
    gaussian = path(cars, mtcars$mpg, c(1, 0.1), alpha = 0.3),
    gaussian_cv = folded(cars, mtcars$mpg, grid),
    weighted_cv = folded(cars, mtcars$mpg, grid, weights = seq_len(32) %% 3 + 1),
    binomial = path(cases, infert$case, c(0.1, 0.02, 0.001), family = "binomial", alpha = 0.7),
    binomial_cv = folded(cases, infert$case, grid / 30, family = "binomial"),
    poisson = path(shocks, quakes$stations, c(5, 0.5, 0.01), family = "poisson", alpha = 0.7),
    multinomial = path(as.matrix(iris[1:4]), iris$Species, c(0.2, 0.05, 0.01),
                       family = "multinomial", alpha = 0.7),
    cox = path(patients, outcome, c(0.2, 0.05, 0.005), family = "cox", alpha = 0.7,
               cox.ties = "breslow"),
    glm_binomial = unpenalized(cases, infert$case, binomial()),
    glm_poisson = unpenalized(shocks, quakes$stations, poisson()),
    glm_gamma = unpenalized(shocks, quakes$stations, Gamma("log")),
    efron = cox(terms, veteran),
    breslow = cox(terms, veteran, ties = "breslow"),
    weighted = cox(terms, veteran, weights = seq_len(137) %% 3 + 1),
    strata = cox(update(terms, . ~ . + strata(celltype)), veteran),
    intervals = cox(Surv(start, stop, event) ~ age + year + surgery + transplant, heart),
    survival = t(curve)
  ),
  "r.json", digits = NA, auto_unbox = TRUE
)
