# The derivatives of a gpu_function(). Each is another such function, whose tree carries a *tangent*
# beside each value that depends on one input. So it takes the same branches and loops.
#
# A *dual* is a list of a `tree`, and whether its value `depends` on that input. If so, the tree
# leaves the tangent in a variable that all share. The `pass` is an environment with
#   input      the number of the input
#   variables  how many there are so far
#   tangent    the shared variable
#   tangents   by the number of each variable that may depend on the input, that for its tangent
#   frames     the sites of the frames that may return such a value

# Runs the tree of `unit`. `run` takes a unit, and gives its results for the `inputs`.
differentiable_map <- function(unit, inputs, run) {
  with_rule(run(unit), inputs, batched = TRUE, function(g, y, wanted) {
    lapply(seq_along(inputs), function(at) {
      if (wanted[at]) {
        slope <- differentiable_map(derivative_unit(unit, at), inputs, run)
        own <- chain(g, as_device_vector(slope, type_of(g)))
        folded(own, length(inputs[[at]]), length(g) / length(y))
      }
    })
  })
}

derivative_unit <- function(unit, input) {
  key <- paste("derivative", input)
  if (is.null(unit[[key]])) {
    pass <- list2env(list(input = input, tangent = unit$variables + 1, frames = integer()))
    # A loop may carry a dependence back to earlier code, so this repeats until it finds no more.
    dependent <- integer()
    repeat {
      pass$tangents <- pass$tangent + match(seq_len(unit$variables), dependent)
      pass$variables <- pass$tangent + length(dependent)
      pass$found <- dependent
      tree <- in_sequence(with_tangent(dual(unit$tree, pass), pass), read_node(pass$tangent))
      if (length(pass$found) == length(dependent)) break
      dependent <- pass$found
    }
    pointer <- native(.Call(wrap__function_new, tree, pass$variables))
    unit[[key]] <- list2env(list(tree = tree, variables = pass$variables, pointer = pointer))
  }
  unit[[key]]
}

in_sequence <- function(...) {
  node("sequence", 0L, ...)
}

read_node <- function(variable) {
  node("read", 0L, variable)
}

assign_node <- function(variable, tree) {
  node("assign", 0L, variable, if (is.list(tree)) tree else node("constant", 0L, tree))
}

new_variable <- function(pass) {
  pass$variables <- pass$variables + 1
}

# A tree for the value of `tree`, which also runs `after`.
followed_by <- function(tree, after, pass) {
  value <- new_variable(pass)
  in_sequence(assign_node(value, tree), after, read_node(value))
}

# The tree of a dual, which now sets the tangent in any case.
with_tangent <- function(own, pass) {
  if (own$depends) own$tree else followed_by(own$tree, assign_node(pass$tangent, 0), pass)
}

dual <- function(tree, pass) {
  own <- dual_forms[[tree[[1L]]]] %or% dual_of_parts
  own(tree, tree[[3L]], pass)
}

with_parts <- function(tree, parts, depends = FALSE) {
  list(tree = `[[<-`(tree, 3L, parts), depends = depends)
}

# For a node whose value does not depend on the input, though its parts may assign one that does.
dual_of_parts <- function(tree, parts, pass) {
  with_parts(tree, lapply(parts, function(part) if (is.list(part)) dual(part, pass)$tree else part))
}

# The tree for the value that `variable` gets from the dual `own`. It also sets its tangent.
assigned_dual <- function(variable, own, pass) {
  if (own$depends) pass$found <- union(pass$found, variable)
  tangent <- pass$tangents[variable]
  if (is.na(tangent)) {
    return(own$tree)
  }
  followed_by(with_tangent(own, pass), assign_node(tangent, read_node(pass$tangent)), pass)
}

dual_of_operation <- function(tree, parts, pass) {
  name <- parts[[1L]]
  duals <- lapply(parts[-1L], dual, pass)
  depends <- vapply(duals, `[[`, NA, "depends")
  # Only flat and logical operations have no formulas.
  if (!any(depends) || is.null(partials_of(name, length(duals)))) {
    return(with_parts(tree, c(name, lapply(duals, `[[`, "tree"))))
  }
  code <- list()
  kept <- function(tree) {
    variable <- new_variable(pass)
    code[[length(code) + 1L]] <<- assign_node(variable, tree)
    as_tree(read_node(variable))
  }
  values <- tangents <- list()
  for (at in seq_along(duals)) {
    own <- duals[[at]]$tree
    values[[at]] <- if (own[[1L]] == "constant") as.double(own[[3L]][[1L]]) else kept(own)
    if (depends[at]) tangents[[at]] <- kept(read_node(pass$tangent))
  }
  operands <- Map(function(own, value) if (is_tree(value)) value$tree else own$tree, duals, values)
  y <- kept(`[[<-`(tree, 3L, c(name, operands)))
  terms <- lapply(which(depends), function(at) {
    chain(tangents[[at]], partial_derivative(name, at, values, y))
  })
  tangent <- assign_node(pass$tangent, Reduce(`+`, terms)$tree)
  list(tree = do.call(in_sequence, c(code, list(tangent, y$tree))), depends = TRUE)
}

