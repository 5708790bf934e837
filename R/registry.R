# The vocabulary: every function of R's that gpuvec takes over. The masks, the methods for other
# packages' generics and the tests' tour are made from this table, and the tests hold NAMESPACE and
# ?`gpuvec-operations` to it.
#
# Each row starts with an example, on the inputs of tests/testthat/fixtures/tour.R. Examples and
# methods are kept unevaluated, so the order of the source files does not matter.

# A function that S3 cannot reach.
# method:    takes the original's arguments, at least one operand being on the device.
# operands:  the arguments that may be on the device, in the order in which R evaluates them.
# home:      the package that defines the original.
# attached:  whether it is exported and masked. If not, mask_of() makes it on request.
# evaluates: where R evaluates other arguments before an operand, those up to there, in order.
# also:      the code of a further test, for operands that R evaluates only in some cases.
# succeeds:  for a primitive, the code of a quick test that the call will raise no error.
# dots:      whether `...` is added to the original's arguments: "never", in the "export", "always".
masked <- function(example, method, operands = "x", home = "base", attached = TRUE,
                   evaluates = NULL, also = NULL, succeeds = NULL, dots = "never") {
  list(
    way = "mask", example = substitute(example), method = substitute(method), operands = operands,
    home = home, attached = attached, evaluates = evaluates, also = also, succeeds = succeeds,
    dots = dots
  )
}

accelerated_only <- function(...) {
  masked(..., attached = FALSE)
}

# A function that S3 reaches, by a method in NAMESPACE for its own name or for its `group`.
by_s3 <- function(example, method = NULL, home = "base", group = NULL) {
  list(
    way = "S3", example = substitute(example), method = substitute(method), home = home,
    attached = FALSE, group = group
  )
}

# A function that dispatches on S3 classes only from some `version` of R.
s3_from <- function(version, row, before) {
  if (getRversion() >= version) row else before
}

# A function whose own code stays on the device, since it calls only the vocabulary.
by_own_code <- function(example) {
  list(way = "own code", example = substitute(example), home = "base", attached = FALSE)
}

distribution_flags <- c("lower.tail", "log.p", "log")

# A function of R's mathematical library, such as a distribution. The example calls it. All its
# arguments but the flags are operands.
mathematical <- function(example, home = "stats") {
  example <- substitute(example)
  name <- as.character(example[[1L]])
  operands <- setdiff(names(formals(getExportedValue(home, name))), distribution_flags)
  do.call(masked, list(example, call("distribution_of", name), operands, home))
}

# `libraries` says whether a GPU needs cuBLAS, cuSOLVER or cuFFT for these rows. The dot keeps the
# row `t` from matching `.title`.
topic <- function(.title, ..., libraries = FALSE) {
  rows <- list(...)
  Map(function(row, name) {
    if (row$way == "S3" && is.null(row$method)) {
      row$method <- as.name(paste0(row$group %or% name, ".gpuvec"))
    }
    c(list(name = name, topic = .title, libraries = libraries), row)
  }, rows, names(rows))
}

# ifelse() evaluates a branch only if it is taken. For a single test it gives the branch as it is.
branch_on_device <- local({
  taken <- function(branch, when) {
    bquote(!missing(.(branch)) && .(when) && inherits(.(branch), "gpuvec"))
  }
  yes <- taken(quote(yes), quote(any(test, na.rm = TRUE)))
  no <- taken(quote(no), quote(!all(test, na.rm = TRUE)))
  is_plain <- quote(!missing(test) && !is.object(test) && is.logical(test) && length(test) > 1L)
  bquote(.(is_plain) && (.(yes) || .(no)))
})

operands_conform <- local({
  is_plain <- function(x) bquote(!is.object(.(x)) && is.numeric(.(x)))
  extent <- function(x, side) bquote(if (is.matrix(.(x))) dim(.(x))[.(side)] else length(.(x)))
  conform <- call("==", extent(quote(..1), 2L), extent(quote(..2), 1L))
  bquote(...length() == 2L && .(is_plain(quote(..1))) && .(is_plain(quote(..2))) && .(conform))
})

