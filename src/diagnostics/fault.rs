//! What can go wrong while a driver works, and what it most likely means.

use super::{
    install,
    status::{Death, Status},
    stray::Stray,
};
use crate::{
    finding::{Code, Finding},
    plan::{Plan, job::Op},
};
use serde::{Deserialize, Serialize};
use std::time::Duration;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, thiserror::Error)]
pub enum Fault {
    #[error("{call} returned {status}")]
    Call { call: String, status: Status },
    #[error("wrote {} of `{memory}` ({count} elements)", if *before { "before the start" } else { "past the end" })]
    Overrun { memory: String, count: usize, before: bool },
    /// It was stopped before it did harm, so the engine is still sound.
    #[error("{}", .0.describe(|_| None))]
    Stray(Stray),
    /// `said` is the end of its error output.
    #[error("its process {how}")]
    Died { how: Death, said: String },
    #[error("it did not finish within {:.1} s", .0.as_secs_f64())]
    Timeout(Duration),
    #[error("it was stopped after {:.1} s", .0.as_secs_f64())]
    Stopped(Duration),
    #[error("this computer has no OpenCL {}. To get one:{}", if *has_library { "device" } else { "driver" }, install::as_lines())]
    NoDevice { has_library: bool },
    #[error("no device matches `{wanted}`. The devices are {}", devices.join("; "))]
    NoSuchDevice { wanted: String, devices: Vec<String> },
    /// Its folder in the cache is gone, so it can load no program.
    #[error("the cache was deleted")]
    CacheDeleted,
    /// Something else that the work needs is not there, such as OpenCL itself.
    #[error("{0}")]
    Unavailable(String),
}

/// What the engine was doing.
#[derive(Clone, Debug, Default, PartialEq)]
pub enum Activity {
    Running(String),
    Making(String),
    Loading,
    #[default]
    Other,
}

impl From<&Op> for Activity {
    fn from(op: &Op) -> Self {
        match op {
            Op::Run(step) => Self::Running(step.kernel.clone()),
            Op::Create { name, .. } => Self::Making(name.clone()),
            Op::Load(_) => Self::Loading,
            _ => Self::Other,
        }
    }
}

const BAD_INDEX: &str = "Most often an index is out of bounds. A memory check (`kernelpad check --memory`) finds the line. \
    If it finds nothing, the driver may have miscompiled the kernel: try another device.";
const COMPILER_CRASH: &str = "This is a fault of the driver. Undo the last change, write it another way, \
    or try `// @options -cl-opt-disable`.";
const TOO_MUCH: &str =
    "The device has no room for it. Lower @size or the canvas size, or close other programs that use the device.";

impl Fault {
    /// The finding for this fault, which came during `activity` in `frame`.
    pub fn in_frame(&self, activity: &Activity, frame: u64, plan: &Plan) -> Finding {
        let (finding, place) = match activity {
            Activity::Running(kernel) => {
                let pass = plan.passes.iter().find(|pass| pass.name == *kernel);
                let message = match self {
                    Self::Stray(stray) => {
                        let deed = stray.describe(|index| Some(&*pass?.signature.arguments.get(index)?.name));
                        format!("kernel `{kernel}` {deed} in frame {frame}")
                    }
                    Self::Overrun { .. } => format!("kernel `{kernel}` {self} in frame {frame}"),
                    Self::Timeout(_) | Self::Stopped(_) => format!("kernel `{kernel}` hangs in frame {frame}: {self}"),
                    Self::Died { .. } => format!("kernel `{kernel}` crashed in frame {frame}: {self}"),
                    _ => format!("kernel `{kernel}` failed in frame {frame}: {self}"),
                };
                let grouped = pass.is_some_and(|pass| pass.grouped) && !matches!(self, Self::Stray(_));
                let barrier = if grouped { " Every work-item of a group must also reach each barrier()." } else { "" };
                (Finding::error(self.code(), message).hint(format!("{}{barrier}", self.cause())), plan.place_of(kernel))
            }
            Activity::Making(memory) => {
                let finding = Finding::error(Code::Driver, format!("cannot make `{memory}`: {self}"));
                let hint = if matches!(self, Self::Died { .. }) { TOO_MUCH } else { self.cause() };
                (finding.hint(hint), plan.memory(memory).map(|index| plan.memories[index].place.clone()))
            }
            Activity::Loading => (
                Finding::error(Code::Driver, format!("the driver cannot load the program: {self}")).hint(self.cause()),
                None,
            ),
            Activity::Other => (
                Finding::error(Code::Driver, format!("the engine failed in frame {frame}: {self}")).hint(self.cause()),
                None,
            ),
        };
        Finding { span: place.or_else(|| plan.passes.first().map(|pass| pass.place.clone())), ..finding }
    }

