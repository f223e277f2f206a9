//! Tidies up when the process is told to end.

/// Calls `tidy` at Ctrl+C, a kill or a closed terminal. The process then ends as it would have.
#[cfg(unix)]
pub fn before_ending(tidy: fn()) -> std::io::Result<()> {
    use signal_hook::{
        consts::{SIGHUP, SIGINT, SIGTERM, SIGXFSZ},
        iterator::Signals,
        low_level::emulate_default_handler,
    };
    // Once SIGXFSZ is caught, a write past the limit on file sizes is an error like any other.
    let caught = [SIGINT, SIGTERM, SIGHUP, SIGXFSZ].into_iter().filter(|&signal| !is_ignored(signal));
    let mut signals = Signals::new(caught)?;
    std::thread::spawn(move || {
        if let Some(signal) = signals.forever().find(|&signal| signal != SIGXFSZ) {
            tidy();
            _ = emulate_default_handler(signal);
        }
    });
    Ok(())
}

/// Whether the process was started to outlive `signal`, as under `nohup`.
#[cfg(unix)]
fn is_ignored(signal: i32) -> bool {
    // SAFETY: zeros are a valid `sigaction`, and with no new action the call only fills it in.
    unsafe {
        let mut action: libc::sigaction = std::mem::zeroed();
        libc::sigaction(signal, std::ptr::null(), &mut action) == 0 && action.sa_sigaction == libc::SIG_IGN
    }
}

/// Calls `tidy` at Ctrl+C, and ends the process.
#[cfg(windows)]
pub fn before_ending(tidy: fn()) -> std::io::Result<()> {
    const STATUS_CONTROL_C_EXIT: u32 = 0xC000_013A;
    let end = move || {
        tidy();
        std::process::exit(STATUS_CONTROL_C_EXIT as i32);
    };
    ctrlc::set_handler(end).map_err(std::io::Error::other)
}
