//! Reading the system's clipboard. A terminal pastes only text, so a screenshot has to be fetched.

use std::io::Cursor;

use base64::prelude::{BASE64_STANDARD, Engine};
use image::{DynamicImage, ImageFormat, RgbaImage};
use signoff_protocol::Image;

/// Providers scale larger images down, or refuse them.
const MAX_SIDE: u32 = 2000;
/// In Base64 this is just under the smallest limit among providers, 5 MB.
const MAX_BYTES: usize = 3_700_000;

pub enum Clipping {
    Image(Image),
    Text(String),
}

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("The clipboard holds neither an image nor text.")]
    Empty,
    #[error("There is no clipboard to read here, as over SSH. Save the image, and attach it with @. ({0})")]
    Unreachable(arboard::Error),
    #[error("The clipboard could not be read: {0}")]
    Unreadable(arboard::Error),
    #[error("The clipboard's image could not be converted: {0}")]
    Conversion(#[from] image::ImageError),
}

/// Blocks while the program that owns the clipboard hands it over.
pub fn read() -> Result<Clipping, Error> {
    let mut clipboard = arboard::Clipboard::new().map_err(Error::Unreachable)?;
    match clipboard.get_image() {
        Ok(arboard::ImageData { width, height, bytes }) => {
            let pixels = RgbaImage::from_raw(width as u32, height as u32, bytes.into_owned()).ok_or(Error::Empty)?;
            Ok(Clipping::Image(encode(pixels.into())?))
        }
        Err(arboard::Error::ContentNotAvailable) => clipboard.get_text().map(Clipping::Text).map_err(|_| Error::Empty),
        // Some programs hand over their text whatever they are asked for.
        Err(error) => clipboard.get_text().map(Clipping::Text).map_err(|_| Error::Unreadable(error)),
    }
}

/// PNG keeps small text sharp. A photograph may be too large for it.
fn encode(mut image: DynamicImage) -> image::ImageResult<Image> {
    if image.width().max(image.height()) > MAX_SIDE {
        image = image.thumbnail(MAX_SIDE, MAX_SIDE);
    }
    let bytes_of = |image: &DynamicImage, format| {
        let mut bytes = Cursor::new(Vec::new());
        image.write_to(&mut bytes, format).map(|()| (format, bytes.into_inner()))
    };
    let (format, bytes) = match bytes_of(&image, ImageFormat::Png)? {
        (_, png) if png.len() > MAX_BYTES => bytes_of(&image.into_rgb8().into(), ImageFormat::Jpeg)?,
        png => png,
    };
    Ok(Image { media_type: format.to_mime_type().to_owned(), base64: BASE64_STANDARD.encode(bytes) })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_wide_screenshot_is_scaled_to_what_providers_take() {
        let encoded = encode(RgbaImage::new(4000, 20).into()).unwrap();
        let decoded = image::load_from_memory(&BASE64_STANDARD.decode(encoded.base64).unwrap()).unwrap();
        assert_eq!((encoded.media_type.as_str(), decoded.width(), decoded.height()), ("image/png", 2000, 10));
    }
}
