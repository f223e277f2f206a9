//! A scratch folder to run kernelpad in.

pub mod macros;
pub mod quirks;
#[cfg(target_os = "linux")]
pub mod window;

use image::RgbaImage;
use std::{
    fs,
    path::{Path, PathBuf},
    process::{Child, Command},
    time::{Duration, Instant},
};

/// How long a test waits for something that should happen. It is no measure of speed.
fn patience() -> Duration {
    Duration::from_secs(std::env::var("KERNELPAD_PATIENCE").map_or(120, |seconds| seconds.parse().unwrap()))
}

/// The binary under test. `KERNELPAD_BINARY` names another, such as a release build.
pub fn binary() -> PathBuf {
    std::env::var_os("KERNELPAD_BINARY").map_or(env!("CARGO_BIN_EXE_kernelpad").into(), Into::into)
}

/// The device under test: PoCL on Linux, and elsewhere the default one. `KERNELPAD_TEST_DEVICE` names another.
pub fn device() -> String {
    std::env::var("KERNELPAD_TEST_DEVICE").unwrap_or(if cfg!(target_os = "linux") { "Portable" } else { "" }.into())
}

/// A file of the repository, in which Cargo starts tests.
pub fn repository(path: &str) -> PathBuf {
    std::path::absolute(path).unwrap()
}

#[track_caller]
pub fn eventually(what: &str, mut holds: impl FnMut() -> bool) {
    let started = Instant::now();
    while !holds() {
        assert!(started.elapsed() < patience(), "waited in vain for {what}");
        std::thread::sleep(Duration::from_millis(2));
    }
}

/// A process that ends with the test, however that ends.
pub struct Running(pub Child);

impl Drop for Running {
    fn drop(&mut self) {
        _ = self.0.kill();
        _ = self.0.wait();
    }
}

pub struct Sandbox {
    folder: tempfile::TempDir,
    pub environment: Vec<(&'static str, String)>,
}

/// A finished run.
pub struct Ran {
    pub status: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

impl Ran {
    /// Checks the exit status, and that the output says each of `words`.
    #[track_caller]
    pub fn expect(self, status: i32, words: &[&str]) -> Self {
        let all = format!("{}{}", self.stdout, self.stderr);
        assert_eq!(self.status, Some(status), "{all}");
        words.iter().for_each(|word| assert!(all.contains(word), "`{word}` is missing from:\n{all}"));
        self
    }
}

impl Sandbox {
    /// It holds the cases, has a space and an accent in its path, and runs on the [`device`].
    pub fn new() -> Self {
        let folder = tempfile::Builder::new().prefix("kernel é ").tempdir().unwrap();
        for case in fs::read_dir(repository("tests/cases")).unwrap().flatten() {
            fs::write(folder.path().join(case.file_name()), fs::read(case.path()).unwrap()).unwrap();
        }
        let home = folder.path().join("home").display().to_string();
        let environment = [
            ("KERNELPAD_HOME", &*home),
            ("KERNELPAD_DEVICE", &device()),
            ("LP_CL", "1"),
            ("RUSTICL_ENABLE", "llvmpipe"),
        ];
        Self { environment: environment.map(|(name, value)| (name, value.into())).into(), folder }
    }

    pub fn with(mut self, name: &'static str, value: &str) -> Self {
        self.environment.push((name, value.into()));
        self
    }

    pub fn path(&self, name: &str) -> PathBuf {
        kernelpad::storage::files::canonical(self.folder.path()).unwrap().join(name)
    }

    pub fn write(&self, name: &str, contents: impl AsRef<[u8]>) -> &Self {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        fs::write(self.path(name), contents).unwrap();
        self
    }

    pub fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap_or_default()
    }

    /// The names in a folder, hidden ones too, in order.
    pub fn list(&self, folder: &str) -> Vec<String> {
        let paths = kernelpad::storage::files::list(&self.path(folder)).unwrap_or_default();
        paths.iter().map(|path| kernelpad::paths::name(path)).collect()
    }

    /// Replaces `old` in a file, in place.
    pub fn edit(&self, name: &str, old: &str, new: &str) {
        assert!(self.read(name).contains(old), "{name} lacks {old}");
        self.write(name, self.read(name).replace(old, new));
    }

    /// `arguments` are split at blanks; `~` stands for a blank within one.
    pub fn command(&self, program: impl AsRef<Path>, arguments: &str) -> Command {
        let mut command = Command::new(program.as_ref());
        command.args(arguments.split_whitespace().map(|word| word.replace('~', " ")));
        command.current_dir(self.folder.path()).envs(self.environment.clone());
        command
    }

    pub fn execute(&self, program: impl AsRef<Path>, arguments: &str) -> Ran {
        let output = self.command(program, arguments).output().unwrap();
        let text = |bytes| String::from_utf8_lossy(bytes).into_owned();
        Ran { status: output.status.code(), stdout: text(&output.stdout), stderr: text(&output.stderr) }
    }

    pub fn run(&self, arguments: &str) -> Ran {
        self.execute(binary(), arguments)
    }

    /// Starts kernelpad, with its standard output in the file `said`.
    pub fn start(&self, arguments: &str) -> Running {
        let said = fs::File::create(self.path("said")).unwrap();
        Running(self.command(binary(), arguments).stdout(said).spawn().unwrap())
    }

