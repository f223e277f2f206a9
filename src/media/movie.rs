//! Writes frames to PNG, EXR, GIF or MP4, on a thread of its own so that rendering goes on.

use crate::source::files::{self, Replacement};
use anyhow::{Context, anyhow, bail, ensure};
use image::{
    Delay, DynamicImage, Frame, ImageFormat,
    codecs::gif::{GifEncoder, Repeat},
};
use std::{
    io::{BufWriter, Write},
    path::{Path, PathBuf},
    process::{Command, Stdio},
    sync::mpsc,
    thread::JoinHandle,
};

/// How many frames may wait for the encoder. This bounds memory, whatever the number of frames.
const BACKLOG: usize = 3;

/// What an output path asks for.
#[derive(Clone, Debug)]
pub struct Destination {
    path: PathBuf,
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
        let kind = match &*files::extension(path) {
            "png" => Kind::Still(ImageFormat::Png),
            "exr" => Kind::Still(ImageFormat::OpenExr),
            "gif" => Kind::Gif,
            "mp4" => Kind::Mp4,
            _ => bail!("{} must end in .png, .exr, .gif or .mp4", path.display()),
        };
        let name = files::name(path);
        let pattern =
            regex::Regex::new("^(.*)%([0-9]{0,2})d(.*)$")?.captures(&name).filter(|_| matches!(kind, Kind::Still(_)));
        let numbered = pattern.map(|parts| (parts[1].into(), parts[2].parse().unwrap_or(0), parts[3].into()));
        let path = files::absolute(path);
        ensure!(
            path.parent().is_some_and(Path::is_dir),
            "cannot write {}: its folder does not exist",
            files::display(&path)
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
}

/// Nothing at the destination changes until [`Self::finish`].
pub struct Movie {
    frames: mpsc::SyncSender<DynamicImage>,
    encoder: JoinHandle<anyhow::Result<Vec<files::Pending>>>,
}

impl Movie {
    pub fn start(destination: Destination, fps: f64) -> Self {
        let (frames, queued) = mpsc::sync_channel(BACKLOG);
        let encoder = std::thread::spawn(move || {
            let written = match destination.kind {
                Kind::Still(format) => stills(&destination, format, queued),
                Kind::Gif => gif(&destination.path, fps, queued),
                Kind::Mp4 => mp4(&destination.path, fps, queued),
            };
            written.with_context(|| format!("cannot write {}", files::display(&destination.path)))
        });
        Self { frames, encoder }
    }

    /// Returns false once the encoder has failed. [`Self::finish`] says why.
    pub fn push(&self, frame: DynamicImage) -> bool {
        self.frames.send(frame).is_ok()
    }

    fn wait(self) -> anyhow::Result<Vec<files::Pending>> {
        drop(self.frames);
        self.encoder.join().map_err(|_| anyhow!("the encoder failed"))?
    }

    pub fn finish(self) -> anyhow::Result<()> {
        Ok(self.wait()?.into_iter().try_for_each(files::Pending::commit)?)
    }

    /// Removes what was written so far.
    pub fn abandon(self) {
        _ = self.wait();
    }
}

type Frames = mpsc::Receiver<DynamicImage>;

fn stills(destination: &Destination, format: ImageFormat, frames: Frames) -> anyhow::Result<Vec<files::Pending>> {
    let write = |(index, frame): (usize, DynamicImage)| {
        let path = match &destination.numbered {
            Some((before, digits, after)) => {
                destination.path.with_file_name(format!("{before}{index:0digits$}{after}"))
            }
            None => destination.path.clone(),
        };
        let mut replacement = Replacement::of(&path)?;
        let mut writer = BufWriter::new(&mut replacement.file);
        frame.write_to(&mut writer, format)?;
        writer.into_inner().map_err(std::io::IntoInnerError::into_error)?;
        Ok(replacement.close())
    };
    frames.into_iter().enumerate().map(write).collect()
}

fn gif(path: &Path, fps: f64, frames: Frames) -> anyhow::Result<Vec<files::Pending>> {
    let mut replacement = Replacement::of(path)?;
    let mut encoder = GifEncoder::new_with_speed(BufWriter::new(&mut replacement.file), 20);
    encoder.set_repeat(Repeat::Infinite)?;
    // GIF counts hundredths of a second, and players slow anything under two down to ten. So above
    // 50 a second, each frame is shown for two.
    let hundredths = |index: usize| (index as f64 * 100.0 / fps.min(50.0)).round() as u32;
    for (index, frame) in frames.into_iter().enumerate() {
        let delay = Delay::from_numer_denom_ms((hundredths(index + 1) - hundredths(index)).saturating_mul(10), 1);
        encoder.encode_frame(Frame::from_parts(frame.into_rgba8(), 0, 0, delay))?;
    }
    drop(encoder);
    Ok(vec![replacement.close()])
}

fn mp4(path: &Path, fps: f64, frames: Frames) -> anyhow::Result<Vec<files::Pending>> {
    let replacement = Replacement::of(path)?;
    let first = frames.recv()?;
    let size = (first.width(), first.height());
    let mut ffmpeg = Command::new("ffmpeg")
        .args("-loglevel fatal -y -f rawvideo -pixel_format rgba".split(' '))
        .args(["-video_size", &format!("{}x{}", size.0, size.1), "-framerate", &fps.to_string()])
        // Players need even sides, and to be told the colour matrix.
        .args("-i - -vf pad=ceil(iw/2)*2:ceil(ih/2)*2,scale=out_color_matrix=bt709 -colorspace bt709".split(' '))
        .args("-pix_fmt yuv420p -crf 18 -movflags +faststart -f mp4".split(' '))
        .arg(replacement.file.path())
        .stdin(Stdio::piped())
        .stderr(Stdio::piped())
        .spawn()
        .context("MP4 needs ffmpeg, which could not be started; install it, or write a .gif or numbered PNGs")?;
    let mut pipe = ffmpeg.stdin.take().context("ffmpeg has no input")?;
    let fed = std::iter::once(first).chain(frames).try_for_each(|frame| {
        ensure!((frame.width(), frame.height()) == size, "the picture's size changes between frames");
        Ok(pipe.write_all(&frame.into_rgba8())?)
    });
    drop(pipe);
    let output = ffmpeg.wait_with_output()?;
    ensure!(output.status.success(), "ffmpeg failed: {}", String::from_utf8_lossy(&output.stderr).trim());
    fed.map(|()| vec![replacement.close()])
}
