// Densities and logarithms whose large terms cancel. core/src/ops/saddle.rs is the Rust twin, and
// explains the methods.

#define LARGE 10.0

__device__ __noinline__ inline double stirling_error(double n) {
  if (n < LARGE) return log_gamma(n + 1) - (n + 0.5) * log(n) + n - LOG_SQRT_2PI;
  const double square = 1 / (n * n);
  double sum = 0;
#pragma unroll
  for (int k = BERNOULLI_COUNT - 1; k >= 0; --k) {
    sum = sum * square + bernoulli(k) / ((2 * k + 2) * (2 * k + 1));
  }
  return sum / n;
}

__device__ __noinline__ inline double deviance(double x, double mean) {
  const double v = (0.5 * x - 0.5 * mean) / (0.5 * x + 0.5 * mean);
  if (fabs(v) < 0.3) {
    double series = 0;
#pragma unroll
    for (int k = 16; k >= 1; --k) series = (series + 1.0 / (2 * k + 1)) * v * v;
    return (x - mean) * v + x * (2 * v * series);
  }
  const double ratio = x / mean;
  const bool is_normal = ratio >= 0x1p-1022 && !isinf(ratio);
  return x * ((is_normal ? log(ratio) : log(x) - log(mean)) - 1) + mean;
}

__device__ __noinline__ inline double log_poisson(double x, double mean) {
  if (x == 0) return -mean;
  if (mean == 0 || isinf(mean) || isinf(x)) return -POSITIVE_INFINITY;
  if (x < LARGE) return x * log(mean) - mean - log_gamma(x + 1);
  return -stirling_error(x) - deviance(x, mean) - LOG_SQRT_2PI - 0.5 * log(x);
}

__device__ __noinline__ inline double log_binomial(double x, double n, double p) {
  if (x < 0 || x > n || isinf(x) || ((p == 0 || isinf(n)) && x > 0) || (p == 1 && x < n)) {
    return -POSITIVE_INFINITY;
  }
  if (n == 0 || p == 0) return 0;
  if (x == 0) return n * log1p(-p);
  if (x == n) return n * log(p);
  const double errors = stirling_error(n) - stirling_error(x) - stirling_error(n - x);
  const double deviances = deviance(x, n * p) + deviance(n - x, n * (1 - p));
  return errors - deviances - LOG_SQRT_2PI - 0.5 * log(x * ((n - x) / n));
}

__device__ inline bool is_fraction(double x) {
  return fabs(x - rint(x)) > 1e-7 * fmax(fabs(x), 1.0);
}

__device__ inline double unlogged(double value, bool as_log) { return as_log ? value : exp(value); }

__device__ inline double poisson_mass(double x, double mean, bool as_log) {
  if (mean < 0) return NOT_A_NUMBER;
  return x < 0 || is_fraction(x) ? zero(as_log) : unlogged(log_poisson(rint(x), mean), as_log);
}

__device__ inline double binomial_mass(double x, double n, double p, bool as_log) {
  if (p < 0 || p > 1 || n < 0 || is_fraction(n)) return NOT_A_NUMBER;
  if (x < 0 || is_fraction(x)) return zero(as_log);
  return unlogged(log_binomial(rint(x), rint(n), p), as_log);
}

__device__ inline double gamma_density(double x, double shape, double scale, bool as_log) {
  if (shape < 0 || scale <= 0) return NOT_A_NUMBER;
  if (x == 0 && shape < 1) return POSITIVE_INFINITY;
  if (x < 0 || shape == 0 || missing(x / scale)) return zero(as_log);
  if (shape < 1) return unlogged(log_poisson(shape, x / scale) + (log(shape) - log(x)), as_log);
  return unlogged(log_poisson(shape - 1, x / scale) - log(scale), as_log);
}

__device__ __noinline__ inline double log_beta(double a, double b) {
  const double p = fmin(a, b), q = fmax(a, b);
  if (p <= 0) return p < 0 ? NOT_A_NUMBER : POSITIVE_INFINITY;
  if (isinf(q)) return -POSITIVE_INFINITY;
  if (q < LARGE) return log_gamma(p) + log_gamma(q) - log_gamma(p + q);
  const double share = p / (p + q), errors = stirling_error(q) - stirling_error(p + q);
  if (p < LARGE) return log_gamma(p) + errors + p - p * log(p + q) + (q - 0.5) * log1p(-share);
  return LOG_SQRT_2PI - 0.5 * log(q) + (errors + stirling_error(p)) + (p - 0.5) * log(share) +
         q * log1p(-share);
}

__device__ inline double log_choose(double n, double k) {
  k = rint(k);
  if (n < 0 && k >= 2) n = k - n - 1;
  if (k >= 2 && !is_fraction(n)) {
    n = rint(n);
    if (n - k < 2) k = n - k;
  }
  if (k < 0) return -POSITIVE_INFINITY;
  if (k < 2) return k == 0 ? 0 : log(fabs(n));
  if (missing(n - k)) return NOT_A_NUMBER;
  if (n < k - 1) return log_beta(n + 1, k - n) + log(fabs(sin_pi(n)) / PI);
  return -log(n + 1) - log_beta(n - k + 1, k + 1);
}
