//! Allocates device memory that can be exported. Vulkan is loaded at run time, and does nothing else.

use super::error::LinkError;
use crate::{plan::job::Shape, trace};
use ash::{khr::external_memory_fd, prelude::VkResult, vk};
use std::{
    os::fd::{FromRawFd, OwnedFd},
    sync::Arc,
};

const OPAQUE_FD: vk::ExternalMemoryHandleTypeFlags = vk::ExternalMemoryHandleTypeFlags::OPAQUE_FD;

fn call<T>(name: &str, call: impl FnOnce() -> VkResult<T>) -> Result<T, LinkError> {
    let spell =
        |result: &VkResult<T>| result.as_ref().map_or_else(|error| format!("VK_{error:?}"), |_| "VK_SUCCESS".into());
    trace::call(name, call, spell).map_err(|error| LinkError::Vulkan(format!("{name} returned VK_{error:?}")))
}

struct Instance {
    instance: ash::Instance,
    _library: ash::Entry,
}

pub struct Vulkan {
    device: ash::Device,
    exporter: external_memory_fd::Device,
    memory_types: vk::PhysicalDeviceMemoryProperties,
    _instance: Instance,
}

pub struct Allocation {
    vulkan: Arc<Vulkan>,
    image: vk::Image,
    buffer: vk::Buffer,
    memory: vk::DeviceMemory,
    pub bytes: u64,
}

impl Vulkan {
    /// Opens the device that has this UUID.
    pub fn open(uuid: [u8; 16]) -> Result<Arc<Self>, LinkError> {
        // SAFETY: every structure outlives the call that it is passed to, and every handle is alive.
        unsafe {
            let library = ash::Entry::load()
                .map_err(|_| LinkError::Vulkan("the Vulkan loader (libvulkan1) is not installed".into()))?;
            let application = vk::ApplicationInfo::default().api_version(vk::API_VERSION_1_1);
            let instance = call("vkCreateInstance", || {
                library.create_instance(&vk::InstanceCreateInfo::default().application_info(&application), None)
            })?;
            let owner = Instance { instance, _library: library };
            let instance = &owner.instance;
            let matches = |&physical: &vk::PhysicalDevice| {
                let mut identity = vk::PhysicalDeviceIDProperties::default();
                instance.get_physical_device_properties2(
                    physical,
                    &mut vk::PhysicalDeviceProperties2::default().push_next(&mut identity),
                );
                identity.device_uuid == uuid
            };
            let all = call("vkEnumeratePhysicalDevices", || instance.enumerate_physical_devices())?;
            let physical = all
                .into_iter()
                .find(matches)
                .ok_or(LinkError::Vulkan("Vulkan has no driver for the OpenCL device".into()))?;
            let (queues, extensions) =
                ([vk::DeviceQueueCreateInfo::default().queue_priorities(&[1.0])], [external_memory_fd::NAME.as_ptr()]);
            let description =
                vk::DeviceCreateInfo::default().queue_create_infos(&queues).enabled_extension_names(&extensions);
            let device = call("vkCreateDevice", || instance.create_device(physical, &description, None))?;
            let (exporter, memory_types) = (
                external_memory_fd::Device::new(instance, &device),
                instance.get_physical_device_memory_properties(physical),
            );
            Ok(Arc::new(Self { device, exporter, memory_types, _instance: owner }))
        }
    }

