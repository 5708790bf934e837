/* Small steps that every call of a masked or accelerated function takes. In R each would take several
   times as long. */

#include <Rinternals.h>
#include <Rversion.h>
#include <string.h>

#if R_VERSION < R_Version(4, 5, 0)
#define R_ParentEnv ENCLOS
#define R_ClosureFormals FORMALS
#endif

static SEXP value_behind(SEXP attached, SEXP name) {
#if R_VERSION >= R_Version(4, 5, 0)
  return R_getVarEx(name, R_ParentEnv(attached), TRUE, R_NilValue);
#else
  SEXP value = Rf_findVar(name, R_ParentEnv(attached));
  if (value == R_UnboundValue) return R_NilValue;
  return TYPEOF(value) == PROMSXP ? Rf_eval(value, R_EmptyEnv) : value;
#endif
}

/* Takes an environment, a symbol and an object. Says whether that very object is what the symbol
   means behind the environment. */
SEXP gpuvec_still_hides(SEXP arguments) {
  SEXP value = value_behind(CADR(arguments), CADDR(arguments));
  return Rf_ScalarLogical(value == CADDDR(arguments));
}

#if R_VERSION < R_Version(4, 6, 0)
static int is_unevaluated(SEXP held) {
  return TYPEOF(held) == PROMSXP && PRVALUE(held) == R_UnboundValue;
}
#endif

/* Takes an environment and a symbol that is bound there, but not by an active binding. Gives "lazy"
   for an argument that has not been evaluated, "argument" for any other, and otherwise "value".
   `...` is lazy if any of its arguments is. */
SEXP gpuvec_binding_kind(SEXP arguments) {
#if R_VERSION >= R_Version(4, 6, 0)
  R_BindingType_t type = R_GetBindingType(CADDR(arguments), CADR(arguments));
  int is_value = type == R_BindingTypeValue, is_lazy = type == R_BindingTypeDelayed;
  for (int at = CADDR(arguments) == R_DotsSymbol ? R_DotsLength(CADR(arguments)) : 0; at > 0; at--) {
    is_lazy |= R_GetDotType(at, CADR(arguments)) == R_DotTypeDelayed;
  }
#else
  SEXP held = Rf_findVarInFrame(CADR(arguments), CADDR(arguments));
  int is_value = TYPEOF(held) != PROMSXP && held != R_MissingArg;
  int is_lazy = is_unevaluated(held);
  for (SEXP rest = TYPEOF(held) == DOTSXP ? held : R_NilValue; rest != R_NilValue; rest = CDR(rest)) {
    is_lazy |= is_unevaluated(CAR(rest));
  }
#endif
  return Rf_mkString(is_lazy ? "lazy" : is_value ? "value" : "argument");
}

/* Takes a closure and a list of formal arguments. Says whether they are the closure's. */
SEXP gpuvec_has_formals(SEXP arguments) {
  SEXP own = R_ClosureFormals(CADR(arguments)), expected = CADDR(arguments);
  return Rf_ScalarLogical(own == expected || R_compute_identical(own, expected, 16));
}

/* For .External2(), which keeps the visibility of the result. Takes an environment and code. */
SEXP gpuvec_evaluate(SEXP call, SEXP primitive, SEXP arguments, SEXP caller) {
  (void)call, (void)primitive, (void)caller;
  if (!Rf_isEnvironment(CADR(arguments))) Rf_error("`frame` must be an environment");
  return Rf_eval(CADDR(arguments), CADR(arguments));
}

/* Takes an environment. Gives the first scope from there that lies below the top-level environment,
   or NULL. R/accelerate-scope.R says what a scope is. */
SEXP gpuvec_nearest_scope(SEXP arguments) {
  static SEXP mark = NULL;
  if (mark == NULL) mark = Rf_install("gpuvec_scope");
  SEXP from = CADR(arguments);
  if (!Rf_isEnvironment(from)) return R_NilValue;
  for (SEXP top = Rf_topenv(R_NilValue, from); from != top && from != R_EmptyEnv; from = R_ParentEnv(from)) {
    if (Rf_getAttrib(from, mark) != R_NilValue) return from;
  }
  return R_NilValue;
}

/* Says whether each argument has no class, or a class that starts with "gpuvec". */
SEXP gpuvec_have_no_other_class(SEXP arguments) {
  for (SEXP rest = CDR(arguments); rest != R_NilValue; rest = CDR(rest)) {
    if (!Rf_isObject(CAR(rest))) continue;
    SEXP classes = Rf_getAttrib(CAR(rest), R_ClassSymbol);
    if (!Rf_isString(classes) || XLENGTH(classes) == 0 || strcmp(CHAR(STRING_ELT(classes, 0)), "gpuvec") != 0) {
      return Rf_ScalarLogical(FALSE);
    }
  }
  return Rf_ScalarLogical(TRUE);
}

/* Takes a closure. R counts the calls of a duplicate afresh, so it does not compile that. */
SEXP gpuvec_duplicate(SEXP arguments) {
  return Rf_shallow_duplicate(CADR(arguments));
}
