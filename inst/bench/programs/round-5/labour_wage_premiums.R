# Splits log wages in a panel of workers and firms into worker effects, firm premiums and an age
# profile by backfitting. It reports the variance decomposition and who works at which firms.

make <- function(scale) {
  set.seed(505)
  workers <- 1200 * scale
  firms <- 50 * scale
  ability <- rnorm(workers, sd = 0.35)
  premium <- sort(rnorm(firms, sd = 0.18))
  worker <- rep(seq_len(workers), each = 8)
  year <- rep(1:8, workers)
  moves <- year == 1 | runif(length(year)) < 0.25
  rung <- pnorm(ability[worker[moves]] + rnorm(sum(moves), sd = 0.94))
  firm <- ceiling(firms * rung)[cumsum(moves)]
  age <- sample(20:55, workers, replace = TRUE)[worker] + year
  career <- 0.012 * (age - 40) - 0.0006 * (age - 40)^2
  list(
    log_wage = 3 + ability[worker] + premium[firm] + career + rnorm(length(year), sd = 0.15),
    worker = worker, firm = match(firm, unique(firm)), age = as.numeric(age), sweeps = 25L
  )
}

on_device <- c("log_wage", "worker", "firm", "age")

group_means <- function(x, group, size) as.vector(rowsum(x, group)) / size

job <- function(inputs) {
  worker <- inputs$worker
  firm <- inputs$firm
  years_seen <- tabulate(worker)
  firm_size <- tabulate(firm)
  wage <- inputs$log_wage - mean(inputs$log_wage)
  decades <- (inputs$age - 40) / 10
  design <- scale(cbind(decades, decades^2), scale = FALSE)
  gram <- crossprod(design)
  premium <- career <- numeric(length(wage))
  for (pass in seq_len(inputs$sweeps)) {
    ability <- group_means(wage - premium - career, worker, years_seen)[worker]
    firm_effect <- group_means(wage - ability - career, firm, firm_size)
    premium <- firm_effect[firm]
    slopes <- solve(gram, crossprod(design, wage - ability - premium))
    career <- drop(design %*% slopes)
  }
  components <- cbind(ability, premium, career, wage - ability - premium - career)
  firm_decile <- ceiling(10 * rank(firm_effect, ties.method = "first") / length(firm_effect))
  decile <- firm_decile[firm]
  list(
    age_slopes = as.vector(slopes),
    variance_shares = unname(cov(components)) / var(wage),
    sorting = cor(ability, premium),
    wage_by_decile = as.vector(tapply(wage, decile, mean)),
    ability_by_decile = as.vector(tapply(ability, decile, mean))
  )
}
