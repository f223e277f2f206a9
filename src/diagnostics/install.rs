//! How to get an OpenCL driver on this system.

/// One way to a device.
pub struct Way {
    /// Whom it is for, or what to do.
    pub text: &'static str,
    /// What to type into a terminal.
    pub command: Option<&'static str>,
}

const fn run(text: &'static str, command: &'static str) -> Way {
    Way { text, command: Some(command) }
}

const fn say(text: &'static str) -> Way {
    Way { text, command: None }
}

const LINUX: &[Way] = &[
    run("Any processor, on Debian, Ubuntu or WSL", "sudo apt install pocl-opencl-icd"),
    run("The same on Fedora", "sudo dnf install pocl"),
    run("The same on Arch", "sudo pacman -S pocl"),
    run("Intel graphics, on Debian or Ubuntu", "sudo apt install intel-opencl-icd"),
    run("AMD graphics; then start kernelpad with RUSTICL_ENABLE=radeonsi", "sudo apt install mesa-opencl-icd"),
    say("NVIDIA graphics: install NVIDIA's own driver, whose OpenCL part Debian calls nvidia-opencl-icd"),
];
const WINDOWS: &[Way] = &[
    say("Intel, AMD or NVIDIA graphics: install the graphics driver from its maker's site"),
    say("Any x86 processor, in a virtual machine too: install the \"Intel CPU Runtime for OpenCL Applications\""),
    say("An Arm laptop: install the \"OpenCL, OpenGL, and Vulkan Compatibility Pack\" from the Microsoft Store"),
];
const MACOS: &[Way] =
    &[say("OpenCL is part of macOS, but a virtual machine may have no device: run kernelpad on the Mac itself")];

/// Any one of them will do.
pub const WAYS: &[Way] = if cfg!(windows) {
    WINDOWS
} else if cfg!(target_os = "macos") {
    MACOS
} else {
    LINUX
};

/// All of them, a line each.
pub fn as_lines() -> String {
    let line = |way: &Way| match way.command {
        Some(command) => format!("\n  {}: `{command}`", way.text),
        None => format!("\n  {}", way.text),
    };
    WAYS.iter().map(line).collect()
}
