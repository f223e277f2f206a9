//! Keeps a worker away from the user's files and the network. On a CPU driver a kernel is native code.

use std::path::PathBuf;

/// Set to 1, it leaves workers as free as any process.
pub const SWITCH: &str = "KERNELPAD_UNCONTAINED";

/// What this system can forbid a worker.
#[derive(Clone, Copy, Debug, Default, PartialEq, serde::Serialize)]
pub struct Containment {
    /// To write, empty, move or delete files.
    pub files: bool,
    pub tcp: bool,
    /// To reach other programs through their local sockets, such as the desktop's.
    pub local_sockets: bool,
}

pub fn is_switched_off() -> bool {
    std::env::var_os(SWITCH).is_some_and(|value| value == "1")
}

impl Containment {
    /// Finds out by containing a thread that does nothing else.
    pub fn of_this_system() -> Self {
        let trial = || contain(&[]).unwrap_or_default();
        if is_switched_off() { Self::default() } else { std::thread::spawn(trial).join().unwrap_or_default() }
    }
}

/// From now on this thread, and all threads and processes that it starts, can write only below `folders` and
/// to the devices. So it must come before any driver is loaded.
#[cfg(target_os = "linux")]
pub fn contain(folders: &[PathBuf]) -> anyhow::Result<Containment> {
    use landlock::{
        ABI, Access, AccessFs, AccessNet, CompatLevel, Compatible, LandlockStatus, Ruleset, RulesetAttr,
        RulesetCreatedAttr, Scope, make_bitflags, path_beneath_rules,
    };
    let abi = ABI::V10;
    // Plain files and folders only: a symlink there would lead the parent, or the next worker's rules, elsewhere.
    let in_folders =
        make_bitflags!(AccessFs::{WriteFile | Truncate | MakeReg | MakeDir | RemoveFile | RemoveDir | Refer});
    let on_devices = make_bitflags!(AccessFs::{WriteFile | Truncate | IoctlDev});
    let status = Ruleset::default()
        // The first Landlock forbids every move between folders, which drivers' caches need. It is not used.
        .set_compatibility(CompatLevel::SoftRequirement)
        .handle_access(AccessFs::Refer)?
        .set_compatibility(CompatLevel::BestEffort)
        .handle_access(AccessFs::from_write(abi))?
        .handle_access(AccessNet::from_all(abi))?
        .scope(Scope::from_all(abi))?
        .create()?
        .add_rules(path_beneath_rules(folders, in_folders))?
        .add_rules(path_beneath_rules(devices(), on_devices))?
        .restrict_self()?;
    let LandlockStatus::Available { effective_abi, .. } = status.landlock else { return Ok(Containment::default()) };
    Ok(Containment {
        files: effective_abi >= ABI::V3,
        tcp: effective_abi >= ABI::V4,
        local_sockets: effective_abi >= ABI::V9,
    })
}

#[cfg(not(target_os = "linux"))]
pub fn contain(_: &[PathBuf]) -> anyhow::Result<Containment> {
    Ok(Containment::default())
}

/// The files and folders in `/dev` through which drivers reach their hardware. Disks, terminals, input devices
/// and shared memory are not among them.
#[cfg(target_os = "linux")]
fn devices() -> Vec<PathBuf> {
    use crate::{paths, storage::files};
    const BEGINNINGS: &[&str] = &[
        "null", "zero", "dri", "accel", "dma_heap", "ion", "nvidia", "nvgpu", "nvhost", "nvmap", "kfd", "dxg", "mali",
        "kgsl", "galcore", "pvr",
    ];
    let mut all = files::list("/dev".as_ref()).unwrap_or_default();
    all.retain(|path| BEGINNINGS.iter().any(|beginning| paths::name(path).starts_with(beginning)));
    all
}

/// Whether NVIDIA's driver has yet to make its device files. It does that through a privileged helper, which
/// a contained process cannot run.
pub fn lacks_device_files() -> bool {
    let exists = |path: &str| std::path::Path::new(path).exists();
    exists("/proc/driver/nvidia") && !(exists("/dev/nvidiactl") && exists("/dev/nvidia-uvm"))
}
