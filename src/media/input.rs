//! Decodes the files that `@load` names.

use crate::{
    hash::key,
    paths,
    plan::{
        MAX_SIDE,
        contents::{Input, Raw},
        number::Scalar,
    },
    storage::files,
};
use image::{DynamicImage, ImageDecoder, ImageFormat, ImageReader};
use std::{io::Cursor, path::Path, sync::Arc};

/// The largest input, as a file and decoded.
pub const MAX_INPUT_BYTES: u64 = 1 << 30;

/// Whether a file's name says that it tells its own type and size, as a raw file does not.
pub fn has_header(path: &Path) -> bool {
    matches!(&*paths::extension(path), "png" | "jpg" | "jpeg" | "exr" | "npy")
}

/// The decoded file at `path`, or why there is none, in words for the user.
pub fn load(path: &Path, raw: Option<Raw>) -> Result<Arc<Input>, String> {
    decode(path, raw).map(Arc::new).map_err(|why| format!("cannot load {}: {why:#}", paths::display(path)))
}

fn decode(path: &Path, raw: Option<Raw>) -> anyhow::Result<Input> {
    let bytes = files::read(path, MAX_INPUT_BYTES)?;
    let key = key((&bytes, raw));
    if let Some(Raw { scalar, size: [width, height] }) = raw {
        let (needed, code) = (width * height * scalar.size(), scalar.code());
        anyhow::ensure!(
            bytes.len() == needed,
            "it has {} bytes, and {width}x{height} of {code} are {needed} bytes",
            bytes.len()
        );
        return Ok(Input {
            key,
            shape: vec![height, width],
            scalar: Some(scalar),
            record: None,
            picture: false,
            bytes: bytes.into_owned(),
        });
    }
    if paths::extension(path) == "npy" {
        return super::npy::read(&bytes, key);
    }
    let reader = ImageReader::new(Cursor::new(&bytes)).with_guessed_format()?;
    let is_jpeg = reader.format() == Some(ImageFormat::Jpeg);
    let mut decoder = reader.into_decoder()?;
    let (width, height) = decoder.dimensions();
    anyhow::ensure!(
        width.max(height) as usize <= MAX_SIDE && decoder.total_bytes() <= MAX_INPUT_BYTES,
        "it is {width}x{height}, and the limit is {MAX_SIDE} pixels a side and {} MiB decoded",
        MAX_INPUT_BYTES >> 20
    );
    let orientation = decoder.orientation()?;
    let mut picture = std::thread::scope(|scope| {
        let check = is_jpeg.then(|| scope.spawn(|| super::jpeg::check_whole(&bytes)));
        let picture = DynamicImage::from_decoder(decoder);
        check.map_or(Ok(()), |check| check.join().unwrap_or_else(|_| Err(anyhow::anyhow!("the JPEG is damaged"))))?;
        anyhow::Ok(picture?)
    })?;
    picture.apply_orientation(orientation);
    let channels = picture.color().channel_count();
    let scalar = match picture.color().bytes_per_pixel() / channels {
        1 => Scalar::U8,
        2 => Scalar::U16,
        _ => Scalar::F32,
    };
    let shape = vec![picture.height() as usize, picture.width() as usize, channels.into()];
    Ok(Input { key, shape, scalar: Some(scalar), record: None, picture: true, bytes: picture.into_bytes() })
}
