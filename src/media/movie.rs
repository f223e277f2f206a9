//! Writes frames to PNG, EXR, GIF or MP4, on a thread of its own so that rendering goes on.

use crate::{
    console, paths,
    storage::{Changes, Staged, files},
};
use anyhow::{Context, anyhow, bail, ensure};
use image::{
    Delay, DynamicImage, Frame, ImageFormat,
    codecs::gif::{GifEncoder, Repeat},
};
use std::{
    io::{self, Write},
    path::{Path, PathBuf},
    process::Stdio,
    sync::mpsc,
    thread::JoinHandle,
};

/// How many frames may wait for the encoder. This bounds memory, whatever the number of frames.
const BACKLOG: usize = 3;
/// Players need even sides, and guess any of the four colour tags that is missing. The pixels are sRGB.
const MP4_FILTERS: [&str; 4] = [
    "pad=ceil(iw/2)*2:ceil(ih/2)*2",
    "scale=out_color_matrix=bt709:out_range=tv",
    "format=yuv420p",
    "setparams=colorspace=bt709:range=tv:color_primaries=bt709:color_trc=iec61966-2-1",
];

/// What an output path asks for.
#[derive(Clone, Debug)]
pub struct Destination {
    pub path: PathBuf,
    kind: Kind,
    /// The file name around `%04d`, and its number of digits.
    numbered: Option<(String, usize, String)>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Kind {
    Still(ImageFormat),
    Gif,
    Mp4,
}

impl Destination {
    pub fn of(path: &Path) -> anyhow::Result<Self> {
        let kind = match &*paths::extension(path) {
            "png" => Kind::Still(ImageFormat::Png),
            "exr" => Kind::Still(ImageFormat::OpenExr),
            "gif" => Kind::Gif,
            "mp4" => Kind::Mp4,
            _ => bail!("{} must end in .png, .exr, .gif or .mp4", path.display()),
        };
        let name = paths::name(path);
        let pattern =
            regex::Regex::new("^(.*)%([0-9]{0,2})d(.*)$")?.captures(&name).filter(|_| matches!(kind, Kind::Still(_)));
        let numbered = pattern.map(|parts| (parts[1].into(), parts[2].parse().unwrap_or(0), parts[3].into()));
        let path = files::absolute(path);
        ensure!(
            path.parent().is_some_and(Path::is_dir),
            "cannot write {}: its folder does not exist",
            paths::display(&path)
        );
        Ok(Self { path, kind, numbered })
    }

    /// Whether it takes every frame, not only the last.
    pub fn takes_all(&self) -> bool {
        self.numbered.is_some() || !matches!(self.kind, Kind::Still(_))
    }

    /// Whether it keeps values beyond 8 bits and 0..1.
    pub fn is_precise(&self) -> bool {
        self.kind == Kind::Still(ImageFormat::OpenExr)
    }

    /// The file that holds frame `index`.
    fn file(&self, index: u64) -> PathBuf {
        match &self.numbered {
            Some((before, digits, after)) => self.path.with_file_name(format!("{before}{index:0digits$}{after}")),
            None => self.path.clone(),
        }
    }

    /// The numbered files that are there already, in order, each with its number.
    pub fn earlier_take(&self) -> Vec<(u64, PathBuf)> {
        let Some((before, _, after)) = &self.numbered else { return Vec::new() };
        let numbered = |path: PathBuf| {
            let index = paths::name(&path).strip_prefix(before)?.strip_suffix(after)?.parse().ok()?;
            (self.file(index) == path).then_some((index, path))
        };
        let neighbours = files::list(&self.path.with_file_name("")).unwrap_or_default();
        let mut take: Vec<_> = neighbours.into_iter().filter_map(numbered).collect();
        take.sort();
        take
    }
}

/// Dropping a movie waits for its encoder, and removes what that has written.
pub struct Movie {
    frames: Option<mpsc::SyncSender<DynamicImage>>,
    encoder: Option<JoinHandle<anyhow::Result<Changes>>>,
}

impl Movie {
    /// Adds the files for `count` frames to `changes`. One that cannot be written is refused now.
    pub fn start(destination: Destination, count: u64, fps: f64, mut changes: Changes) -> anyhow::Result<Self> {
        for (_, path) in destination.earlier_take().iter().take_while(|(index, _)| *index < count) {
            changes.check(path)?;
        }
        let first = changes.reserve(&destination.file(0))?;
        let (frames, queued) = mpsc::sync_channel(BACKLOG);
        let encoder = std::thread::spawn(move || {
            match destination.kind {
                Kind::Still(format) => stills(&destination, format, queued, first, &mut changes),
                Kind::Gif => first.fill(|writer| gif(writer, fps, queued)),
                Kind::Mp4 => first.attempt(|| mp4(&first.path, fps, queued)),
            }?;
            Ok(changes)
        });
        Ok(Self { frames: Some(frames), encoder: Some(encoder) })
    }

