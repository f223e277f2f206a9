//! Keeps console windows out of sight on Windows. Elsewhere there are none.
//!
//! kernelpad is a console program, since a shell neither waits for any other nor learns its exit status.

use std::{ffi::OsStr, process::Command};

/// A child that gets no console window of its own.
pub fn windowless(program: impl AsRef<OsStr>) -> Command {
    #[cfg_attr(not(windows), expect(unused_mut))]
    let mut command = Command::new(program);
    #[cfg(windows)]
    std::os::windows::process::CommandExt::creation_flags(
        &mut command,
        windows_sys::Win32::System::Threading::CREATE_NO_WINDOW,
    );
    command
}

/// Closes a console that was made for this process alone, as at a double click. Returns whether it has.
#[cfg(windows)]
pub fn close_if_unshared() -> bool {
    use std::io::{IsTerminal, stderr, stdin, stdout};
    use windows_sys::Win32::System::Console::{
        FreeConsole, GetConsoleProcessList, STD_ERROR_HANDLE, STD_INPUT_HANDLE, STD_OUTPUT_HANDLE, SetStdHandle,
    };
    let mut processes = [0; 2];
    // SAFETY: the call is told the length of the list.
    if unsafe { GetConsoleProcessList(processes.as_mut_ptr(), processes.len() as u32) } != 1 {
        return false;
    }
    let streams = [
        (STD_INPUT_HANDLE, stdin().is_terminal()),
        (STD_OUTPUT_HANDLE, stdout().is_terminal()),
        (STD_ERROR_HANDLE, stderr().is_terminal()),
    ];
    for (stream, _) in streams.into_iter().filter(|(_, is_console)| *is_console) {
        // SAFETY: a null stream takes any output. A closed handle's number could come to mean some file.
        unsafe { SetStdHandle(stream, std::ptr::null_mut()) };
    }
    // SAFETY: no handle of the console is in use any more.
    unsafe { FreeConsole() != 0 }
}

#[cfg(not(windows))]
pub fn close_if_unshared() -> bool {
    false
}
