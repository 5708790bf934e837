#include <R_ext/Rdynload.h>
#include <R_ext/Visibility.h>
#include <Rinternals.h>

void gpuvec_register_routines(DllInfo *dll);
void gpuvec_register_altrep(DllInfo *dll);
void gpuvec_register_uncollected(DllInfo *dll);
void gpuvec_register_callables(void);
void gpuvec_init_unwind(void);
SEXP gpuvec_resume_jump(SEXP arguments);
SEXP gpuvec_take_interrupt(SEXP arguments);
SEXP gpuvec_still_hides(SEXP arguments);
SEXP gpuvec_binding_kind(SEXP arguments);
SEXP gpuvec_has_formals(SEXP arguments);
SEXP gpuvec_evaluate(SEXP call, SEXP primitive, SEXP arguments, SEXP caller);
SEXP gpuvec_nearest_scope(SEXP arguments);
SEXP gpuvec_have_no_other_class(SEXP arguments);
SEXP gpuvec_duplicate(SEXP arguments);

/* The routines that are written in C. Rust registers its own. */
static const R_ExternalMethodDef routines[] = {
    {"resume_jump", (DL_FUNC)&gpuvec_resume_jump, 0},
    {"take_interrupt", (DL_FUNC)&gpuvec_take_interrupt, 0},
    {"still_hides", (DL_FUNC)&gpuvec_still_hides, 3},
    {"kind_of_binding", (DL_FUNC)&gpuvec_binding_kind, 2},
    {"has_formals", (DL_FUNC)&gpuvec_has_formals, 2},
    {"evaluate_code", (DL_FUNC)&gpuvec_evaluate, 2},
    {"find_scope", (DL_FUNC)&gpuvec_nearest_scope, 1},
    {"have_no_other_class", (DL_FUNC)&gpuvec_have_no_other_class, -1},
    {"duplicate_closure", (DL_FUNC)&gpuvec_duplicate, 1},
    {NULL, NULL, 0}};

attribute_visible void R_init_gpuvec(DllInfo *dll) {
  R_registerRoutines(dll, NULL, NULL, NULL, routines);
  gpuvec_init_unwind();
  gpuvec_register_routines(dll);
  R_useDynamicSymbols(dll, FALSE);
  gpuvec_register_altrep(dll);
  gpuvec_register_uncollected(dll);
  gpuvec_register_callables();
}
