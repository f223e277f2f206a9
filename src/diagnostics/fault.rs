//! What can go wrong while a driver works, and what it most likely means.

use super::stray::Stray;
use crate::{
    finding::{Code, Finding},
    plan::{Plan, job::Op},
};
use serde::{Deserialize, Serialize};
use std::time::Duration;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, thiserror::Error)]
pub enum Fault {
    /// `error` is the name of the status, such as `CL_OUT_OF_RESOURCES`.
    #[error("{call} returned {error}")]
    Call { call: String, error: String },
    #[error("wrote {} of `{memory}` ({count} elements)", if *before { "before the start" } else { "past the end" })]
    Overrun { memory: String, count: usize, before: bool },
    /// It was stopped before it did harm, so the engine is still sound.
    #[error("{}", .0.describe(|_| None))]
    Stray(Stray),
    /// `how` names the signal or the exit status, and `said` is the end of its error output.
    #[error("its process {how}")]
    Died { how: String, said: String },
    #[error("it did not finish within {:.1} s", .0.as_secs_f64())]
    Timeout(Duration),
    #[error("it was stopped after {:.1} s", .0.as_secs_f64())]
    Stopped(Duration),
    /// There is no OpenCL, or no such device.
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

const BAD_INDEX: &str =
    "Most often an index is out of bounds. A memory check (`kernelpad check --memory`) finds the line.";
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
                Finding::error(Code::CompilerFault, format!("the driver's compiler crashed: {self}")).hint(
                    format!("This is a fault of the driver. Undo the last change, or write it another way. {said}")
                        .trim(),
                )
            }
            Self::Call { .. } | Self::Unavailable(_) => {
                Finding::error(Code::Driver, format!("the driver cannot build this: {self}")).hint(self.cause())
            }
            _ => Finding::error(Code::CompilerFault, format!("the driver's compiler gave no answer: {self}"))
                .hint("Long unrolled loops, huge private arrays and macros that grow without end do this."),
        }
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
        let (call, error) = match self {
            Self::Call { call, error } => (&**call, error.trim_start_matches("CL_")),
            Self::Stray(stray) => return stray.cause(),
            Self::Overrun { .. } => {
                return "An index is just out of bounds. Check it against the size, or raise @size. A memory check (`kernelpad check --memory`) finds the line.";
            }
            Self::Timeout(_) | Self::Stopped(_) => {
                return "Look for a loop whose condition never turns false with the present values.";
            }
            Self::Died { how, .. } if how.contains("SIGKILL") => {
                return "Something outside ended it; the system does so when memory runs out.";
            }
            Self::Died { how, .. } if how.contains("SIGFPE") => return "An integer was divided by zero.",
            Self::Died { .. } => return BAD_INDEX,
            Self::Unavailable(_) => return "`kernelpad doctor` lists the devices.",
        };
        match error {
            "MEM_OBJECT_ALLOCATION_FAILURE" | "OUT_OF_HOST_MEMORY" | "INVALID_BUFFER_SIZE" | "INVALID_IMAGE_SIZE" => {
                TOO_MUCH
            }
            "OUT_OF_RESOURCES" if call == "clEnqueueNDRangeKernel" => {
                "The kernel needs more registers, local or private memory than this work-group size leaves it. Lower @local, or shrink its arrays."
            }
            "OUT_OF_RESOURCES" if call.starts_with("clCreate") => TOO_MUCH,
            "IMAGE_FORMAT_NOT_SUPPORTED" | "INVALID_IMAGE_FORMAT_DESCRIPTOR" => {
                "This device lacks that image format. Every device has rgba8, rgba16f and rgba32f."
            }
            "INVALID_WORK_GROUP_SIZE" | "INVALID_WORK_ITEM_SIZE" => {
                "The work-group size does not fit this kernel on this device. Lower @local."
            }
            "INVALID_GLOBAL_WORK_SIZE" => "The range is larger than this device can count. Lower @global.",
            "INVALID_ARG_SIZE" | "INVALID_ARG_VALUE" | "INVALID_KERNEL_ARGS" | "INVALID_MEM_OBJECT" => {
                "The driver refuses an argument. Pass large structs through a constant pointer."
            }
            "INVALID_BINARY" | "BUILD_PROGRAM_FAILURE" | "INVALID_PROGRAM_EXECUTABLE" => {
                "The driver cannot finish this program. A function may lack a body."
            }
            "INVALID_GL_SHAREGROUP_REFERENCE_KHR" => "OpenGL runs on another device than OpenCL.",
            "DEVICE_NOT_AVAILABLE" => "Another program holds the device, or it is being reset.",
            _ => BAD_INDEX,
        }
    }
}