dual_of_frame <- function(tree, parts, pass) {
  starts <- list()
  bindings <- lapply(parts[[1L]], function(binding) {
    variable <- binding[[1L]]
    own <- dual(binding[[2L]], pass)
    if (own$depends && binding[[2L]][[1L]] != "input") {
      return(`[[<-`(binding, 2L, assigned_dual(variable, own, pass)))
    }
    # This tangent is known already, and the value can stay as plain as it was.
    if (own$depends) pass$found <- union(pass$found, variable)
    if (!is.na(pass$tangents[variable])) {
      starts <<- c(starts, list(assign_node(pass$tangents[variable], as.double(own$depends))))
    }
    if (own$depends) binding else `[[<-`(binding, 2L, own$tree)
  })
  body <- dual(parts[[2L]], pass)
  depends <- body$depends || is.element(tree[[2L]], pass$frames)
  body <- if (depends) with_tangent(body, pass) else body$tree
  with_parts(tree, list(bindings, do.call(in_sequence, c(starts, list(body)))), depends)
}

dual_of_for <- function(tree, parts, pass) {
  ends <- lapply(parts[-(1:2)], dual, pass)
  if (tree[[1L]] == ":" && ends[[1L]]$depends) {
    stop_gradient("a `for` in gpu_function() has no derivative in the start of its sequence.")
  }
  body <- dual(parts[[1L]], pass)$tree
  tangent <- pass$tangents[parts[[2L]]]
  if (!is.na(tangent)) body <- in_sequence(assign_node(tangent, 0), body)
  with_parts(tree, c(list(body, parts[[2L]]), lapply(ends, `[[`, "tree")))
}

dual_forms <- list(
  input = function(tree, parts, pass) {
    depends <- parts[[1L]] == pass$input
    if (depends) tree <- in_sequence(assign_node(pass$tangent, 1), tree)
    list(tree = tree, depends = depends)
  },
  read = function(tree, parts, pass) {
    tangent <- pass$tangents[parts[[1L]]]
    if (!is.na(tangent)) {
      tree <- followed_by(tree, assign_node(pass$tangent, read_node(tangent)), pass)
    }
    list(tree = tree, depends = !is.na(tangent))
  },
  assign = function(tree, parts, pass) {
    own <- dual(parts[[2L]], pass)
    with_parts(tree, list(parts[[1L]], assigned_dual(parts[[1L]], own, pass)), own$depends)
  },
  cast = function(tree, parts, pass) {
    own <- dual(parts[[2L]], pass)
    with_parts(tree, list(parts[[1L]], own$tree), own$depends && parts[[1L]] == "double")
  },
  sequence = function(tree, parts, pass) {
    duals <- lapply(parts, dual, pass)
    depends <- length(duals) > 0L && duals[[length(duals)]]$depends
    with_parts(tree, lapply(duals, `[[`, "tree"), depends)
  },
  `if` = function(tree, parts, pass) {
    duals <- lapply(parts, dual, pass)
    depends <- duals[[2L]]$depends || duals[[3L]]$depends
    branch <- function(own) if (depends) with_tangent(own, pass) else own$tree
    with_parts(tree, c(list(duals[[1L]]$tree), lapply(duals[2:3], branch)), depends)
  },
  return = function(tree, parts, pass) {
    own <- dual(parts[[1L]], pass)
    if (own$depends) pass$frames <- union(pass$frames, tree[[2L]])
    with_parts(tree, list(with_tangent(own, pass)))
  },
  apply = dual_of_operation, frame = dual_of_frame, `:` = dual_of_for, seq_len = dual_of_for
)

# The formulas of gradient-partials.R write trees when they are given them.

as_tree <- function(tree) {
  structure(list(tree = tree), class = "gpuvec_tree")
}

is_tree <- function(x) {
  inherits(x, "gpuvec_tree")
}

applied_tree <- function(name, operands) {
  tree_of <- function(x) if (is_tree(x)) x$tree else node("constant", 0L, as_host(x))
  as_tree(list("apply", 0L, c(name, lapply(unname(operands), tree_of))))
}

Ops.gpuvec_tree <- function(e1, e2) {
  applied_tree(.Generic, if (missing(e2)) list(e1) else list(e1, e2))
}

Math.gpuvec_tree <- function(x, ...) {
  applied_tree(.Generic, list(x, ...))
}
