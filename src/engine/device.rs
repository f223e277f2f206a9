//! Finds devices.

use crate::{diagnostics::fault::Fault, plan::reflection::Device};
use opencl3::{
    device::{self, CL_DEVICE_TYPE_ALL, CL_DEVICE_TYPE_CPU, CL_DEVICE_TYPE_GPU},
    platform::{Platform, get_platforms},
};
use serde::{Deserialize, Serialize};

const CL_DEVICE_UUID_KHR: u32 = 0x106A;
/// How the variables begin through which drivers take options, or a target, for their compilers.
const CODE_VARIABLES: &[&str] = &[
    "POCL_",
    "RUSTICL_",
    "CLOVER_",
    "LP_",
    "GALLIVM_",
    "NIR_",
    "AMD_",
    "ACO_",
    "HSA_OVERRIDE_",
    "CL_CONFIG_",
    "IGC_",
    "INTEL_",
    "NEO",
    "Override",
    "InjectInternalBuildOptions",
    "InjectApiBuildOptions",
    "CUDA_FORCE_",
    "OCLGRIND_BUILD_",
];
/// Each worker has its own, and it changes no code.
const POCL_CACHE: &str = "POCL_CACHE_DIR";

/// What OpenCL there is.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Survey {
    /// Whether the OpenCL library could be loaded.
    pub library: bool,
    /// Each platform's name and version, those without a device too.
    pub platforms: Vec<[String; 2]>,
    pub devices: Vec<Device>,
}

pub fn survey() -> Survey {
    scan().0
}

impl Survey {
    /// The device with this index or this text in its name or platform; by default, the first GPU.
    pub fn choose(&self, wanted: Option<&str>) -> Result<&Device, Fault> {
        if self.devices.is_empty() {
            return Err(Fault::NoDevice { has_library: self.library });
        }
        let Some(wanted) = wanted.filter(|wanted| !wanted.is_empty()) else {
            return Ok(self.devices.iter().find(|device| device.gpu).unwrap_or(&self.devices[0]));
        };
        let named = |device: &&Device| {
            let Device { name, platform, version, driver, .. } = device;
            format!("{name} {platform} {version} {driver}").to_lowercase().contains(&wanted.to_lowercase())
        };
        let by_index = wanted.parse().ok().filter(|&index: &usize| index < 100);
        by_index.map_or_else(|| self.devices.iter().find(named), |index| self.devices.get(index)).ok_or_else(|| {
            let all: Vec<_> =
                self.devices.iter().map(|d| format!("{}: {} ({})", d.index, d.name, d.platform)).collect();
            Fault::NoSuchDevice { wanted: wanted.into(), devices: all }
        })
    }
}

/// The survey, and the handles of each of its devices.
pub(super) fn scan() -> (Survey, Vec<(Platform, device::Device)>) {
    let mut survey = Survey { library: cl3::is_opencl_runtime_available(), ..Survey::default() };
    let mut handles = Vec::new();
    for platform in get_platforms().unwrap_or_default() {
        let name_and_version = [platform.name(), platform.version()].map(Result::unwrap_or_default);
        for handle in platform.get_devices(CL_DEVICE_TYPE_ALL).unwrap_or_default().into_iter().map(device::Device::new)
        {
            survey.devices.push(describe(&handle, handles.len(), &name_and_version));
            handles.push((platform, handle));
        }
        survey.platforms.push(name_and_version);
    }
    (survey, handles)
}

fn describe(handle: &device::Device, index: usize, [platform, platform_version]: &[String; 2]) -> Device {
    let sides = handle.max_work_item_sizes().unwrap_or_default();
    let kind = handle.dev_type().unwrap_or_default();
    Device {
        index,
        name: handle.name().unwrap_or_default().trim().into(),
        platform: platform.clone(),
        platform_version: platform_version.clone(),
        version: handle.version().unwrap_or_default().trim().into(),
        driver: handle.driver_version().unwrap_or_default(),
        code_variables: code_variables(),
        // Simulators claim to be every kind of device.
        gpu: kind & CL_DEVICE_TYPE_GPU != 0 && kind & CL_DEVICE_TYPE_CPU == 0,
        extensions: handle.extensions().unwrap_or_default(),
        uuid: device::get_device_data(handle.id(), CL_DEVICE_UUID_KHR).ok().and_then(|bytes| bytes.try_into().ok()),
        images: handle.image_support().unwrap_or_default(),
        max_group: [0, 1, 2].map(|axis| sides.get(axis).copied().unwrap_or(1)),
        max_image: [handle.image2d_max_width(), handle.image2d_max_height()].map(Result::unwrap_or_default),
        max_allocation: handle.max_mem_alloc_size().unwrap_or_default(),
        max_constant: handle.max_constant_buffer_size().unwrap_or_default(),
        global_memory: handle.global_mem_size().unwrap_or_default(),
        local_memory: handle.local_mem_size().unwrap_or_default(),
    }
}

fn code_variables() -> Vec<String> {
    let all = std::env::vars_os().filter(|(name, _)| name != POCL_CACHE);
    let mut settings: Vec<_> = all.map(|(name, value)| format!("{}={}", name.display(), value.display())).collect();
    settings.retain(|setting| CODE_VARIABLES.iter().any(|beginning| setting.starts_with(beginning)));
    settings.sort();
    settings
}
