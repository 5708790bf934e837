# Traces rays through many imperfect copies of a triplet lens and gives blur after refocusing.
on_device <- c("curvature", "thickness", "index", "shift_x", "shift_y")

make <- function(scale) {
  set.seed(410)
  n <- round(32 * scale)
  vary <- function(nominal, sd) t(nominal + sd * matrix(rnorm(6 * n), 6))
  curvature <- 1 / c(22.01, -435.8, -22.21, 20.29, 79.68, -18.40)
  ring <- 5 * sqrt((1:500 - 0.5) / 500)
  turn <- 1:500 * pi * (3 - sqrt(5))
  list(
    curvature = vary(curvature, 0.002 * curvature),
    thickness = vary(c(3.26, 6.01, 1, 4.75, 2.95, 42.2), 0.03),
    index = vary(rep(c(1.62, 1), 3), c(5e-4, 0)), shift_x = vary(0, 0.02), shift_y = vary(0, 0.02),
    pupil_x = ring * cos(turn), pupil_y = ring * sin(turn), angles = c(0, 10, 18) * pi / 180,
    probs = c(0.1, 0.5, 0.9, 0.98)
  )
}

# Rows are lenses and columns are rays; gives the second moments of position and slope.
trace_field <- function(angle, lens) {
  x <- outer(rep(1, nrow(lens$index)), lens$pupil_x)
  y <- outer(rep(1, nrow(lens$index)), lens$pupil_y - 11.5 * tan(angle))
  z <- dx <- 0
  dy <- sin(angle)
  dz <- cos(angle)
  before <- 1
  for (s in seq_len(ncol(lens$curvature))) {
    bend <- lens$curvature[, s]
    u <- x - lens$shift_x[, s]
    v <- y - lens$shift_y[, s]
    f <- bend * (u^2 + v^2 + z^2) - 2 * z
    g <- dz - bend * (u * dx + v * dy + z * dz)
    incidence <- sqrt(g^2 - bend * f)
    path <- f / (g + incidence)
    x <- x + path * dx
    y <- y + path * dy
    z <- z + path * dz
    ratio <- before / lens$index[, s]
    kick <- sqrt(1 - ratio^2 * (1 - incidence^2)) - ratio * incidence
    dx <- ratio * dx - kick * bend * (x - lens$shift_x[, s])
    dy <- ratio * dy - kick * bend * (y - lens$shift_y[, s])
    dz <- ratio * dz + kick * (1 - bend * z)
    z <- z - lens$thickness[, s]
    before <- lens$index[, s]
  }
  rays <- list(x = x - z * dx / dz, y = y - z * dy / dz, u = dx / dz, v = dy / dz)
  r <- lapply(rays, function(a) a - rowMeans(a))
  cbind(rowMeans(r$x^2 + r$y^2), rowMeans(r$x * r$u + r$y * r$v), rowMeans(r$u^2 + r$v^2))
}

job <- function(inputs) {
  moments <- sapply(inputs$angles, trace_field, lens = inputs, simplify = "array")
  focus <- -rowSums(moments[, 2, ]) / rowSums(moments[, 3, ])
  blur <- 1000 * sqrt(moments[, 1, ] + 2 * focus * moments[, 2, ] + focus^2 * moments[, 3, ])
  list(
    blur = apply(blur, 2, quantile, inputs$probs, names = FALSE), mean_blur = colMeans(blur),
    focus = focus[1:20], travel = sd(focus)
  )
}
