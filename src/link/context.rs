//! Names the current GL context to OpenCL: through GLX, EGL, WGL or Apple's share group.

use super::error::LinkError;
use crate::{engine::GlProperties, trace};
use libloading::Library;

#[cfg(not(target_os = "macos"))]
const CL_GL_CONTEXT_KHR: isize = 0x2008;

/// Calls a function that takes nothing, or one handle, and returns a handle.
fn handle(library: &Library, name: &str, argument: Option<isize>) -> Option<isize> {
    // SAFETY: each function named in this file has one of these signatures, and handles fit an isize.
    let call = || unsafe {
        match argument {
            Some(argument) => library
                .get::<unsafe extern "system" fn(isize) -> isize>(name.as_bytes())
                .map(|function| function(argument)),
            None => library.get::<unsafe extern "system" fn() -> isize>(name.as_bytes()).map(|function| function()),
        }
    };
    trace::call(
        name,
        || call().ok().filter(|&handle| handle != 0),
        |handle| handle.map_or("none".into(), |handle| format!("{handle:#x}")),
    )
}

/// The properties for `clCreateContext`. The context must be current on this thread.
pub fn properties() -> Result<GlProperties, LinkError> {
    current().ok_or_else(|| LinkError::Gl("the window's GL context cannot be found".into()))
}

#[cfg(all(unix, not(target_os = "macos")))]
fn current() -> Option<GlProperties> {
    use libloading::os::unix::{self, RTLD_GLOBAL, RTLD_LAZY};
    const CL_EGL_DISPLAY_KHR: isize = 0x2009;
    const CL_GLX_DISPLAY_KHR: isize = 0x200A;
    [("libGL.so.1", "glX", CL_GLX_DISPLAY_KHR), ("libEGL.so.1", "egl", CL_EGL_DISPLAY_KHR)].into_iter().find_map(
        |(file, prefix, display)| {
            // glutin opens these privately, and some OpenCL drivers look their symbols up globally.
            // SAFETY: they are the system's GL libraries, and are never unloaded.
            let library = std::mem::ManuallyDrop::new(Library::from(
                unsafe { unix::Library::open(Some(file), RTLD_LAZY | RTLD_GLOBAL) }.ok()?,
            ));
            let get = |what| handle(&library, &format!("{prefix}GetCurrent{what}"), None);
            Some(vec![[CL_GL_CONTEXT_KHR, get("Context")?], [display, get("Display")?]])
        },
    )
}

#[cfg(target_os = "windows")]
fn current() -> Option<GlProperties> {
    const CL_WGL_HDC_KHR: isize = 0x200B;
    // SAFETY: it is the system's GL library, which the window has loaded already.
    let library = unsafe { Library::new("opengl32.dll") }.ok()?;
    Some(vec![
        [CL_GL_CONTEXT_KHR, handle(&library, "wglGetCurrentContext", None)?],
        [CL_WGL_HDC_KHR, handle(&library, "wglGetCurrentDC", None)?],
    ])
}

#[cfg(target_os = "macos")]
fn current() -> Option<GlProperties> {
    const CL_CONTEXT_PROPERTY_USE_CGL_SHAREGROUP_APPLE: isize = 0x1000_0000;
    // SAFETY: it is the system's GL library, which the window has loaded already.
    let library = unsafe { Library::new("/System/Library/Frameworks/OpenGL.framework/OpenGL") }.ok()?;
    let context = handle(&library, "CGLGetCurrentContext", None)?;
    Some(vec![[CL_CONTEXT_PROPERTY_USE_CGL_SHAREGROUP_APPLE, handle(&library, "CGLGetShareGroup", Some(context))?]])
}