# stack() takes a list of vectors.
column_on_device <- bquote(!missing(x) && .(internal("has_gpu_column"))(x))

# aggregate() takes a data frame, or a formula and then one.
frame_on_device <- bquote(
  !missing(x) && inherits(x, c("data.frame", "formula")) &&
    .(internal("aggregates_on_device"))(x, substitute(list(...)), parent.frame())
)

# cbind() and data.frame() may have to recycle a data frame. The first part is written out for the
# same reason as `any_in_dots`, and passes over a missing argument, which a method may allow.
frame_to_recycle <- local({
  is_given <- quote(
    if (at == 1L) !missing(..1) else if (at == 2L) !missing(..2) else
      !eval(call("missing", as.name(paste0("..", at))))
  )
  search <- bquote(for (at in seq_len(...length())) {
    columns <- if (.(is_given) && is.object(...elt(at))) ...elt(at)
    if (is.list(columns)) for (x in columns) if (inherits(x, "gpuvec")) return(TRUE)
  })
  holds_frame <- call("function", formals(function(...) NULL), call("{", search, FALSE))
  bquote((.(holds_frame))(...) && .(internal("needs_plain_columns"))(list(...), parent.frame()))
})

# A function may have only its `groups` on the device: a gpuvec, a factor or a list of those.
groups_on_device <- function(groups) {
  bquote(
    !missing(.(groups)) && (is.object(.(groups)) || is.list(.(groups))) &&
      isNamespaceLoaded("gpuvec") && .(internal("are_device_groups"))(.(groups))
  )
}

# See accelerate-expansions.R. The first parts spare small plain calls the rest.
expansion_test <- function(arguments, ...) {
  is_plain <- function(name) bquote(!missing(.(name)) && !is.object(.(name)))
  Reduce(function(a, b) call("&&", a, b), c(lapply(lapply(arguments, as.name), is_plain), ...))
}

outer_expands <- function(fun) {
  expansion_test(
    c("X", "Y"), bquote(length(X) >= .(least_expansion) / length(Y)),
    quote(isNamespaceLoaded("gpuvec")),
    bquote(.(internal("expands_to_outer"))(X, Y, .(fun), parent.frame()))
  )
}

matrix_expands <- expansion_test(
  c("nrow", "ncol"), quote(is.numeric(nrow) && length(nrow) == 1L),
  quote(is.numeric(ncol) && length(ncol) == 1L), bquote(nrow >= .(least_expansion) / ncol),
  bquote(.(internal("expands_to_array"))(data, c(nrow, ncol), parent.frame()))
)