    #[track_caller]
    pub fn render(&self, arguments: &str) -> RgbaImage {
        self.run(&format!("render {arguments} -o out.png")).expect(0, &[]);
        image::open(self.path("out.png")).unwrap().into_rgba8()
    }

    /// The shape and the numbers of each of `memories` after a run.
    #[track_caller]
    pub fn dump<const N: usize>(&self, arguments: &str, memories: [&str; N]) -> [(Vec<usize>, Vec<f64>); N] {
        let dumps: String = memories.iter().map(|name| format!(" --dump {name}={name}.npy")).collect();
        self.run(&format!("render {arguments}{dumps}")).expect(0, &[]);
        memories.map(|name| {
            let input = kernelpad::media::npy::read(&fs::read(self.path(&format!("{name}.npy"))).unwrap(), 0).unwrap();
            let scalar = input.scalar.unwrap_or(kernelpad::plan::number::Scalar::F32);
            (input.shape, input.bytes.chunks_exact(scalar.size()).map(|bytes| scalar.read(bytes).real()).collect())
        })
    }

    /// The living processes that were started in this sandbox.
    pub fn processes(&self) -> Vec<u32> {
        let ids = fs::read_dir("/proc").unwrap().flatten().filter_map(|entry| entry.file_name().to_str()?.parse().ok());
        ids.filter(|id| fs::read_link(format!("/proc/{id}/cwd")).is_ok_and(|folder| folder == self.path(""))).collect()
    }
}

/// A sandbox each for PoCL, Rusticl and Oclgrind.
pub fn drivers() -> [Sandbox; 3] {
    let library = kernelpad::headless::check::oclgrind_library().expect("Oclgrind is installed").display().to_string();
    [
        Sandbox::new(),
        Sandbox::new().with("KERNELPAD_DEVICE", "rusticl"),
        Sandbox::new().with("KERNELPAD_DEVICE", "oclgrind").with("OPENCL_DYLIB_PATH", &library),
    ]
}

/// Lets the library start workers from within the tests' own process, with a home of its own.
pub fn use_in_this_process() {
    kernelpad::worker::use_program(&binary());
    // A process's id would not do for a name: Wine gives each run the same.
    let name = format!("home-{:016x}", fastrand::u64(..));
    kernelpad::folders::move_to(&Path::new(env!("CARGO_TARGET_TMPDIR")).join(name));
}

/// Checks every pixel against a formula.
#[track_caller]
pub fn assert_pixels(picture: &RgbaImage, size: (u32, u32), formula: impl Fn(u32, u32) -> [u32; 3]) {
    assert_eq!(picture.dimensions(), size);
    for (x, y, pixel) in picture.enumerate_pixels() {
        let [red, green, blue] = formula(x, y);
        assert_eq!(pixel.0.map(u32::from), [red, green, blue, 255], "at ({x}, {y})");
    }
}

/// A kernel that paints everything `[red, green, 51]`.
pub fn flat(red: u8, green: u8) -> String {
    format!(
        "kernel void flat(write_only image2d_t out, float time)\n{{\n    \
         write_imagef(out, (int2)(get_global_id(0), get_global_id(1)), (float4)({red}.0f, {green}, 51, 255) / 255);\n}}\n"
    )
}

/// The names of the built-in presets.
pub fn presets() -> Vec<String> {
    let listed = Sandbox::new().run("presets").expect(0, &[]).stdout;
    listed.lines().map(|line| line.split(' ').next().unwrap().into()).collect()
}

/// Exports a preset, builds and runs the host, and compares its picture with `render`'s.
pub fn assert_host_matches(sandbox: &Sandbox, preset: &str, language: &str, link: &str) {
    let (folder, run) = (format!("{preset}-{language}"), "--frames 3 --save host.ppm");
    sandbox.run(&format!("export {preset} --size 96x64 --lang {language} -o {folder}")).expect(0, &[]);
    let ran = match language {
        "c" => {
            sandbox.execute("make", &format!("-C {folder}")).expect(0, &[]);
            sandbox.execute(sandbox.path(&folder).join("host"), run)
        }
        // Debian's own Python is the one that sees its python3-pyopencl.
        "python" => sandbox.execute("/usr/bin/python3", &format!("{folder}/host.py {run}")),
        _ => {
            let target = Path::new(env!("CARGO_TARGET_TMPDIR")).join("hosts").display().to_string().replace(' ', "~");
            sandbox.execute(
                env!("CARGO"),
                &format!("run --manifest-path {folder}/Cargo.toml --target-dir {target} -- {run}"),
            )
        }
    };
    ran.expect(0, &[link]);
    let (expected, saved) =
        (sandbox.render(&format!("{preset} --size 96x64 --frames 3")), fs::read(sandbox.path("host.ppm")).unwrap());
    let pixels = saved[saved.len() - expected.pixels().len() * 3..].chunks(3);
    let wrong = pixels
        .zip(expected.pixels())
        .filter(|(own, expected)| (0..3).any(|channel| own[channel].abs_diff(expected[channel]) > 2))
        .count();
    // GL may break ties at the edges of triangles otherwise.
    assert!(wrong <= if preset == "waves" { 60 } else { 0 }, "{wrong} pixels of {preset} differ in {language}");
}
