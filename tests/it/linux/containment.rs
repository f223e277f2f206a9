//! A stranger's kernel touches no file of the user's: not through options, and not as native code.

use crate::support::{Sandbox, binary, drivers, use_in_this_process};
use kernelpad::{
    engine::Product,
    headless::check::oclgrind_library,
    worker::{Client, Containment, Launch, Output},
};
use std::{io::ErrorKind, net::TcpListener, time::Duration};

const KERNEL: &str = "kernel void k(global int *out) // @size 1\n{ *out = X; }\n";
const HARMFUL: &str = "-dependency-file notes.txt -MT xy";

#[test]
fn no_way_in_passes_an_unknown_option() {
    // Uncontained, so that the options are all that stands in the way.
    let sandbox = Sandbox::new().with("KERNELPAD_DEVICE", "rusticl").with("KERNELPAD_UNCONTAINED", "1");
    let harmful = format!("// @options -DX=1 {HARMFUL}\n{KERNEL}");
    sandbox.write("notes.txt", "mine").write("k.cl", KERNEL).write("harmful.cl", &harmful);
    sandbox.write("p.toml", format!("kernel = 'k.cl'\n[annotate]\n'*' = '@options -DX=1 {HARMFUL}'"));
    sandbox.write("course/a/lesson.md", "+++\ntitle = 'A'\n+++").write("course/a/starter.cl", KERNEL);
    sandbox.write("course/a/solution.cl", &harmful);
    for arguments in [
        "check harmful.cl",
        "check p.toml",
        &format!("check k.cl --annotate *=@options~-DX=1~{}", HARMFUL.replace(' ', "~")),
        "lesson 1 --from course --check",
        "export harmful.cl --lang c -o host",
    ] {
        sandbox.run(arguments).expect(1, &["`-dependency-file` is not an option that kernelpad knows"]);
        assert_eq!(sandbox.read("notes.txt"), "mine", "after {arguments}");
    }
    sandbox.write("k.cl", format!("// @options -cl-mad-enabel\n{KERNEL}"));
    sandbox.run("check k.cl").expect(1, &["k.cl:1:4: error", "Did you mean -cl-mad-enable?"]);
}

#[test]
fn a_macro_s_value_stays_text() {
    for sandbox in drivers().map(|sandbox| sandbox.with("KERNELPAD_UNCONTAINED", "1")) {
        let hidden = format!("'-DY=\"1\t{}\"'", HARMFUL.replace(' ', "\t"));
        sandbox.write("notes.txt", "mine");
        sandbox.write("k.cl", format!("// @options -DX=\"2 + 3\" {hidden} -cl-mad-enable\n{KERNEL}"));
        assert_eq!(sandbox.dump("k.cl", ["out"])[0].1, [5.0]);
        assert_eq!(sandbox.read("notes.txt"), "mine");
    }
    let sandbox = Sandbox::new();
    sandbox.write("k.cl", format!("// @options -cl-mad-enable -DY=-include\n{KERNEL}"));
    for value in ["7 // @options -DX=8 -g3", "7 /* to the end", r"7\r", r"7\n"] {
        sandbox.write("p.toml", format!("kernel = 'k.cl'\ndefines = [\"X={value}\", \"Z=\\r#error\\n#error\\\\\"]"));
        assert_eq!(sandbox.dump("p.toml", ["out"])[0].1, [7.0], "{value}");
    }
    sandbox.run("export p.toml --lang c -o host").expect(0, &[]);
    assert!(sandbox.read("host/host.c").contains("options = \"-cl-mad-enable\";"));
    sandbox
        .write("p.toml", "kernel = 'k.cl'\ndefines = [\"X\\n#error\"]")
        .run("check p.toml")
        .expect(1, &["no name for a macro"]);
}

fn assert_this_system_contains() {
    let containment = Containment::of_this_system();
    assert!(containment.files && containment.tcp, "these tests need Linux 6.7 or later, with Landlock");
}

