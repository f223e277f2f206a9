//! Notices a JPEG that is cut short or damaged, where decoders fill in grey and say nothing.

use zune_jpeg::{
    JpegDecoder,
    zune_core::{bytestream::ZCursor, colorspace::ColorSpace},
};

pub fn check_whole(bytes: &[u8]) -> anyhow::Result<()> {
    let mut decoder = JpegDecoder::new(ZCursor::new(bytes));
    // Cameras leave stray bytes between the headers, so only the picture's own data is read strictly.
    decoder.set_options(decoder.options().set_strict_mode(false));
    decoder.decode_headers()?;
    decoder.set_options(decoder.options().set_strict_mode(true).jpeg_set_out_colorspace(ColorSpace::Luma));
    decoder.decode().map(drop).map_err(|error| anyhow::anyhow!("the JPEG is cut short or damaged ({error})"))
}
