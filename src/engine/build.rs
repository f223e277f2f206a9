//! Compiles text, and asks the driver about the result.

use super::{
    Engine,
    api::{Handle, failure},
    device::Context,
};
use crate::{
    bounds::{self, CheckOptions},
    diagnostics::fault::Fault,
    hash::key,
    plan::reflection::{Access, Argument, Signature, Space},
};
use opencl3::{kernel::*, program::*};
use serde::{Deserialize, Serialize};
use std::{ffi::CString, ptr::null_mut};

/// In the shape of the driver's own findings.
const UNCHECKED: &str = "\n<kernel>:1:1: warning: kernelpad cannot add bounds checks to this program, \
                        so a bad index will fault the GPU\n";

/// What a build is for.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Product {
    /// The program is only asked about.
    Signatures,
    Binary,
    /// The binary, and the same with bounds checks.
    Checked(CheckOptions),
}

/// Keeps the binaries of the engine's own programs.
pub trait ProgramCache: Send {
    fn get(&self, key: u64) -> Option<Vec<u8>>;
    fn put(&self, key: u64, binary: &[u8]);
}

/// The outcome of one build.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Compiled {
    /// The name of the error, if it failed.
    pub failure: Option<String>,
    pub log: String,
    pub kernels: Vec<Signature>,
    #[serde(with = "serde_bytes")]
    pub binary: Vec<u8>,
    /// The binary with bounds checks, where the device needs those.
    pub checked: Option<String>,
}

impl Engine {
    pub fn compile(&self, text: &str, options: &str, product: &Product) -> Result<Compiled, Fault> {
        let context = &self.context;
        if let Product::Checked(checks @ CheckOptions { alone: true, .. }) = product
            && let Some(compiled) = context.checked_alone(text, options, checks)
        {
            return Ok(compiled);
        }
        let program = context.program(text)?;
        let built = context.build(&program, options);
        let log = get_program_build_info(program.raw, context.id.id(), CL_PROGRAM_BUILD_LOG)
            .map(String::from)
            .unwrap_or_default();
        if let Err(Fault::Call { error, .. }) = built {
            return Ok(Compiled { failure: Some(error), log, ..Compiled::default() });
        }
        let mut compiled = match context.signatures(&program, 0) {
            Ok(kernels) => Compiled { log, kernels, ..Compiled::default() },
            // Some drivers only link now.
            Err(fault) => return Ok(Compiled { failure: Some(fault.to_string()), log, ..Compiled::default() }),
        };
        if !matches!(product, Product::Signatures) && !compiled.kernels.is_empty() {
            compiled.binary = binary(&program)?;
            if let Product::Checked(checks) = product {
                // Loading it proves it, and leaves it in the driver's cache for the runner.
                let loads = |checked: &String| context.load(checked.as_bytes(), options).is_ok();
                compiled.checked = checks.insert_into(&compiled.binary).filter(loads);
                if compiled.checked.is_none() {
                    compiled.log += UNCHECKED;
                }
            }
        }
        Ok(compiled)
    }
}

fn binary(program: &Handle) -> Result<Vec<u8>, Fault> {
    let binaries =
        get_program_info(program.raw, CL_PROGRAM_BINARIES).map_err(|status| failure("clGetProgramInfo", status))?;
    Ok(binaries.to_vec_vec_uchar().pop().unwrap_or_default())
}

fn c_string(text: &str) -> CString {
    CString::new(text.replace('\0', " ")).unwrap_or_default()
}

impl Context {
    pub fn program(&self, text: &str) -> Result<Handle, Fault> {
        // Some drivers crash on an empty source.
        let text = c_string(&format!("{text}\n"));
        // SAFETY: one C string, which outlives the call.
        unsafe {
            cl_create!(
                clCreateProgramWithSource(self.context.raw, 1, &text.as_ptr(), std::ptr::null()),
                clReleaseProgram
            )
        }
    }

    pub fn build(&self, program: &Handle, options: &str) -> Result<(), Fault> {
        let options = c_string(options);
        // SAFETY: with no callback the call blocks, so the options outlive it.
        unsafe { cl!(clBuildProgram(program.raw, 1, &self.id.id(), options.as_ptr(), None, null_mut())) }
    }

    pub fn load(&self, binary: &[u8], options: &str) -> Result<Handle, Fault> {
        let (bytes, length) = (binary.as_ptr(), binary.len());
        // SAFETY: one binary of the given length, which outlives the call.
        let program = unsafe {
            cl_create!(
                clCreateProgramWithBinary(self.context.raw, 1, &self.id.id(), &length, &bytes, null_mut()),
                clReleaseProgram
            )
        }?;
        self.build(&program, options).map(|()| program)
    }