    pub fn allocate(self: &Arc<Self>, shape: Shape) -> Result<Allocation, LinkError> {
        let device = &self.device;
        let mut new = Allocation {
            vulkan: self.clone(),
            image: vk::Image::null(),
            buffer: vk::Buffer::null(),
            memory: vk::DeviceMemory::null(),
            bytes: 0,
        };
        // SAFETY: every structure outlives the call that it is passed to, and `new` owns every handle.
        unsafe {
            let needs = match shape {
                Shape::Texture([width, height]) => {
                    use vk::ImageUsageFlags as Usage;
                    let mut external = vk::ExternalMemoryImageCreateInfo::default().handle_types(OPAQUE_FD);
                    let description = vk::ImageCreateInfo::default()
                        .image_type(vk::ImageType::TYPE_2D)
                        .format(vk::Format::R8G8B8A8_UNORM)
                        .extent(vk::Extent3D { width: width as u32, height: height as u32, depth: 1 })
                        .mip_levels(1)
                        .array_layers(1)
                        .samples(vk::SampleCountFlags::TYPE_1)
                        .tiling(vk::ImageTiling::OPTIMAL)
                        .usage(Usage::STORAGE | Usage::SAMPLED | Usage::TRANSFER_SRC | Usage::TRANSFER_DST)
                        .push_next(&mut external);
                    new.image = call("vkCreateImage", || device.create_image(&description, None))?;
                    device.get_image_memory_requirements(new.image)
                }
                Shape::Buffer(bytes) => {
                    use vk::BufferUsageFlags as Usage;
                    let mut external = vk::ExternalMemoryBufferCreateInfo::default().handle_types(OPAQUE_FD);
                    let usage =
                        Usage::VERTEX_BUFFER | Usage::INDEX_BUFFER | Usage::STORAGE_BUFFER | Usage::TRANSFER_DST;
                    let description =
                        vk::BufferCreateInfo::default().size(bytes as u64).usage(usage).push_next(&mut external);
                    new.buffer = call("vkCreateBuffer", || device.create_buffer(&description, None))?;
                    device.get_buffer_memory_requirements(new.buffer)
                }
            };
            let suits = |&index: &u32| {
                let flags = self.memory_types.memory_types[index as usize].property_flags;
                needs.memory_type_bits & (1 << index) != 0 && flags.contains(vk::MemoryPropertyFlags::DEVICE_LOCAL)
            };
            let kind = (0..self.memory_types.memory_type_count)
                .find(suits)
                .ok_or(LinkError::Vulkan("Vulkan has no device memory for it".into()))?;
            let mut export = vk::ExportMemoryAllocateInfo::default().handle_types(OPAQUE_FD);
            let description = vk::MemoryAllocateInfo::default()
                .allocation_size(needs.size)
                .memory_type_index(kind)
                .push_next(&mut export);
            (new.memory, new.bytes) =
                (call("vkAllocateMemory", || device.allocate_memory(&description, None))?, needs.size);
            match shape {
                Shape::Texture(_) => call("vkBindImageMemory", || device.bind_image_memory(new.image, new.memory, 0))?,
                Shape::Buffer(_) => {
                    call("vkBindBufferMemory", || device.bind_buffer_memory(new.buffer, new.memory, 0))?
                }
            }
        }
        Ok(new)
    }
}

impl Allocation {
    /// A new descriptor for the memory. Each importer takes one over.
    pub fn export(&self) -> Result<OwnedFd, LinkError> {
        let description = vk::MemoryGetFdInfoKHR::default().memory(self.memory).handle_type(OPAQUE_FD);
        // SAFETY: the memory is alive, and was allocated for export.
        let number = call("vkGetMemoryFdKHR", || unsafe { self.vulkan.exporter.get_memory_fd(&description) })?;
        // SAFETY: each call gives a new descriptor, which the caller owns.
        Ok(unsafe { OwnedFd::from_raw_fd(number) })
    }
}

impl Drop for Allocation {
    fn drop(&mut self) {
        let device = &self.vulkan.device;
        // SAFETY: Vulkan itself never uses these, and null handles are allowed.
        unsafe {
            device.destroy_image(self.image, None);
            device.destroy_buffer(self.buffer, None);
            device.free_memory(self.memory, None);
        }
    }
}

impl Drop for Vulkan {
    fn drop(&mut self) {
        // SAFETY: each allocation holds an `Arc` of this, so none is left.
        unsafe { self.device.destroy_device(None) }
    }
}

impl Drop for Instance {
    fn drop(&mut self) {
        // SAFETY: its device, if it has one, has just been destroyed.
        unsafe { self.instance.destroy_instance(None) }
    }
}
