# cbind() and rbind() with a sparse matrix among the parts. The result may have more entries than
# Matrix can hold.

# NULL if a part is not for the device.
bind_sparse <- function(name, parts, expressions, deparse.level) {
  like <- Find(is_sparse, parts)
  parts <- lapply(parts, beside_sparse, like)
  if (!are_operands(Filter(Negate(is_sparse), parts))) {
    return(NULL)
  }
  along <- if (name == "cbind") 2L else 1L
  across <- 3L - along
  is_matrix <- vapply(parts, function(x) length(dim(x)) == 2L, NA)
  level <- trunc(leading(deparse.level, "double"))
  names(parts) <- bind_labels(names(parts), expressions, level * !is_matrix)
  size <- bind_extent(parts, is_matrix, across)
  kept <- is_matrix | lengths(parts) > 0L
  parts <- parts[kept]
  is_matrix <- is_matrix[kept]
  sparse <- Map(function(x, is_matrix) {
    if (is_sparse(x)) {
      return(x)
    }
    dim <- if (is_matrix) dim(x) else replace(c(1, 1), across, size)
    dense_to_sparse(recycled(as_device_vector(x, like = like@bounds), prod(dim)), dim, NULL)
  }, parts, is_matrix)
  counts <- vapply(sparse, function(x) x@Dim[along], 0)
  dim <- check_extent(c(size, sum(counts))[c(across, along)])
  dimnames <- list(
    shared_names(parts, across, size), unname(bound_names(parts, is_matrix, along, counts))
  )
  is_pattern <- all(vapply(sparse, function(x) x@is_pattern, NA))
  layout <- joined_layouts(lapply(unname(sparse), layout_of, along))
  new_sparse(layout, dim, dimnames[c(across, along)], is_pattern)
}
