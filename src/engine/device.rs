//! Finds devices.

use crate::{diagnostics::fault::Fault, plan::reflection::Device};
use opencl3::{
    device::{self, CL_DEVICE_TYPE_ALL, CL_DEVICE_TYPE_CPU, CL_DEVICE_TYPE_GPU},
    platform::{Platform, get_platforms},
};
use serde::{Deserialize, Serialize};

const CL_DEVICE_UUID_KHR: u32 = 0x106A;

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

/// What to install on this system to get a device.
pub fn install_advice() -> &'static str {
    if cfg!(target_os = "windows") {
        "Install the graphics driver from your GPU's maker, or Intel's CPU Runtime for OpenCL, which runs on any x86 processor."
    } else if cfg!(target_os = "macos") {
        "OpenCL is part of macOS. In a virtual machine it may have no device."
    } else {
        "Install PoCL, which runs on any processor: `sudo apt install pocl-opencl-icd` (Debian, Ubuntu), `sudo dnf install pocl` (Fedora) \
         or `sudo pacman -S pocl` (Arch). For a GPU, install nvidia-opencl-icd, intel-opencl-icd or mesa-opencl-icd."
    }
}

impl Survey {
    /// The device with this index or this text in its name or platform; by default, the first GPU.
    pub fn choose(&self, wanted: Option<&str>) -> Result<&Device, Fault> {
        if self.devices.is_empty() {
            let lacking =
                if self.library { "no OpenCL device was found" } else { "the OpenCL library is not installed" };
            return Err(Fault::Unavailable(format!("{lacking}. {}", install_advice())));
        }
        let Some(wanted) = wanted.filter(|wanted| !wanted.is_empty()) else {
            return Ok(self.devices.iter().find(|device| device.gpu).unwrap_or(&self.devices[0]));
        };
        let named = |device: &&Device| device.identity().join(" ").to_lowercase().contains(&wanted.to_lowercase());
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
        let name = platform.name().unwrap_or_default();
        for handle in platform.get_devices(CL_DEVICE_TYPE_ALL).unwrap_or_default().into_iter().map(device::Device::new)
        {
            survey.devices.push(describe(&handle, handles.len(), &name));
            handles.push((platform, handle));
        }
        survey.platforms.push([name, platform.version().unwrap_or_default()]);
    }
    (survey, handles)
}

fn describe(handle: &device::Device, index: usize, platform: &str) -> Device {
    let sides = handle.max_work_item_sizes().unwrap_or_default();
    let kind = handle.dev_type().unwrap_or_default();
    Device {
        index,
        name: handle.name().unwrap_or_default().trim().into(),
        platform: platform.into(),
        version: handle.version().unwrap_or_default().trim().into(),
        driver: handle.driver_version().unwrap_or_default(),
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
