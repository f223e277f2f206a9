//! AMD's compiler, driven through the same steps as ROCm's `clBuildProgram`.

use libloading::Library;
use std::ffi::{CString, c_char};

const SOURCE: u32 = 1;
const LOG: u32 = 5;
const OPENCL_1_2: u32 = 1;
/// Add the headers, compile, add the device's libraries, link those, generate code, and link it.
const STEPS: [u32; 6] = [1, 2, 3, 4, 6, 9];
const COMPILE: u32 = 2;

/// Calls a function of the library, and gives its status.
macro_rules! call {
    ($library:expr, $name:literal($($argument:expr => $type:ty),*)) => {
        // SAFETY: the types are those of amd_comgr.h, and each pointer outlives the call.
        unsafe { $library.get::<unsafe extern "C" fn($($type),*) -> u32>(concat!("amd_comgr_", $name).as_bytes()).unwrap()($($argument),*) }
    };
}

/// Whether `text` builds for `gpu`, and the log. What it allocates goes with the process.
pub fn build(text: &str, options: &[String], gpu: &str) -> (bool, String) {
    // SAFETY: it is Debian's library, and is never unloaded.
    let library =
        std::mem::ManuallyDrop::new(unsafe { Library::new("libamd_comgr.so.2") }.expect("comgr is installed"));
    let new_set = || {
        let mut set = 0;
        call!(library, "create_data_set"(&mut set => *mut u64));
        set
    };
    let (mut source, mut action, mut input) = (0, 0, new_set());
    call!(library, "create_data"(SOURCE => u32, &mut source => *mut u64));
    call!(library, "set_data"(source => u64, text.len() => usize, text.as_ptr() => *const u8));
    call!(library, "set_data_name"(source => u64, c"CompileSource".as_ptr() => *const c_char));
    call!(library, "data_set_add"(input => u64, source => u64));
    let target = CString::new(format!("amdgcn-amd-amdhsa--{gpu}")).unwrap();
    call!(library, "create_action_info"(&mut action => *mut u64));
    call!(library, "action_info_set_language"(action => u64, OPENCL_1_2 => u32));
    call!(library, "action_info_set_isa_name"(action => u64, target.as_ptr() => *const c_char));
    call!(library, "action_info_set_logging"(action => u64, true => bool));

    let options: Vec<_> = options.iter().map(|option| CString::new(&**option).unwrap()).collect();
    let pointers: Vec<_> = options.iter().map(|option| option.as_ptr()).collect();
    let mut log = String::new();
    for step in STEPS {
        let count = if step == COMPILE { pointers.len() } else { 0 };
        call!(library, "action_info_set_option_list"(action => u64, pointers.as_ptr() => *const *const c_char, count => usize));
        let output = new_set();
        let status = call!(library, "do_action"(step => u32, action => u64, input => u64, output => u64));
        log += &log_in(&library, output);
        if status != 0 {
            return (false, log);
        }
        input = output;
    }
    (true, log)
}

fn log_in(library: &Library, set: u64) -> String {
    let (mut data, mut length) = (0, 0);
    if call!(library, "action_data_get_data"(set => u64, LOG => u32, 0 => usize, &mut data => *mut u64)) != 0 {
        return String::new();
    }
    call!(library, "get_data"(data => u64, &mut length => *mut usize, std::ptr::null_mut() => *mut u8));
    let mut bytes = vec![0; length];
    call!(library, "get_data"(data => u64, &mut length => *mut usize, bytes.as_mut_ptr() => *mut u8));
    String::from_utf8_lossy(&bytes).into()
}
