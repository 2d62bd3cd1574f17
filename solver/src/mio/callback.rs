//! Watching and stopping HiGHS while it runs, which only its C interface offers. All unsafe code is here.
#![allow(unsafe_code)]

use std::ffi::{CStr, c_char, c_int, c_void};
use std::ops::ControlFlow;

use highs::{HighsModelStatus, HighsStatus, Model};
use highs_sys::{
    Highs_getInt64InfoValue, Highs_setCallback, Highs_startCallback, HighsCallbackDataIn,
    HighsCallbackDataOut, kHighsCallbackLogging, kHighsCallbackMipImprovingSolution,
    kHighsCallbackMipInterrupt,
};

/// What HiGHS says while it runs.
pub(super) enum Report<'a> {
    /// It has a better solution: the objective, and the value of each variable.
    Solution(f64, &'a [f64]),
    /// It asks whether to go on, having this dual bound after this many nodes.
    Progress(f64, u64),
    /// A line of its log.
    Log(&'a str),
}

/// How a run of HiGHS ended.
pub(super) struct Ending {
    pub status: HighsModelStatus,
    pub dual_bound: f64,
    pub nodes: u64,
}

type Watcher<'a> = &'a mut dyn FnMut(Report) -> ControlFlow<()>;

/// Solves a model that is set to one thread. A `Break` in answer to progress stops it.
pub(super) fn solve(mut model: Model, mut watcher: Watcher) -> Result<Ending, HighsStatus> {
    // SAFETY: the instance is alive. HiGHS follows the pointer to `watcher` only within `try_solve` below, on
    // this thread, and the instance is dropped before this function returns.
    unsafe {
        Highs_setCallback(model.as_mut_ptr(), Some(relay), (&raw mut watcher).cast());
        Highs_startCallback(model.as_mut_ptr(), kHighsCallbackMipImprovingSolution);
        Highs_startCallback(model.as_mut_ptr(), kHighsCallbackMipInterrupt);
        Highs_startCallback(model.as_mut_ptr(), kHighsCallbackLogging);
    }
    let solved = model.try_solve()?;
    let mut nodes = 0;
    // SAFETY: the instance is alive, the name ends in a NUL, and `nodes` is a valid place to write to.
    unsafe { Highs_getInt64InfoValue(solved.as_ptr(), c"mip_node_count".as_ptr(), &raw mut nodes) };
    let dual_bound = solved.double_info_value(c"mip_dual_bound")?;
    Ok(Ending { status: solved.status(), dual_bound, nodes: nodes.max(0) as u64 })
}

unsafe extern "C" fn relay(
    kind: c_int,
    message: *const c_char,
    output: *const HighsCallbackDataOut,
    input: *mut HighsCallbackDataIn,
    watcher: *mut c_void,
) {
    // SAFETY: `watcher` is the pointer that `solve` gave. HiGHS passes valid structures with each kind of
    // callback that `solve` starts, with a solution an array of `mip_solution_size` values, and with a log a C string.
    unsafe {
        let (watcher, output) = (&mut *watcher.cast::<Watcher>(), &*output);
        if kind == kHighsCallbackMipInterrupt {
            let progress = Report::Progress(output.mip_dual_bound, output.mip_node_count as u64);
            (*input).user_interrupt = watcher(progress).is_break().into();
        } else if kind == kHighsCallbackLogging {
            let _ = watcher(Report::Log(&CStr::from_ptr(message).to_string_lossy()));
        } else if !output.mip_solution.is_null() {
            let values = std::slice::from_raw_parts(output.mip_solution, output.mip_solution_size as usize);
            let _ = watcher(Report::Solution(output.objective_function_value, values));
        }
    }
}
