//! Image files, and the strictest service's rules for them.

use std::io::Cursor;

use base64::prelude::{BASE64_STANDARD, Engine};
use image::{ImageFormat, ImageReader, RgbImage};
use signoff_testkit::ModelRequest;

/// A file of noise, which does not compress, in the format that `extension` names.
pub fn picture(extension: &str, width: u32, height: u32) -> Vec<u8> {
    let mut state = 1_u32;
    let noise = (0..width * height * 3).map(|_| {
        state = state.wrapping_mul(1_664_525).wrapping_add(1_013_904_223);
        state.to_be_bytes()[0]
    });
    let (pixels, mut file) = (RgbImage::from_raw(width, height, noise.collect()).unwrap(), Cursor::new(Vec::new()));
    pixels.write_to(&mut file, ImageFormat::from_extension(extension).unwrap()).unwrap();
    file.into_inner()
}

/// The width and height of each image.
pub fn sizes_in(request: &ModelRequest) -> Vec<(u32, u32)> {
    request.images().iter().map(|image| header(image.base64).unwrap().1).collect()
}

fn header(base64: &str) -> Option<(ImageFormat, (u32, u32))> {
    let reader = ImageReader::new(Cursor::new(BASE64_STANDARD.decode(base64).ok()?)).with_guessed_format().ok()?;
    Some((reader.format()?, reader.into_dimensions().ok()?))
}

pub fn check_images(request: &ModelRequest) -> Result<(), String> {
    let images = request.images();
    let max_side = if images.len() > 20 { 2_000 } else { 8_000 };
    for image in images {
        if image.base64.len() > 5 << 20 {
            return Err(format!("image exceeds 5 MB maximum: {} bytes > 5242880 bytes", image.base64.len()));
        }
        let (format, (width, height)) = header(image.base64).ok_or("Could not process image")?;
        if let Some(label) = image.media_type.filter(|label| *label != format.to_mime_type()) {
            return Err(format!("Image does not match the provided media type {label}"));
        }
        if width.max(height) > max_side {
            return Err(format!("At least one of the image dimensions exceed max allowed size: {max_side} pixels"));
        }
    }
    Ok(())
}
