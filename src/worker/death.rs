//! Reads a child's exit status.

use crate::diagnostics::status::Death;
use std::process::ExitStatus;

#[cfg(unix)]
pub fn describe(status: ExitStatus) -> Death {
    match std::os::unix::process::ExitStatusExt::signal(&status) {
        Some(libc::SIGSEGV) => Death::BadAccess("SIGSEGV".into()),
        Some(libc::SIGBUS) => Death::BadAccess("SIGBUS".into()),
        Some(libc::SIGABRT) => Death::Aborted,
        Some(libc::SIGKILL) => Death::Killed,
        Some(libc::SIGFPE) => Death::Arithmetic,
        _ => Death::Other(status.to_string()),
    }
}

#[cfg(windows)]
pub fn describe(status: ExitStatus) -> Death {
    use windows_sys::Win32::Foundation::{
        STATUS_ACCESS_VIOLATION, STATUS_HEAP_CORRUPTION, STATUS_INTEGER_DIVIDE_BY_ZERO, STATUS_STACK_BUFFER_OVERRUN,
        STATUS_STACK_OVERFLOW,
    };
    /// What `abort` exits with, where it does not fail fast.
    const ABORTED: i32 = 3;
    match status.code() {
        Some(STATUS_ACCESS_VIOLATION) => Death::BadAccess("access violation".into()),
        Some(STATUS_HEAP_CORRUPTION) => Death::BadAccess("heap corruption".into()),
        Some(STATUS_STACK_OVERFLOW) => Death::BadAccess("stack overflow".into()),
        Some(STATUS_INTEGER_DIVIDE_BY_ZERO) => Death::Arithmetic,
        Some(STATUS_STACK_BUFFER_OVERRUN | ABORTED) => Death::Aborted,
        // Wine gives 0 for a crash on a driver's thread, and 1 if the parent's kill has come first.
        Some(0 | 1) => Death::Unexplained,
        _ => Death::Other(status.to_string()),
    }
}
