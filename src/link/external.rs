//! The `external` link: GL and a worker's OpenCL import the same memory, which Vulkan allocates.

use super::{
    error::LinkError,
    gl::{Gl, Object, traced},
    kind::Kind,
    slot::{Link, Slot},
    vulkan::{Allocation, Vulkan},
};
use crate::{
    engine::Surface,
    plan::{job::Shape, reflection::Device},
};
use eframe::glow::{self, HasContext};
use std::{
    ffi::CStr,
    os::fd::{AsRawFd, IntoRawFd},
    sync::Arc,
};

const GL_HANDLE_TYPE_OPAQUE_FD_EXT: u32 = 0x9586;
const GL_DEVICE_UUID_EXT: u32 = 0x9597;

pub struct External(Arc<Vulkan>);

/// GL's import of an allocation.
struct Import {
    name: u32,
    delete: unsafe extern "system" fn(i32, *const u32),
    allocation: Allocation,
}

impl Drop for Import {
    fn drop(&mut self) {
        // SAFETY: the context is current, and the object that used the memory is gone.
        unsafe { (self.delete)(1, &self.name) }
    }
}

/// # Safety
/// `F` must be the type of the GL function called `name`.
unsafe fn function<F>(gl: &Gl, name: &CStr) -> Result<F, LinkError> {
    let address = Some((gl.load)(name))
        .filter(|address| !address.is_null())
        .ok_or_else(|| LinkError::Unsupported(format!("GL has no {}", name.to_string_lossy())))?;
    // SAFETY: the caller vouches for the type.
    Ok(unsafe { std::mem::transmute_copy(&address) })
}

/// The UUID of GL's device, if GL can import memory.
pub fn gl_device(gl: &Gl) -> Result<[u8; 16], LinkError> {
    if !gl.context.supported_extensions().contains("GL_EXT_memory_object_fd") {
        return Err(LinkError::Unsupported("GL lacks GL_EXT_memory_object_fd".into()));
    }
    let mut uuid = [0; 16];
    // SAFETY: the extension gives the function this type, and a UUID 16 bytes.
    unsafe {
        function::<unsafe extern "system" fn(u32, u32, *mut u8)>(gl, c"glGetUnsignedBytei_vEXT")?(
            GL_DEVICE_UUID_EXT,
            0,
            uuid.as_mut_ptr(),
        )
    };
    Ok(uuid)
}

impl External {
    /// `gl_device` is what [`gl_device`] gave.
    pub fn open(device: &Device, gl_device: Result<[u8; 16], LinkError>) -> Result<Self, LinkError> {
        let uuid = device
            .uuid
            .filter(|_| device.extensions.contains("cl_khr_external_memory"))
            .ok_or(LinkError::Unsupported("the device lacks cl_khr_external_memory".into()))?;
        if gl_device? != uuid {
            return Err(LinkError::OtherDevice(None));
        }
        Vulkan::open(uuid).map(Self)
    }
}

impl Link for External {
    fn kind(&self) -> Kind {
        Kind::External
    }

    fn allocate(&self, gl: &Gl, shape: Shape) -> Result<(Slot, Surface), LinkError> {
        type Gen = unsafe extern "system" fn(i32, *mut u32);
        type ImportFd = unsafe extern "system" fn(u32, u64, u32, i32);
        type TextureStorage = unsafe extern "system" fn(u32, i32, u32, i32, i32, u32, u64);
        type BufferStorage = unsafe extern "system" fn(u32, isize, u32, u64);
        // SAFETY: GL_EXT_memory_object_fd gives the functions these types, and the context is current.
        let (object, import) = unsafe {
            let mut import = Import {
                name: 0,
                delete: function(gl, c"glDeleteMemoryObjectsEXT")?,
                allocation: self.0.allocate(shape)?,
            };
            let object = Object::new(gl, shape)?;
            let (create, import_fd) =
                (function::<Gen>(gl, c"glCreateMemoryObjectsEXT")?, function::<ImportFd>(gl, c"glImportMemoryFdEXT")?);
            traced!("glCreateMemoryObjectsEXT", create(1, &mut import.name));
            let descriptor = import.allocation.export()?;
            traced!(
                "glImportMemoryFdEXT",
                import_fd(import.name, import.allocation.bytes, GL_HANDLE_TYPE_OPAQUE_FD_EXT, descriptor.as_raw_fd())
            );
            gl.check("importing Vulkan's memory")?;
            // Only an import that succeeds takes the descriptor over.
            _ = descriptor.into_raw_fd();
            match shape {
                Shape::Texture([width, height]) => {
                    let store = function::<TextureStorage>(gl, c"glTexStorageMem2DEXT")?;
                    traced!(
                        "glTexStorageMem2DEXT",
                        store(glow::TEXTURE_2D, 1, glow::RGBA8, width as i32, height as i32, import.name, 0)
                    );
                }
                Shape::Buffer(bytes) => {
                    let store = function::<BufferStorage>(gl, c"glBufferStorageMemEXT")?;
                    traced!("glBufferStorageMemEXT", store(glow::ARRAY_BUFFER, bytes as isize, import.name, 0));
                }
            }
            (object, import)
        };
        gl.check("giving GL's object the imported memory")?;
        gl.finish();
        let surface = Surface::External(Some(import.allocation.export()?));
        Ok((Slot { object, host: None, _backing: Some(Box::new(import)) }, surface))
    }
}
