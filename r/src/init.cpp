// Registers the entry points that savvy's macro writes in rust/. It is C++ so that R links the runtime that HiGHS needs.

#define R_NO_REMAP
#include <R_ext/Rdynload.h>
#include <Rinternals.h>

#include <cstdint>

extern "C" {
SEXP savvy_Call_start__ffi(SEXP task, SEXP data, SEXP arguments, SEXP threads);
SEXP savvy_Call_wait__ffi(SEXP call);
SEXP savvy_Call_answer__ffi(SEXP call, SEXP answer);
SEXP savvy_Call_stop__ffi(SEXP call);
}

// savvy sets the lowest bit of a pointer that is no result: a message, or a jump of R's that Rust held back.
template <auto entry, typename... Arguments>
static SEXP checked(Arguments... arguments) {
    const auto bits = reinterpret_cast<std::uintptr_t>(entry(arguments...));
    const auto value = reinterpret_cast<SEXP>(bits & ~std::uintptr_t{1});
    if (bits % 2 == 0) return value;
    if (TYPEOF(value) == CHARSXP) Rf_error("%s", CHAR(value));
    R_ContinueUnwind(value);
}

template <auto entry, typename... Arguments>
static R_CallMethodDef routine(const char *name) {
    SEXP (*function)(Arguments...) = checked<entry, Arguments...>;
    return {name, reinterpret_cast<DL_FUNC>(function), sizeof...(Arguments)};
}

extern "C" void R_init_bestsub(DllInfo *library) {
    static const R_CallMethodDef routines[] = {
        routine<savvy_Call_start__ffi, SEXP, SEXP, SEXP, SEXP>("native_start"),
        routine<savvy_Call_wait__ffi, SEXP>("native_wait"),
        routine<savvy_Call_answer__ffi, SEXP, SEXP>("native_answer"),
        routine<savvy_Call_stop__ffi, SEXP>("native_stop"),
        {nullptr, nullptr, 0},
    };
    R_registerRoutines(library, nullptr, routines, nullptr, nullptr);
    R_useDynamicSymbols(library, FALSE);
}
