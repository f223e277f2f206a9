//! Compiles text, and asks the driver about the result.

use super::{
    api::{Held, call, create},
    context::Context,
};
use crate::{
    bounds::{self, CheckOptions},
    diagnostics::fault::Fault,
    hash::key,
    plan::reflection::{Argument, ImageAccess, Signature, Space},
};
use opencl3::{error_codes::ClError, kernel::*, program::*};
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
    /// The call that failed, if one did.
    pub failure: Option<Fault>,
    pub log: String,
    pub kernels: Vec<Signature>,
    #[serde(with = "serde_bytes")]
    pub binary: Vec<u8>,
    /// The binary with bounds checks, where the device needs those.
    pub checked: Option<String>,
}

impl Compiled {
    /// Appends what the compiler has written elsewhere, unless the log has it already.
    pub fn add_to_log(&mut self, more: &str) {
        if !self.log.contains(more) {
            self.log = format!("{}\n{more}\n", self.log.trim_end()).trim_start().into();
        }
    }
}

impl Context {
    pub fn compile(&self, text: &str, options: &str, product: &Product) -> Result<Compiled, Fault> {
        if let Product::Checked(checks @ CheckOptions { alone: true, .. }) = product
            && let Some(compiled) = self.checked_alone(text, options, checks)
        {
            return Ok(compiled);
        }
        let program = self.program(text)?;
        let built = self.build(&program, options);
        let log = program.get_build_log(self.device_id()).unwrap_or_default();
        // Some drivers only link when a kernel is made.
        let mut compiled = match built.and_then(|()| self.signatures(&program, 0)) {
            Ok(kernels) => Compiled { log, kernels, ..Compiled::default() },
            Err(fault) => return Ok(Compiled { failure: Some(fault), log, ..Compiled::default() }),
        };
        if matches!(product, Product::Signatures) || compiled.kernels.is_empty() {
            return Ok(compiled);
        }
        compiled.binary = binary(&program)?;
        if let Product::Checked(checks) = product {
            // Loading it proves it, and leaves it in the driver's cache for the runner.
            let loads = |checked: &String| self.load(checked.as_bytes(), options).is_ok();
            compiled.checked = checks.insert_into(&compiled.binary).filter(loads);
            if compiled.checked.is_none() {
                compiled.log += UNCHECKED;
            }
        }
        Ok(compiled)
    }

    pub fn program(&self, text: &str) -> Result<Held<Program>, Fault> {
        // Some drivers crash on an empty source, and some look for its end although they are given its length.
        let terminated = format!("{}\n\0", text.replace('\0', " "));
        create("clCreateProgramWithSource", || {
            Program::create_from_source(&self.context, terminated.trim_end_matches('\0'))
        })
    }

    /// opencl3's own `build` goes on to ask for the kernels' names, and NVIDIA crashes at that where there are none.
    pub fn build(&self, program: &Program, options: &str) -> Result<(), Fault> {
        let options = CString::new(options.replace('\0', " ")).unwrap_or_default();
        call("clBuildProgram", || {
            build_program(program.get(), &[self.device_id()], &options, None, null_mut()).map_err(ClError)
        })
    }

    pub fn load(&self, binary: &[u8], options: &str) -> Result<Held<Program>, Fault> {
        // SAFETY: the device is the context's own.
        let program = create("clCreateProgramWithBinary", || unsafe {
            Program::create_from_binary(&self.context, &[self.device_id()], &[binary])
        })?;
        self.build(&program, options)?;
        Ok(program)
    }

    /// One of the engine's own programs.
    pub fn own_program(&self, text: &str, cache: Option<&dyn ProgramCache>) -> Result<Held<Program>, Fault> {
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

    /// Has only the checked form assembled. A line that the assembler refuses ends the first build
    /// early, and the driver hands out its PTX all the same. It does not promise that.
    fn checked_alone(&self, text: &str, options: &str, checks: &CheckOptions) -> Option<Compiled> {
        const REFUSED: &str = ".kernelpad_stop;";
        let program = self.program(&format!("{text}\n\n__asm__(\"{REFUSED}\");")).ok()?;
        self.build(&program, options).err()?;
        let binary = String::from_utf8(binary(&program).ok()?).ok()?.replacen(REFUSED, "", 1).into_bytes();
        let checked = checks.insert_into(&binary)?;
        let loaded = self.load(checked.as_bytes(), options).ok()?;
        let kernels = self.signatures(&loaded, bounds::ARGUMENTS).ok()?;
        Some(Compiled { kernels, binary, checked: Some(checked), ..Compiled::default() })
    }

    /// Of all kernels, each without its last `hidden` arguments.
    fn signatures(&self, program: &Program, hidden: usize) -> Result<Vec<Signature>, Fault> {
        let count = program.get_num_kernels().unwrap_or(0);
        // NVIDIA crashes when it is asked for the names of none.
        if count == 0 {
            return Ok(Vec::new());
        }
        let names = program.get_kernel_names().unwrap_or_default();
        names.split(';').take(count).map(|name| self.signature(program, name, hidden)).collect()
    }

    fn signature(&self, program: &Program, name: &str, hidden: usize) -> Result<Signature, Fault> {
        let created = super::kernel::Kernel::create(program, name)?;
        let (kernel, device) = (created.object(), self.device_id());
        let count = kernel.num_args().unwrap_or(0).saturating_sub(hidden as u32);
        let required = kernel.get_compile_work_group_size(device).unwrap_or_default();
        Ok(Signature {
            name: name.into(),
            arguments: (0..count).map(|index| argument(kernel, index)).collect(),
            required_group: required.try_into().ok().filter(|sides: &[usize; 3]| !sides.contains(&0)),
            max_group: kernel.get_work_group_size(device).unwrap_or(1),
            local_memory: kernel.get_local_mem_size(device).unwrap_or(0),
            private_memory: kernel.get_private_mem_size(device).unwrap_or(0),
        })
    }
}

fn binary(program: &Program) -> Result<Vec<u8>, Fault> {
    Ok(call("clGetProgramInfo", || program.get_binaries())?.pop().unwrap_or_default())
}

fn argument(kernel: &Kernel, index: u32) -> Argument {
    let type_name = kernel.get_arg_type_name(index).unwrap_or_default();
    let space = match kernel.get_arg_address_qualifier(index) {
        Ok(CL_KERNEL_ARG_ADDRESS_GLOBAL) => Space::Global,
        Ok(CL_KERNEL_ARG_ADDRESS_CONSTANT) => Space::Constant,
        Ok(CL_KERNEL_ARG_ADDRESS_LOCAL) => Space::Local,
        _ => Space::Private,
    };
    let access = match kernel.get_arg_access_qualifier(index) {
        _ if type_name.ends_with('*') || space == Space::Private && !type_name.starts_with("image") => None,
        Ok(CL_KERNEL_ARG_ACCESS_READ_ONLY) => Some(ImageAccess::Read),
        Ok(CL_KERNEL_ARG_ACCESS_WRITE_ONLY) => Some(ImageAccess::Write),
        Ok(CL_KERNEL_ARG_ACCESS_READ_WRITE) => Some(ImageAccess::ReadWrite),
        _ => None,
    };
    let qualifiers = kernel.get_arg_type_qualifier(index).unwrap_or(0);
    let constant = qualifiers & u64::from(CL_KERNEL_ARG_TYPE_CONST) != 0;
    Argument { name: kernel.get_arg_name(index).unwrap_or_default(), type_name, space, access, constant }
}