registry <- c(
  # The members of the two groups are in the engine's table of operations.
  topic(
    "elementwise",
    Ops = by_s3(x + k), Math = by_s3(abs(x)), is.na = by_s3(is.na(x)), is.nan = by_s3(is.nan(x)),
    is.finite = by_s3(is.finite(x)), is.infinite = by_s3(is.infinite(x))
  ),
  topic(
    "summaries",
    sum = by_s3(sum(x), group = "Summary"),
    prod = by_s3(prod(sign(x + 11)), group = "Summary"),
    min = by_s3(min(x), group = "Summary"),
    max = by_s3(max(k), group = "Summary"),
    range = by_s3(range(x), group = "Summary"),
    any = by_s3(any(x > 0), group = "Summary"),
    all = by_s3(all(x > 0), group = "Summary"),
    anyNA = by_s3(anyNA(x)),
    mean = by_s3(mean(x)),
    sd = masked(sd(x), standard_deviation, home = "stats", evaluates = "na.rm"),
    var = masked(var(x, p), variance, c("x", "y"), "stats", evaluates = c("use", "na.rm"))
  ),
  topic(
    "matrices",
    t = by_s3(t(m)),
    as.matrix = by_s3(as.matrix(x)),
    drop = masked(drop(m[, 1, drop = FALSE]), drop_extents),
    kronecker = masked(kronecker(s, m), kronecker_product, c("X", "Y")),
    `%x%` = masked(s %x% 1:2, kronecker_product, c("X", "Y")),
    norm = masked(norm(m), matrix_norm, evaluates = "type", dots = "export"),
    isSymmetric = by_s3(isSymmetric(s))
  ),
  topic(
    "matrices",
    libraries = TRUE,
    `%*%` = s3_from(
      "4.3.0", by_s3(m %*% s, matrix_multiply),
      masked(m %*% s, multiply_in_order, "...", succeeds = operands_conform)
    ),
    crossprod = s3_from(
      "4.4.0", by_s3(crossprod(m), cross_product),
      masked(crossprod(m), cross_product, c("x", "y"), dots = "export")
    ),
    tcrossprod = s3_from(
      "4.4.0", by_s3(tcrossprod(s, m), transposed_cross_product),
      masked(tcrossprod(s, m), transposed_cross_product, c("x", "y"), dots = "export")
    )
  ),
  # The signs of eigenvectors are arbitrary.
  topic(
    "factorisations",
    libraries = TRUE,
    solve = masked(solve(s, 1:3), solve_any, c("a", "b")),
    rcond = masked(rcond(s), reciprocal_condition, evaluates = "norm"),
    det = by_own_code(det(s)),
    determinant = by_s3(determinant(s)),
    chol = by_s3(chol(s)),
    chol2inv = masked(chol2inv(s), cholesky_inverse, dots = "export"),
    backsolve = masked(backsolve(s, 1:3), back_substitute, c("r", "x"), dots = "export"),
    forwardsolve = masked(forwardsolve(s, 1:3), forward_substitute, c("l", "x")),
    qr = by_s3(qr(s)$qr),
    qr.Q = masked(qr.Q(qr(s)), qr_q, "qr"),
    qr.R = masked(qr.R(qr(s)), qr_r, "qr", dots = "export"),
    qr.qy = masked(qr.qy(qr(s), 1:3), qr_qy, c("qr", "y")),
    qr.qty = masked(qr.qty(qr(s), 1:3), qr_qty, c("qr", "y")),
    qr.coef = masked(qr.coef(qr(m), p), qr_coef, c("qr", "y")),
    qr.fitted = masked(qr.fitted(qr(m), p), qr_fitted, c("qr", "y")),
    qr.resid = masked(qr.resid(qr(m), p), qr_resid, c("qr", "y")),
    qr.solve = masked(qr.solve(s), qr_solve, c("a", "b")),
    svd = masked(abs(svd(s)$u), singular_values, dots = "export"),
    eigen = masked(abs(eigen(s)$vectors), spectrum_of)
  ),
  topic(
    "multivariate statistics",
    cov2cor = masked(cov2cor(s), correlations_from, "V", "stats"),
    dist = masked(dist(m[1:5, ], "manhattan"), distances, home = "stats", evaluates = "method")
  ),
  topic(
    "multivariate statistics",
    libraries = TRUE,
    cov = masked(cov(m), association("cov"), c("y", "x"), "stats", evaluates = c("use", "method")),
    cor = masked(
      cor(m, k, method = "spearman"), association("cor"), c("y", "x"), "stats",
      evaluates = c("use", "method")
    ),
    mahalanobis = masked(
      mahalanobis(m, 1:3, s), mahalanobis_distances, c("x", "cov"), "stats",
      evaluates = c("x", "center", "inverted")
    ),
    prcomp = by_s3(prcomp(s, center = FALSE)$sdev, home = "stats")
  ),
  topic(
    "fits",
    libraries = TRUE,
    lm.fit = masked(lm.fit(cbind(1, k), x)$residuals, fit_linear, c("x", "y"), "stats"),
    lm.wfit = masked(lm.wfit(cbind(1, k), x, p)$residuals, fit_weighted, c("x", "y"), "stats")
  ),
  topic(
    "fits",
    kmeans = masked(
      kmeans(x, c(-5, 5), 50, algorithm = "Lloyd")$cluster, k_means, home = "stats"
    ),
    ecdf = masked(ecdf(x)(p), empirical_distribution, home = "stats"),
    approx = masked(
      approx(k, x, p * 5, ties = max)$y, interpolate, c("y", "x", "xout"), "stats",
      evaluates = c("method", "rule", "y", "x", "ties", "na.rm", "yleft", "yright", "f")
    )
  ),
  topic(
    "data frames",
    as.data.frame = by_s3(as.data.frame(m)),
    data.frame = masked(
      data.frame(x, k), on_plain_columns("data.frame"), character(),
      evaluates = c("check.rows", "row.names"), also = frame_to_recycle
    ),
    aggregate = masked(
      aggregate(x, list(k), max), aggregate_groups, home = "stats", also = frame_on_device
    )
  ),
  topic(
    "series",
    filter = masked(
      filter(x, c(0.5, 0.25), "recursive"), linear_filter, home = "stats", evaluates = "method",
      also = bquote(!missing(filter) && .(internal("is_active"))(filter))
    ),
    runmed = masked(runmed(x, 3), running_medians, home = "stats"),
    acf = masked(acf(x, plot = FALSE)$acf, autocorrelations, home = "stats", evaluates = "type")
  ),
  topic(
    "complex numbers",
    Re = by_s3(Re(z * z), group = "Complex"),
    Im = by_s3(Im(1 / z), group = "Complex"),
    Mod = by_s3(Mod(sqrt(z)), group = "Complex"),
    Arg = by_s3(Arg(exp(z)), group = "Complex"),
    Conj = by_s3(Conj(log(z)^3), group = "Complex")
  ),
  topic(
    "complex numbers",
    libraries = TRUE,
    fft = masked(fft(z), fourier, "z", "stats"),
    mvfft = masked(mvfft(m), column_fourier, "z", "stats")
  ),
  topic(
    "subscripts",
    `[` = by_s3(c(x[k], x[x > 0], x[-2], m[-1, c(3, 1)], m[cbind(k, 2L)])),
    `[[` = by_s3(m[[2, 3]]),
    `[<-` = by_s3(`[<-`(`[<-`(m, k, 2, value = x), 1, value = 0)),
    `[[<-` = by_s3(`[[<-`(x, 2, value = 7))
  ),
  topic(
    "shapes",
    c = by_s3(c(x, 1, k)),
    rep = by_s3(rep(x, k)),
    rep.int = by_s3(rep.int(k, 2), repeat_whole_or_each),
    rep_len = by_s3(rep_len(x, 7)),
    rev = by_s3(rev(x)),
    cbind = masked(
      cbind(m, k), on_plain_columns("cbind"), character(), evaluates = "deparse.level",
      also = frame_to_recycle
    ),
    rbind = by_s3(rbind(x, p)),
    aperm = by_s3(aperm(`dim<-`(m, c(nrow(m), 1, 3)))),
    `dim<-` = by_s3(`dim<-`(m, NULL)),
    `names<-` = by_s3(`names<-`(x[1:2], c("a", "b"))),
    `dimnames<-` = by_s3(`dimnames<-`(m, list(NULL, 1:3))),
    `mode<-` = masked(`mode<-`(k, "double"), retyping("mode<-")),
    `storage.mode<-` = masked(`storage.mode<-`(k, "double"), retyping("storage.mode<-"), "..."),
    diag = masked(diag(x[1:3]), diagonal),
    `diag<-` = masked(`diag<-`(m, 0), replace_diagonal),
    outer = masked(
      outer(x, 1:2, "-"), outer_product, c("X", "Y"), also = outer_expands(quote(FUN))
    ),
    `%o%` = masked(1:2 %o% x, outer_product, c("X", "Y"), also = outer_expands("*")),
    sweep = masked(
      sweep(m, 1, p), sweep_out, c("x", "STATS"),
      evaluates = c("FUN", "x", "MARGIN", "check.margin")
    ),
    scale = by_s3(scale(m)),
    diff = by_s3(diff(m))
  ),
  topic(
    "choices",
    ifelse = masked(ifelse(x > 0, x, k), if_else, "test", also = branch_on_device),
    pmin = masked(pmin(0, x), parallel_extreme("pmin"), "..."),
    pmax = masked(pmax(x, k), parallel_extreme("pmax"), "..."),
    which = masked(which(x > 0), which_true),
    which.min = masked(which.min(x), which_extreme("which.min")),
    which.max = masked(which.max(x), which_extreme("which.max")),
    # R CMD check takes this for a method of max(), and warns unless it has `...`.
    max.col = masked(
      max.col(m, "last"), max_column, "m", evaluates = "ties.method", dots = "always"
    ),
    xor = by_own_code(xor(x > 0, k > 2))
  ),
  topic(
    "margins",
    marginSums = masked(marginSums(m, 2), margin_sums),
    margin.table = masked(margin.table(m, 1), margin_sums),
    proportions = masked(proportions(abs(m), 1), shares_of_margins, evaluates = "margin"),
    prop.table = masked(prop.table(abs(m), 2), shares_of_margins, evaluates = "margin"),
    rowSums = masked(rowSums(m), margin_statistic("rowSums", "sum", TRUE), dots = "export"),
    colSums = masked(colSums(m), margin_statistic("colSums", "sum", FALSE), dots = "export"),
    rowMeans = masked(rowMeans(m), margin_statistic("rowMeans", "mean", TRUE), dots = "export"),
    colMeans = masked(colMeans(m), margin_statistic("colMeans", "mean", FALSE), dots = "export"),
    apply = masked(
      c(apply(m, 1, max), apply(m, 2, var), apply(m, 2, which.min)), apply_to_lines, "X",
      evaluates = c("FUN", "simplify")
    )
  ),
  topic(
    "scans",
    cumsum = by_s3(cumsum(k), group = "Math"),
    cumprod = by_s3(cumprod(sign(x + 0.1)), group = "Math"),
    cummin = by_s3(cummin(x), group = "Math"),
    cummax = by_s3(cummax(x), group = "Math")
  ),
  topic(
    "order",
    sort = by_s3(sort(x, TRUE)),
    order = masked(order(k, x), ordering, "..."),
    rank = masked(rank(x), ranking, evaluates = "na.last"),
    median = by_s3(median(x), home = "stats"),
    quantile = by_s3(quantile(x), home = "stats"),
    mad = masked(mad(x), median_deviation, home = "stats", evaluates = "na.rm"),
    summary = by_s3(summary(x))
  ),
  topic(
    "groups and sets",
    rowsum = by_s3(rowsum(m, k)),
    tabulate = masked(tabulate(k), tabulate_bins, "bin"),
    tapply = masked(
      tapply(x, k, mean), apply_by_group, "X", evaluates = c("FUN", "INDEX"),
      also = groups_on_device(quote(INDEX))
    ),
    ave = masked(
      ave(x, k), average_by_group, home = "stats", evaluates = paste0("..", 1:8),
      also = groups_on_device(quote(..1))
    ),
    cut = by_s3(cut(x, 3)),
    table = masked(
      unname(table(k, x > 0)), cross_table, "...",
      evaluates = c("useNA", "exclude"), also = groups_on_device(quote(..1))
    ),
    split = by_s3(split(x, k)[[2L]]),
    unique = by_s3(unique(x)),
    duplicated = by_s3(duplicated(x)),
    anyDuplicated = by_s3(anyDuplicated(k)),
    match = masked(match(k, x), match_values, c("x", "table")),
    `%in%` = masked(x %in% 1:3, is_among, c("x", "table")),
    findInterval = masked(
      findInterval(x, -2:2), find_interval, c("vec", "x"),
      evaluates = if (getRversion() >= "4.5.0") "checkSorted"
    )
  ),
  topic(
    "distributions",
    dnorm = mathematical(dnorm(x)),
    pnorm = mathematical(pnorm(x, log.p = TRUE)),
    qnorm = mathematical(qnorm(p)),
    dlogis = mathematical(dlogis(x)),
    plogis = mathematical(plogis(x)),
    qlogis = mathematical(qlogis(p)),
    dexp = mathematical(dexp(x)),
    pexp = mathematical(pexp(x)),
    qexp = mathematical(qexp(p, k)),
    dunif = mathematical(dunif(x)),
    punif = mathematical(punif(x, -9, 9)),
    qunif = mathematical(qunif(p)),
    dlnorm = mathematical(dlnorm(p)),
    plnorm = mathematical(plnorm(p, 1)),
    qlnorm = mathematical(qlnorm(p)),
    dweibull = mathematical(dweibull(p, k)),
    pweibull = mathematical(pweibull(p, k)),
    qweibull = mathematical(qweibull(p, k)),
    dcauchy = mathematical(dcauchy(x)),
    pcauchy = mathematical(pcauchy(x, 1)),
    qcauchy = mathematical(qcauchy(p)),
    dgamma = mathematical(dgamma(p, k, scale = 2)),
    pgamma = mathematical(pgamma(p, k, 3)),
    qgamma = mathematical(qgamma(p, k)),
    dchisq = mathematical(dchisq(p, k)),
    pchisq = mathematical(pchisq(p, k)),
    qchisq = mathematical(qchisq(p, k)),
    dbeta = mathematical(dbeta(p, k, 2)),
    pbeta = mathematical(pbeta(p, k, 2)),
    qbeta = mathematical(qbeta(p, k, 2)),
    dt = mathematical(dt(x, k)),
    pt = mathematical(pt(x, k)),
    qt = mathematical(qt(p, k)),
    df = mathematical(df(p, k, 9)),
    pf = mathematical(pf(p, k, 9)),
    qf = mathematical(qf(p, k, 9)),
    dpois = mathematical(dpois(k, p)),
    ppois = mathematical(ppois(k, p)),
    qpois = mathematical(qpois(p, k)),
    dbinom = mathematical(dbinom(k, 9, p)),
    pbinom = mathematical(pbinom(k, 9, p)),
    qbinom = mathematical(qbinom(p, k, 0.3)),
    dnbinom = mathematical(dnbinom(k, 2, p)),
    pnbinom = mathematical(pnbinom(k, 2, mu = p)),
    qnbinom = mathematical(qnbinom(p, k, 0.3)),
    dgeom = mathematical(dgeom(k, p)),
    pgeom = mathematical(pgeom(k, p)),
    qgeom = mathematical(qgeom(p, 0.3)),
    dhyper = mathematical(dhyper(k, 9, 7, 6)),
    phyper = mathematical(phyper(k, 9, 7, 6)),
    qhyper = mathematical(qhyper(p, 9, 7, k)),
    atan2 = mathematical(atan2(x, p), "base"),
    beta = mathematical(beta(p, k), "base"),
    lbeta = mathematical(lbeta(p, k), "base"),
    choose = mathematical(choose(k + 9, k), "base"),
    lchoose = mathematical(lchoose(k + 9, k), "base"),
    p.adjust = masked(p.adjust(p^4, "BH"), adjust_p_values, "p", "stats", evaluates = "method")
  ),
  # Only accelerated code has these masks. accelerate-stand-ins.R has those of primitives.
  topic(
    "accelerated",
    matrix = accelerated_only(
      matrix(x, ncol = 2, byrow = TRUE), shaping_parts(matrix_on_device), "data",
      also = matrix_expands
    ),
    array = accelerated_only(
      array(k, c(2, 3, 2)), shaping_parts(array_on_device), "data",
      also = bquote(!missing(dim) && .(internal("expands_to_array"))(data, dim, parent.frame()))
    ),
    complex = accelerated_only(
      complex(real = x, imaginary = p), complex_on_device,
      c("real", "imaginary", "modulus", "argument"), evaluates = "length.out"
    ),
    pmin.int = accelerated_only(pmin.int(0, m), bare_extreme("pmin"), "..."),
    pmax.int = accelerated_only(pmax.int(x, k), bare_extreme("pmax"), "..."),
    bitwAnd = accelerated_only(bitwAnd(k, 3L), bitwise("bitwAnd", common_bits), c("a", "b")),
    bitwOr = accelerated_only(bitwOr(k, 3L), bitwise("bitwOr", either_bits), c("a", "b")),
    bitwXor = accelerated_only(bitwXor(k, 3L), bitwise("bitwXor", differing_bits), c("a", "b")),
    bitwShiftL = accelerated_only(
      bitwShiftL(k, 2L), bitwise("bitwShiftL", shifted_left), c("a", "n")
    ),
    bitwShiftR = accelerated_only(
      bitwShiftR(k, 1L), bitwise("bitwShiftR", shifted_right), c("a", "n")
    ),
    .rowSums = accelerated_only(.rowSums(x, 2, 4), bare_margin("rowSums")),
    .colSums = accelerated_only(.colSums(x, 2, 4), bare_margin("colSums")),
    .rowMeans = accelerated_only(.rowMeans(x, 2, 4), bare_margin("rowMeans")),
    .colMeans = accelerated_only(.colMeans(x, 2, 4), bare_margin("colMeans")),
    .bincode = accelerated_only(.bincode(p, 0:4 / 4), bin_codes),
    factor = accelerated_only(factor(k), factor_of),
    as.factor = accelerated_only(as.factor(k), factor_of),
    is.unsorted = accelerated_only(is.unsorted(x), is_out_of_order),
    sequence.default = accelerated_only(sequence.default(k), counted_runs, "nvec"),
    rowsum.default = accelerated_only(
      rowsum.default(seq_along(k), k), rowsum.gpuvec, "group", also = groups_on_device(quote(group))
    ),
    split.default = accelerated_only(
      split.default(seq_along(k), k)[[1L]], split_by_device, "f",
      also = groups_on_device(quote(f))
    ),
    complete.cases = accelerated_only(
      complete.cases(m, k), complete_rows, "...", "stats",
      also = bquote(.(internal("holds_any_gpu"))(list(...)))
    ),
    unlist = accelerated_only(
      unlist(list(x, list(1, k))), unlisting_parts(unlist_on_device),
      also = bquote(!missing(x) && is.list(x) && .(internal("holds_any_gpu"))(x))
    ),
    row = accelerated_only(row(m), numbers_along(1L)),
    col = accelerated_only(col(m), numbers_along(2L)),
    upper.tri = accelerated_only(upper.tri(m, TRUE), triangle_of(-1)),
    lower.tri = accelerated_only(lower.tri(m), triangle_of(1)),
    glm.fit = accelerated_only(glm.fit(s, p[1:3])$fitted.values, gpu_glm_fit, c("x", "y"), "stats")
  ),
  # Copies to the host that the user asks for.
  topic(
    "readers",
    as.complex = by_s3(as.complex(x)),
    as.double = by_s3(as.double(k)),
    as.integer = by_s3(as.integer(x)),
    as.logical = by_s3(as.logical(x)),
    as.vector = by_s3(as.vector(m)),
    format = by_s3(format(x)),
    head = by_s3(head(x), home = "utils"),
    tail = by_s3(tail(x), home = "utils"),
    print = by_s3(print(x)),
    str = by_s3(str(x), home = "utils")
  ),
  # These would refuse or mistake a vector with a class, so they get a host copy.
  topic(
    "on the host",
    all.equal = by_s3(all.equal(x, p)),
    as.Date = by_s3(as.Date(k, origin = "2020-01-01")),
    as.POSIXct = by_s3(as.POSIXct(k, "UTC", origin = "2020-01-01")),
    barplot = by_s3(barplot(p, plot = FALSE), home = "graphics"),
    diffinv = by_s3(diffinv(x), home = "stats"),
    kernapply = by_s3(kernapply(x, stats::kernel("daniell", 1)), home = "stats"),
    subset = by_s3(subset(x, k > 2)),
    xtfrm = by_s3(xtfrm(x)),
    rle = masked(rle(k), host_method("rle")),
    embed = masked(embed(x, 2), host_method("embed"), home = "stats"),
    stack = masked(
      stack(list(a = x, b = p)), stack_on_host, home = "utils",
      also = column_on_device
    ),
    PP.test = masked(PP.test(x), unit_root_test, home = "stats"),
    toeplitz = masked(toeplitz(x), host_method("toeplitz"), home = "stats", dots = "export"),
    writeBin = masked(writeBin(x, raw()), host_method("writeBin"), "object", evaluates = "endian")
  )
)

attached_names <- names(Filter(function(row) row$attached, registry))

distribution_names <- names(
  Filter(function(row) is.call(row$method) && row$method[[1L]] == "distribution_of", registry)
)

# A gpuvec reaches the rows without operands by S3, whatever hides their masks.
hideable_names <- names(Filter(function(row) length(row$operands) > 0L, registry[attached_names]))
