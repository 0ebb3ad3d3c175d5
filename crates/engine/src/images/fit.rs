//! Making an image one that every service takes, since a session may move from one to another.

use std::io::Cursor;

use base64::prelude::{BASE64_STANDARD, Engine};
use image::codecs::jpeg::JpegEncoder;
use image::imageops::FilterType;
use image::metadata::Orientation;
use image::{DynamicImage, ImageDecoder, ImageError, ImageFormat, ImageReader, Rgb, RgbImage};
use signoff_protocol::Image;

/// Anthropic's limit for a request with over 20 images. Services scale down to about this before a model looks.
pub(crate) const MAX_IMAGE_SIDE: u32 = 2_000;
/// 5 MB as base64, the lowest limit among the services.
const MAX_BYTES: usize = 3_750_000;
/// A small file can claim any number of pixels. This holds a photograph of 80 million.
const MAX_DECODED_BYTES: u64 = 256 << 20;
/// Keeps small print legible.
const JPEG_QUALITY: u8 = 85;

#[derive(Debug, thiserror::Error)]
pub(crate) enum UnfitImage {
    #[error("it is not a PNG, JPEG, GIF or WebP image")]
    Type,
    #[error("it has too many pixels to read ({0} by {1})")]
    Pixels(u32, u32),
    #[error("it is damaged ({0})")]
    Damaged(#[from] ImageError),
    #[error("it is not valid base64")]
    Base64(#[from] base64::DecodeError),
}

#[derive(Debug)]
pub(crate) struct FittedImage {
    pub image: Image,
    /// Width and height, as given and as they are now.
    pub original: (u32, u32),
    pub size: (u32, u32),
}

/// A sound PNG or JPEG with no side over `max_side`. One that is so already keeps its bytes. Its label is not trusted.
pub(crate) fn fit_image(image: &Image, max_side: u32) -> Result<FittedImage, UnfitImage> {
    let bytes = BASE64_STANDARD.decode(image.base64.split_ascii_whitespace().collect::<String>())?;
    let format = image::guess_format(&bytes).ok().filter(ImageFormat::reading_enabled).ok_or(UnfitImage::Type)?;
    let (mut pixels, orientation) = decode(&bytes, format)?;
    pixels.apply_orientation(orientation);
    let original = (pixels.width(), pixels.height());
    let fitted = |bytes: &[u8], format: ImageFormat, size| {
        let image = Image { media_type: format.to_mime_type().to_owned(), base64: BASE64_STANDARD.encode(bytes) };
        Ok(FittedImage { image, original, size })
    };

    // Gemini takes no GIF, and several local servers no WebP.
    let is_as_wanted = matches!(format, ImageFormat::Png | ImageFormat::Jpeg) && longest_side(&pixels) <= max_side;
    if is_as_wanted && bytes.len() <= MAX_BYTES {
        return fitted(&bytes, format, original);
    }
    let mut pixels = scaled(pixels, max_side);
    if format != ImageFormat::Jpeg && !is_as_wanted {
        let mut png = Cursor::new(Vec::new());
        pixels.write_to(&mut png, ImageFormat::Png)?;
        if png.get_ref().len() <= MAX_BYTES {
            return fitted(png.get_ref(), ImageFormat::Png, (pixels.width(), pixels.height()));
        }
    }
    loop {
        let mut jpeg = Vec::new();
        JpegEncoder::new_with_quality(&mut jpeg, JPEG_QUALITY).encode_image(&on_white(&pixels))?;
        if jpeg.len() <= MAX_BYTES {
            return fitted(&jpeg, ImageFormat::Jpeg, (pixels.width(), pixels.height()));
        }
        let smaller = longest_side(&pixels) * 3 / 4;
        pixels = scaled(pixels, smaller);
    }
}

/// Of an animation, the first frame.
fn decode(bytes: &[u8], format: ImageFormat) -> Result<(DynamicImage, Orientation), UnfitImage> {
    let mut decoder = ImageReader::with_format(Cursor::new(bytes), format).into_decoder()?;
    let (width, height) = decoder.dimensions();
    if decoder.total_bytes() > MAX_DECODED_BYTES {
        return Err(UnfitImage::Pixels(width, height));
    }
    let orientation = decoder.orientation().unwrap_or(Orientation::NoTransforms);
    Ok((DynamicImage::from_decoder(decoder)?, orientation))
}

fn longest_side(pixels: &DynamicImage) -> u32 {
    pixels.width().max(pixels.height())
}

fn scaled(pixels: DynamicImage, side: u32) -> DynamicImage {
    match longest_side(&pixels) {
        longest if longest <= side => pixels,
        // Averaging is coarse for a small step, and filtering needs much memory for a large one.
        longest if longest / 2 >= side => pixels.thumbnail(side, side),
        _ => pixels.resize(side, side, FilterType::Triangle),
    }
}

/// JPEG has no transparency, and what is under a clear pixel is usually black, like the text beside it.
fn on_white(pixels: &DynamicImage) -> RgbImage {
    if !pixels.color().has_alpha() {
        return pixels.to_rgb8();
    }
    let clear = pixels.to_rgba8();
    RgbImage::from_fn(clear.width(), clear.height(), |x, y| {
        let [red, green, blue, alpha] = clear.get_pixel(x, y).0;
        Rgb([red, green, blue].map(|colour| 255 - (u16::from(255 - colour) * u16::from(alpha) / 255) as u8))
    })
}
