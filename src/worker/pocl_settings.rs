//! What PoCL is told through a worker's environment. A variable that the user has set stays as it is.

use crate::plan::reflection::Device;

const WORK_GROUP_METHOD: &str = "POCL_WORK_GROUP_METHOD";

pub fn for_every_version() -> impl Iterator<Item = (&'static str, &'static str)> {
    let settings = [
        // Without this, PoCL compiles again for each work-group size.
        ("POCL_WORK_GROUP_SPECIALIZATION", "0"),
        // Without this, PoCL 7.1 crashes on a loop inside one that some work-items leave early.
        ("POCL_FORCE_PARALLEL_OUTER_LOOP", "0"),
    ];
    settings.into_iter().filter(|(name, _)| std::env::var_os(name).is_none())
}

/// In a kernel with a barrier, PoCL 5 to 7.1 miscompile such loops in any case: they crash, or give wrong numbers.
/// Their other way to run a work-group is right, and as fast. Older versions take its name for a third way that is
/// wrong too, so this must wait until the version is known. PoCL reads it when it compiles.
///
/// # Safety
/// No other thread may be reading the environment.
pub unsafe fn choose_work_group_method(device: &Device) {
    let major_version = device.driver.split('.').next().and_then(|major| major.parse().ok());
    if device.is_pocl() && major_version >= Some(5_u32) && std::env::var_os(WORK_GROUP_METHOD).is_none() {
        // SAFETY: the caller has seen to that.
        unsafe { std::env::set_var(WORK_GROUP_METHOD, "cbs") };
    }
}
