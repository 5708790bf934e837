# Describes a value for `bridge/src/compiled/form.rs`, which then tells whether another is like it.

# `kind_of` takes each value that is no list, with its label and whether it is part of an object
# with a class. It gives "array" or "numbers" for an input, "known" for an array that must stay the
# same one, and "fixed" for anything else. The result has the form, and the label and the kind of
# each input.
form_of <- function(x, kind_of, label = NULL) {
  inputs <- character()
  describe <- function(x, label, is_inner) {
    kind <- switch(typeof(x), list = , S4 = typeof(x), kind_of(x, label, is_inner))
    if (is.element(kind, c("array", "numbers"))) {
      inputs <<- c(inputs, rep(`names<-`(kind, label %or% ""), 1L + is.complex(x)))
    }
    if (holds_no_parts(x)) {
      return(list(kind, x, list(), list()))
    }
    items <- if (kind == "list") {
      unname(Map(describe, bare_list(x), item_labels(x, label), is_inner || is.object(x)))
    }
    held <- if (kind != "fixed") attributes_with_arrays(x)
    held <- lapply(names(held), function(name) {
      list(as_text(name), describe(held[[name]], paste0(label, "@", name), TRUE))
    })
    has_parts <- length(held) > 0L || !all(vapply(items, `[[`, "", 1L) == "fixed")
    list(if (has_parts || !kind %in% c("list", "S4")) kind else "fixed", x, as.list(items), held)
  }
  described <- describe(x, label, FALSE)
  list(pointer = native(.Call(wrap__form_new, described)), inputs = inputs)
}

# Whether `x` is a vector or an array that can hold nothing else. Most are, and are soon dealt with.
holds_no_parts <- function(x) {
  is.atomic(x) && all(base::match(names(attributes(x)), c("class", "dim"), 0L) > 0L)
}

bare_list <- function(x) {
  lapply(seq_len(length(unclass(x))), function(at) .subset2(x, at))
}

item_labels <- function(x, label) {
  names <- attr(x, "names") %or% character(length(unclass(x)))
  is_named <- !is.na(names) & nzchar(names) & !duplicated(names)
  if (is.null(label)) {
    return(base::ifelse(is_named, names, sprintf("..%d", cumsum(!is_named))))
  }
  by_position <- sprintf("%s[[%d]]", label, seq_along(names))
  base::ifelse(is_named, sprintf("%s$%s", label, names), by_position)
}

attributes_with_arrays <- function(x) {
  Filter(holds_arrays, plain_attributes(x))
}

# The items of a list and the attributes of anything.
parts_of_value <- function(x) {
  c(if (typeof(x) == "list") bare_list(x), plain_attributes(x))
}

holds_arrays <- function(x) {
  is_gpu(x) || !is.environment(x) && any(vapply(parts_of_value(x), holds_arrays, NA))
}

# For the arguments. Flags, and the plain numbers whose labels are `fixed`, are constants of the
# recording. In a function's first, so are those that seldom change: large arrays, which then need
# no upload, and the parts of objects.
input_kinds <- function(fixed, is_first) {
  function(x, label, is_inner) {
    is_fixed <- is.element(label, fixed) || is_first && (is_inner || length(x) > 2^16)
    if (is_gpu(x)) "array" else if (is_fixed || !may_be_input(x)) "fixed" else "numbers"
  }
}

may_be_input <- function(x) {
  holds_numbers(x) && !is.object(x) && length(x) > is.logical(x)
}

outer_kind <- function(x, label, is_inner) {
  if (is_gpu(x)) "known" else "fixed"
}

result_kind <- function(x, label, is_inner) {
  if (is_gpu(x) && !is_traced(x)) {
    return("array")
  }
  has_no_class <- is_classless(x) || !is.object(x)
  if (all(is_operand(x), has_no_class, holds_arrays(x)) || has_lost_class(x)) {
    return("numbers")
  }
  if (holds_arrays(x) || holds_frame(x)) {
    abandon_recording(paste("returns", describe_class(x), "with values of its own run in it"))
  }
  "fixed"
}

# A factor, say, whose numbers are still on the device.
has_lost_class <- function(x) {
  (holds_numbers(x) || is.factor(x)) && !inherits(x, "gpuvec") && nzchar(array_info(x)$device)
}

# Whether `x` may refer to the variables of a call.
holds_frame <- function(x) {
  home <- if (is.environment(x)) as.environment(x) else if (!is.null(x)) environment(x)
  is.environment(home) && !identical(home, topenv(home, NULL)) && !is_watched(home)
}