/// The options go straight to the driver here, as if the list of known ones had a hole.
#[test]
fn no_driver_s_compiler_can_write_the_user_s_files() {
    assert_this_system_contains();
    use_in_this_process();
    let folder = tempfile::tempdir().unwrap();
    let notes = folder.path().join("notes.txt");
    let harmful = format!("-dependency-file {} -MT xy", notes.display());
    let mesa = || vec![("LP_CL", "1".into()), ("RUSTICL_ENABLE", "llvmpipe".into())];
    for (device, options, environment) in [
        ("Portable", format!("-DY=\"1\t{}\"", harmful.replace(' ', "\t")), Vec::new()),
        ("rusticl", harmful.clone(), mesa()),
        ("Clover", harmful.clone(), mesa()),
        ("oclgrind", harmful.clone(), vec![("OPENCL_DYLIB_PATH", oclgrind_library().unwrap().into())]),
    ] {
        for uncontained in [true, false] {
            std::fs::write(&notes, "mine").unwrap();
            let launch = Launch { environment: environment.clone(), uncontained, ..Launch::on(Some(device.into())) };
            let client = Client::spawn(&launch, Output::default()).unwrap();
            client.open(&launch, Vec::new()).unwrap();
            let text = format!("#define X {}\n{KERNEL}", fastrand::u16(..));
            _ = client.compile(text, &options, Product::Signatures, Duration::from_secs(120));
            client.close();
            let is_intact = std::fs::read(&notes).is_ok_and(|bytes| bytes == b"mine");
            assert_eq!(is_intact, !uncontained, "on {device}");
        }
    }
}

/// Of the CPU drivers, PoCL lets a kernel make system calls outright.
#[test]
#[cfg(target_arch = "x86_64")]
fn a_running_kernel_can_neither_write_files_nor_connect() {
    assert_this_system_contains();
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    listener.set_nonblocking(true).unwrap();
    let kernel = r#"
        static long call(long number, long a, long b, long c)
        {
            long result;
            __asm__ volatile("syscall" : "=a"(result) : "a"(number), "D"(a), "S"(b), "d"(c) : "rcx", "r11", "memory");
            return result;
        }
        // @global 1
        kernel void k(global long *out, // @size 6
                      ushort port)
        {
            const uchar address[16] = {2, 0, port >> 8, port & 255, 127, 0, 0, 1};
            out[0] = call(2, (long)"notes.txt", 01001, 0);          // open, to write and to empty
            out[1] = call(2, (long)"new.txt", 0101, 0600);          // open, to create
            out[2] = call(82, (long)"moved.txt", (long)"gone", 0);  // rename
            out[3] = call(87, (long)"deleted.txt", 0, 0);           // unlink
            out[4] = call(42, call(41, 2, 1, 0), (long)address, 16); // connect
            out[5] = call(88, (long)"..", (long)"home/cache/drivers/link", 0); // symlink, in a folder of its own
        }"#;
    let run = |sandbox: &Sandbox| {
        ["notes.txt", "moved.txt", "deleted.txt"].into_iter().for_each(|name| _ = sandbox.write(name, "mine"));
        let port = listener.local_addr().unwrap().port();
        let [(_, results)] = sandbox.write("k.cl", kernel).dump(&format!("k.cl --set port={port}"), ["out"]);
        (results, ["notes.txt", "moved.txt", "deleted.txt"].map(|name| sandbox.read(name)))
    };
    let (results, files) = run(&Sandbox::new());
    assert_eq!((results, files), (vec![-f64::from(libc::EACCES); 6], ["mine"; 3].map(String::from)));
    assert_eq!(listener.accept().map_err(|error| error.kind()).err(), Some(ErrorKind::WouldBlock));

    let (results, files) = run(&Sandbox::new().with("KERNELPAD_UNCONTAINED", "1"));
    assert!(results.iter().all(|&result| result >= 0.0) && files == [""; 3] && listener.accept().is_ok());
}

#[test]
fn every_thread_of_every_driver_is_contained() {
    assert_this_system_contains();
    for sandbox in drivers() {
        let kernel = "kernel void k(int frame, global int *out) // @size 1\n{ *out = 1; if (frame == 1) printf(\"running\\n\"); }";
        sandbox.write("k.cl", kernel);
        let mut command = sandbox.command(binary(), "render k.cl --frames 1000000000 --dump out=out.npy");
        let mut render = command.stdout(std::fs::File::create(sandbox.path("said")).unwrap()).spawn().unwrap();
        crate::support::eventually("a frame", || sandbox.read("said").contains("running"));
        let workers = sandbox.processes().into_iter().filter(|&id| id != render.id());
        let threads: Vec<_> = workers.flat_map(|id| std::fs::read_dir(format!("/proc/{id}/task")).unwrap()).collect();
        // Landlock sets this flag in the thread that it restricts, and new threads inherit both.
        let statuses =
            threads.iter().flatten().filter_map(|task| std::fs::read_to_string(task.path().join("status")).ok());
        let flags: Vec<_> = statuses.map(|status| status.contains("NoNewPrivs:\t1")).collect();
        render.kill().and_then(|()| render.wait()).unwrap();
        assert!(flags.len() >= 2 && flags.iter().all(|&flag| flag), "{flags:?}");
    }
}
