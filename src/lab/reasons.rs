//! Why each call that the lab records is made.

use crate::trace::{Call, Subject};

/// The part of a frame that a call belongs to.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Phase {
    Acquire,
    Kernels,
    Transfer,
    Release,
    Draw,
}

impl Phase {
    pub const ALL: [(Self, &str); 5] = [
        (Self::Acquire, "acquire"),
        (Self::Kernels, "kernels"),
        (Self::Transfer, "to the texture"),
        (Self::Release, "release"),
        (Self::Draw, "draw"),
    ];

    /// The phase of `call`, which follows a call in the phase `before`.
    pub fn of(call: &Call, before: Self) -> Self {
        let has = |words: &[&str]| words.iter().any(|word| call.name.contains(word));
        match () {
            () if has(&["Acquire"]) => Self::Acquire,
            () if has(&["Release"]) => Self::Release,
            () if has(&["SubImage", "SubData"]) => Self::Transfer,
            () if call.name.starts_with("gl") => Self::Draw,
            () if has(&["Finish"]) || call.subject == Subject::GuardBytes || before == Self::Transfer => before,
            () if has(&["Copy", "Read"]) || call.subject == Subject::Conversion => Self::Transfer,
            () => Self::Kernels,
        }
    }
}

const REASONS: &[(&[&str], &str)] = &[
    (&["GetCurrentContext"], "Finds the window's GL context, which must exist before the CL context does."),
    (&["GetCurrentDisplay", "GetCurrentDC"], "Finds the display that the GL context belongs to."),
    (&["GetShareGroup"], "Finds the share group, which is how Apple's OpenCL names GL."),
    (&["clCreateContext"], "Opens the device. For sharing, its properties name the GL context."),
    (&["clCreateCommandQueue"], "Makes the queue that runs commands in order."),
    (&["glGenTextures", "glGenBuffers"], "Makes a name, with no storage yet."),
    (&["glTexParameteri"], "Turns the mipmap filter off; with it, the texture is incomplete."),
    (&["glTexImage2D", "glBufferData"], "Gives it storage, which must exist before OpenCL can share it."),
    (&["clCreateFromGL"], "Makes a CL object over GL's storage. New storage needs a new one."),
    (
        &["vkCreateInstance", "vkCreateDevice"],
        "Opens Vulkan, which only serves to allocate memory that can be exported.",
    ),
    (&["vkEnumerate"], "Lists the devices, to find the one with OpenCL's UUID."),
    (&["vkCreateImage", "vkCreateBuffer"], "Describes the object, so that the driver can say what memory it needs."),
    (&["vkAllocateMemory"], "Allocates device memory, marked for export."),
    (&["vkBind"], "Puts the object in that memory."),
    (&["vkGetMemoryFd"], "Exports the memory as a file descriptor. Each importer takes its own."),
    (&["glCreateMemoryObjects"], "Makes a name for memory that GL does not allocate."),
    (&["glImportMemoryFd"], "Hands GL its descriptor."),
    (&["StorageMem"], "Uses the imported memory as the storage."),
    (&["WithProperties"], "Imports the same memory into OpenCL, in the worker process."),
    (&["Acquire"], "OpenCL takes the surface. GL must leave it alone until the release."),
    (&["Release"], "OpenCL hands the surface back to GL."),
    (&["clSetKernelArg"], "Sets one argument. It stays set until it is set again."),
    (&["NDRange"], "Queues the kernel. The call returns long before the kernel has run."),
    (&["clFinish"], "Waits until the device has really done all that is queued."),
    (&["glFinish"], "Waits until GL has stopped using the surface that OpenCL gets next."),
    (&["ImageToBuffer"], "Copies an image into a buffer, to convert it to the texture's bytes."),
    (&["clEnqueueCopy"], "Has the device copy it, with no work for the processor."),
    (&["clEnqueueRead"], "Copies from the device down to the host's memory."),
    (&["MapBuffer"], "Brings the host's memory up to date with the buffer that lies over it."),
    (&["Unmap"], "Gives that buffer back to the device."),
    (&["clEnqueueWrite"], "Copies from the host's memory up to the device."),
    (&["clEnqueueFill"], "Fills memory on the device."),
    (&["SubImage", "SubData"], "Uploads the frame from the host's memory to GL: the second half of the copy."),
    (&["glDraw"], "GL draws with what OpenCL has made."),
    (&["glReadPixels"], "Reads the test pattern back, to prove that the link carries pixels."),
    (&["SubBuffer"], "Marks out the part of a buffer between its guard bytes."),
    (&["clCreateBuffer", "clCreateImage"], "Allocates memory on the device."),
    (&["clCreateProgram", "clBuildProgram"], "Loads the compiled kernels."),
    (&["clCreateKernel"], "Picks one kernel from the program."),
    (&["clCreateSampler"], "Says how an image is read between and outside its pixels."),
];

/// One sentence of why.
pub fn reason(call: &Call) -> &'static str {
    if call.subject == Subject::GuardBytes {
        return "Reads the bytes beside a buffer, to catch a write just outside it.";
    }
    REASONS.iter().find(|(words, _)| words.iter().any(|word| call.name.contains(word))).map_or("", |(_, reason)| reason)
}
