/* Holds back R's jumps (errors, interrupts) so that they never cross Rust frames.
   This is C because Rust has no setjmp. */

#include <R_ext/Rdynload.h>
#include <Rinternals.h>
#include <setjmp.h>

/* Where the last jump that was held back was going. */
static SEXP continuation;

static void come_back(void *target, Rboolean jumping) {
  if (jumping) longjmp(*(jmp_buf *)target, 1);
}

/* Returns the value of `body`, or a null pointer if R jumped out of it. */
SEXP gpuvec_guard(SEXP (*body)(void *), void *data) {
  jmp_buf target;
  if (setjmp(target)) return NULL;
  SEXP value = R_UnwindProtect(body, data, come_back, &target, continuation);
  /* R parks the value here, which would keep an array alive. */
  SETCAR(continuation, R_NilValue);
  return value;
}

static SEXP resume_jump(SEXP arguments) {
  (void)arguments;
  R_ContinueUnwind(continuation);
}

void gpuvec_init_unwind(DllInfo *dll) {
  static const R_ExternalMethodDef routines[] = {{"resume_jump", (DL_FUNC)&resume_jump, 0},
                                                 {NULL, NULL, 0}};
  R_registerRoutines(dll, NULL, NULL, NULL, routines);
  continuation = R_MakeUnwindCont();
  R_PreserveObject(continuation);
}