    /// The finding for this fault, which came while building.
    pub fn in_build(&self) -> Finding {
        match self {
            Self::Died { said, .. } => {
                let said = said.lines().next().unwrap_or_default();
                Finding::error(Code::CompilerFault, format!("the driver's compiler crashed: {self}"))
                    .hint(format!("{COMPILER_CRASH} {said}").trim())
            }
            Self::Call { .. } | Self::NoDevice { .. } | Self::NoSuchDevice { .. } | Self::Unavailable(_) => {
                Finding::error(Code::Driver, format!("the driver cannot build this: {self}")).hint(self.cause())
            }
            _ => Finding::error(Code::CompilerFault, format!("the driver's compiler gave no answer: {self}"))
                .hint("Long unrolled loops, huge private arrays and macros that grow without end do this."),
        }
    }

    /// What a process that has died wrote last.
    pub fn last_words(&self) -> &str {
        if let Self::Died { said, .. } = self { said } else { "" }
    }

    /// What the call has returned, if this is a call's failure.
    pub fn status(&self) -> Option<i32> {
        if let Self::Call { status, .. } = self { Some(status.0) } else { None }
    }

    /// Whether the driver has found it while it waited for a kernel.
    pub fn is_in_kernel(&self) -> bool {
        matches!(self, Self::Call { call, .. } if call == "clFinish")
    }

    /// The kind of finding that it is in a kernel.
    fn code(&self) -> Code {
        match self {
            Self::Overrun { .. } | Self::Stray(_) => Code::OutOfBounds,
            Self::Died { .. } => Code::Crash,
            Self::Timeout(_) | Self::Stopped(_) => Code::Hang,
            _ => Code::Driver,
        }
    }

    /// The likely cause.
    pub fn cause(&self) -> &'static str {
        use opencl3::error_codes::*;
        let (call, status) = match self {
            Self::Call { call, status } => (&**call, status.0),
            Self::Stray(stray) => return stray.cause(),
            Self::Overrun { .. } => {
                return "An index is just out of bounds. Check it against the size, or raise @size. A memory check (`kernelpad check --memory`) finds the line.";
            }
            Self::Timeout(_) | Self::Stopped(_) => {
                return "Look for a loop whose condition never turns false with the present values.";
            }
            Self::Died { how: Death::Killed, .. } => {
                return "Something outside ended it; the system does so when memory runs out.";
            }
            Self::Died { how: Death::Arithmetic, .. } => return "An integer was divided by zero.",
            Self::Died { .. } => return BAD_INDEX,
            Self::NoDevice { .. } | Self::NoSuchDevice { .. } | Self::CacheDeleted | Self::Unavailable(_) => {
                return "`kernelpad doctor` lists the devices.";
            }
        };
        match status {
            CL_MEM_OBJECT_ALLOCATION_FAILURE
            | CL_OUT_OF_HOST_MEMORY
            | CL_INVALID_BUFFER_SIZE
            | CL_INVALID_IMAGE_SIZE => TOO_MUCH,
            CL_OUT_OF_RESOURCES if call == "clEnqueueNDRangeKernel" => {
                "The kernel needs more registers, local or private memory than this work-group size leaves it. Lower @local, or shrink its arrays."
            }
            CL_OUT_OF_RESOURCES if call.starts_with("clCreate") => TOO_MUCH,
            CL_IMAGE_FORMAT_NOT_SUPPORTED | CL_INVALID_IMAGE_FORMAT_DESCRIPTOR => {
                "This device lacks that image format. Every device has rgba8, rgba16f and rgba32f."
            }
            CL_INVALID_WORK_GROUP_SIZE | CL_INVALID_WORK_ITEM_SIZE => {
                "The work-group size does not fit this kernel on this device. Lower @local."
            }
            CL_INVALID_GLOBAL_WORK_SIZE => "The range is larger than this device can count. Lower @global.",
            CL_INVALID_ARG_SIZE | CL_INVALID_ARG_VALUE | CL_INVALID_KERNEL_ARGS | CL_INVALID_MEM_OBJECT => {
                "The driver refuses an argument. Pass large structs through a constant pointer."
            }
            CL_INVALID_BINARY | CL_BUILD_PROGRAM_FAILURE | CL_INVALID_PROGRAM_EXECUTABLE => {
                "The driver cannot finish this program. A function may lack a body."
            }
            CL_INVALID_GL_SHAREGROUP_REFERENCE_KHR => "OpenGL runs on another device than OpenCL.",
            CL_DEVICE_NOT_AVAILABLE => "Another program holds the device, or it is being reset.",
            _ => BAD_INDEX,
        }
    }
}
