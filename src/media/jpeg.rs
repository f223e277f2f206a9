//! Notices a JPEG that is cut short or damaged, where decoders fill in grey and say nothing.

use zune_jpeg::JpegDecoder;
use zune_jpeg::errors::DecodeErrors;
use zune_jpeg::zune_core::bytestream::ZCursor;

const END_MARKER: &[u8] = b"\xff\xd9";

pub fn check_whole(bytes: &[u8]) -> anyhow::Result<()> {
    // Some cameras leave out the end marker. Only a progressive picture needs it, to say that no scan is missing.
    let is_progressive = after_headers(bytes)?.info().is_some_and(|info| info.sof.is_progressive());
    let ended = [bytes, if is_progressive { &[] } else { END_MARKER }].concat();
    let decoded = after_headers(&ended)?.decode();
    decoded.map(drop).map_err(|error| anyhow::anyhow!("the JPEG is cut short or damaged ({error})"))
}

/// A decoder that is strict from here on. Stray bytes between the headers cost no pixel.
fn after_headers(bytes: &[u8]) -> Result<JpegDecoder<ZCursor<&[u8]>>, DecodeErrors> {
    let mut decoder = JpegDecoder::new(ZCursor::new(bytes));
    decoder.set_options(decoder.options().set_strict_mode(false));
    decoder.decode_headers()?;
    decoder.set_options(decoder.options().set_strict_mode(true));
    Ok(decoder)
}
