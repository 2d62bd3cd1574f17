//! Dense linear algebra on plain slices, with vector instructions chosen at run time.

mod basis;
mod cholesky;
mod columns;
mod compress;
mod cross_products;
pub mod lanes;
pub(crate) mod padded;
mod updatable;

pub use basis::Basis;
pub(crate) use basis::magnification;
pub use cholesky::Cholesky;
pub(crate) use columns::{PANEL_ROWS, multiply};
pub use columns::{add_combination, combine, products, weighted_gram, write_products};
pub(crate) use compress::compress;
pub use cross_products::{cross_products, gram};
pub use updatable::UpdatableCholesky;

/// Runs the body with `$simd` bound to the widest instruction set of this processor.
///
/// Whatever the body inlines is compiled once for each instruction set, so functions that it calls
/// should be `#[inline(always)]`.
#[macro_export]
macro_rules! vectorised {
    (|$simd:ident| $body:expr) => {
        match $crate::algebra::pulp::Arch::new() {
            #[cfg(target_arch = "x86_64")]
            $crate::algebra::pulp::Arch::V4($simd) => $crate::vectorised!(@run $simd, $body),
            #[cfg(target_arch = "x86_64")]
            $crate::algebra::pulp::Arch::V3($simd) => $crate::vectorised!(@run $simd, $body),
            #[cfg(target_arch = "aarch64")]
            $crate::algebra::pulp::Arch::Neon($simd) => $crate::vectorised!(@run $simd, $body),
            _ => {
                let $simd = $crate::algebra::pulp::Scalar::new();
                $crate::vectorised!(@run $simd, $body)
            }
        }
    };
    (@run $simd:ident, $body:expr) => {
        $crate::algebra::pulp::Simd::vectorize($simd, $crate::algebra::once(#[inline(always)] || $body))
    };
}

#[doc(hidden)]
pub use pulp;

/// Makes a closure callable once only. Any other is called through a shim that the compiler may decline to
/// inline, which turns every vector instruction in a large body into a function call.
#[doc(hidden)]
#[inline(always)]
pub fn once<T, F: FnOnce() -> T>(body: F) -> F {
    body
}

/// The inner product of two slices of one length.
pub fn dot(a: &[f64], b: &[f64]) -> f64 {
    vectorised!(|simd| lanes::dot(simd, a, b))
}

/// `y += scale * x`.
pub fn add_scaled(y: &mut [f64], scale: f64, x: &[f64]) {
    vectorised!(|simd| lanes::add_scaled(simd, y, scale, x))
}