    /// Returns false once the encoder has failed. [`Self::finish`] says why.
    pub fn push(&self, frame: DynamicImage) -> bool {
        self.frames.as_ref().is_some_and(|frames| frames.send(frame).is_ok())
    }

    /// Waits for the encoder. Nothing at the destination changes until the result is committed.
    pub fn finish(&mut self) -> anyhow::Result<Changes> {
        self.frames = None;
        let encoder = self.encoder.take().context("the movie is finished already")?;
        encoder.join().map_err(|_| anyhow!("the encoder failed"))?
    }
}

impl Drop for Movie {
    fn drop(&mut self) {
        _ = self.finish();
    }
}

type Frames = mpsc::Receiver<DynamicImage>;

fn stills(
    destination: &Destination,
    format: ImageFormat,
    frames: Frames,
    first: Staged,
    changes: &mut Changes,
) -> anyhow::Result<()> {
    let mut reserved = Some(first);
    for (index, frame) in (0..).zip(frames) {
        let file = reserved.take().map_or_else(|| changes.reserve(&destination.file(index)), Ok)?;
        // Encoders write their last bytes as they are dropped, where an error is lost.
        let mut encoded = io::Cursor::new(Vec::new());
        file.fill(|writer| {
            frame.write_to(&mut encoded, format)?;
            Ok(writer.write_all(encoded.get_ref())?)
        })?;
    }
    Ok(())
}

fn gif(writer: &mut impl Write, fps: f64, frames: Frames) -> anyhow::Result<()> {
    // The encoder writes a last byte as it is dropped, where an error is lost. So it writes to memory.
    let encoded = std::cell::RefCell::new(Vec::new());
    let mut encoder = GifEncoder::new_with_speed(SharedBuffer(&encoded), 20);
    encoder.set_repeat(Repeat::Infinite)?;
    // GIF counts hundredths of a second, and players slow anything under two down to ten. So above
    // 50 a second, each frame is shown for two.
    let hundredths = |index: usize| (index as f64 * 100.0 / fps.min(50.0)).round() as u32;
    for (index, frame) in frames.into_iter().enumerate() {
        let delay = Delay::from_numer_denom_ms((hundredths(index + 1) - hundredths(index)).saturating_mul(10), 1);
        encoder.encode_frame(Frame::from_parts(frame.into_rgba8(), 0, 0, delay))?;
        writer.write_all(&encoded.take())?;
    }
    drop(encoder);
    Ok(writer.write_all(&encoded.take())?)
}

/// Bytes that can be taken out while an encoder holds their writer.
struct SharedBuffer<'a>(&'a std::cell::RefCell<Vec<u8>>);

impl Write for SharedBuffer<'_> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.0.borrow_mut().write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

fn mp4(path: &Path, fps: f64, frames: Frames) -> anyhow::Result<()> {
    let first = frames.recv()?;
    let size = (first.width(), first.height());
    let mut ffmpeg = console::windowless("ffmpeg")
        .args("-loglevel error -xerror -y -f rawvideo -pixel_format rgba".split(' '))
        .args(["-video_size", &format!("{}x{}", size.0, size.1), "-framerate", &fps.to_string()])
        .args(["-i", "-", "-vf", &MP4_FILTERS.join(",")])
        .args("-crf 18 -movflags +faststart+write_colr -f mp4".split(' '))
        .arg(path)
        .stdin(Stdio::piped())
        .stdout(Stdio::null())
        .stderr(Stdio::piped())
        .spawn()
        .context("MP4 needs ffmpeg, which could not be started; install it, or write a .gif or numbered PNGs")?;
    let mut pipe = ffmpeg.stdin.take().context("ffmpeg has no input")?;
    let ended = std::thread::spawn(|| ffmpeg.wait_with_output());
    let fed = std::iter::once(first).chain(frames).try_for_each(|frame| {
        ensure!((frame.width(), frame.height()) == size, "the picture's size changes between frames");
        Ok(pipe.write_all(&frame.into_rgba8())?)
    });
    drop(pipe);
    let output = ended.join().map_err(|_| anyhow!("ffmpeg was lost"))??;
    // Some versions report a failed write, and exit with 0 all the same.
    let said = String::from_utf8_lossy(&output.stderr).replace(&*path.to_string_lossy(), "the file");
    if let Some(complaint) = said.lines().find(|line| !line.trim().is_empty()) {
        bail!("ffmpeg failed: {}", complaint.trim());
    }
    ensure!(output.status.success(), "ffmpeg ended with {}", output.status);
    fed
}