    /// One of the engine's own programs.
    pub fn own_program(&self, text: &str, cache: Option<&dyn ProgramCache>) -> Result<Handle, Fault> {
        let key = key((text, self.device.identity()));
        if let Some(program) = cache.and_then(|cache| self.load(&cache.get(key)?, "").ok()) {
            return Ok(program);
        }
        let program = self.program(text)?;
        self.build(&program, "")?;
        if let Some(cache) = cache {
            cache.put(key, &binary(&program)?);
        }
        Ok(program)
    }

    pub fn kernel(&self, program: &Handle, name: &str) -> Result<Handle, Fault> {
        let name = c_string(name);
        // SAFETY: the program is alive, and the name outlives the call.
        unsafe { cl_create!(clCreateKernel(program.raw, name.as_ptr()), clReleaseKernel) }
    }

    /// Has only the checked form assembled. A line that the assembler refuses ends the first build
    /// early, and the driver hands out its PTX all the same. It does not promise that.
    fn checked_alone(&self, text: &str, options: &str, checks: &CheckOptions) -> Option<Compiled> {
        const REFUSED: &str = ".kernelpad_stop;";
        let program = self.program(&format!("{text}\n\n__asm__(\"{REFUSED}\");")).ok()?;
        self.build(&program, options).err()?;
        let binary = String::from_utf8(binary(&program).ok()?).ok()?.replacen(REFUSED, "", 1).into_bytes();
        let checked = checks.insert_into(&binary)?;
        let kernels = self.signatures(&self.load(checked.as_bytes(), options).ok()?, bounds::ARGUMENTS).ok()?;
        Some(Compiled { kernels, binary, checked: Some(checked), ..Compiled::default() })
    }

    /// Of all kernels, each without its last `hidden` arguments.
    fn signatures(&self, program: &Handle, hidden: usize) -> Result<Vec<Signature>, Fault> {
        let count = get_program_info(program.raw, CL_PROGRAM_NUM_KERNELS).map_or(0, usize::from);
        // NVIDIA crashes when it is asked for the names of none.
        if count == 0 {
            return Ok(Vec::new());
        }
        let names = get_program_info(program.raw, CL_PROGRAM_KERNEL_NAMES).map(String::from).unwrap_or_default();
        names.split(';').take(count).map(|name| self.signature(program, name, hidden)).collect()
    }

    fn signature(&self, program: &Handle, name: &str, hidden: usize) -> Result<Signature, Fault> {
        let kernel = self.kernel(program, name)?;
        let group = |what| get_kernel_work_group_info(kernel.raw, self.id.id(), what);
        let count = get_kernel_info(kernel.raw, CL_KERNEL_NUM_ARGS).map_or(0, u32::from).saturating_sub(hidden as u32);
        let required =
            group(CL_KERNEL_COMPILE_WORK_GROUP_SIZE).ok().and_then(|sides| sides.to_vec_size().try_into().ok());
        Ok(Signature {
            name: name.into(),
            arguments: (0..count).map(|index| argument(&kernel, index)).collect(),
            required_group: required.filter(|sides: &[usize; 3]| !sides.contains(&0)),
            max_group: group(CL_KERNEL_WORK_GROUP_SIZE).map_or(1, usize::from),
            local_memory: group(CL_KERNEL_LOCAL_MEM_SIZE).map_or(0, u64::from),
            private_memory: group(CL_KERNEL_PRIVATE_MEM_SIZE).map_or(0, u64::from),
        })
    }
}

fn argument(kernel: &Handle, index: u32) -> Argument {
    let info = |what| get_kernel_arg_info(kernel.raw, index, what);
    let type_name = info(CL_KERNEL_ARG_TYPE_NAME).map(String::from).unwrap_or_default();
    let space = match info(CL_KERNEL_ARG_ADDRESS_QUALIFIER).map(u32::from) {
        Ok(CL_KERNEL_ARG_ADDRESS_GLOBAL) => Space::Global,
        Ok(CL_KERNEL_ARG_ADDRESS_CONSTANT) => Space::Constant,
        Ok(CL_KERNEL_ARG_ADDRESS_LOCAL) => Space::Local,
        _ => Space::Private,
    };
    let access = match info(CL_KERNEL_ARG_ACCESS_QUALIFIER).map(u32::from) {
        _ if type_name.ends_with('*') || space == Space::Private && !type_name.starts_with("image") => None,
        Ok(CL_KERNEL_ARG_ACCESS_READ_ONLY) => Some(Access::Read),
        Ok(CL_KERNEL_ARG_ACCESS_WRITE_ONLY) => Some(Access::Write),
        Ok(CL_KERNEL_ARG_ACCESS_READ_WRITE) => Some(Access::ReadWrite),
        _ => None,
    };
    let constant =
        info(CL_KERNEL_ARG_TYPE_QUALIFIER).is_ok_and(|bits| u64::from(bits) & u64::from(CL_KERNEL_ARG_TYPE_CONST) != 0);
    Argument {
        name: info(CL_KERNEL_ARG_NAME).map(String::from).unwrap_or_default(),
        type_name,
        space,
        access,
        constant,
    }
}
