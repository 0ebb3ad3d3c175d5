//! Every image passes here on its way into a conversation.

mod fit;

use signoff_protocol::Image;

use self::fit::FittedImage;
pub(crate) use self::fit::{MAX_IMAGE_SIDE, fit_image};
use crate::background::blocking;

#[derive(Default)]
pub(crate) struct Fitted {
    pub images: Vec<Image>,
    /// For the model: what was scaled, and what was left out.
    pub notes: Vec<String>,
    /// Why each of those was left out.
    pub problems: Vec<String>,
}

pub(crate) async fn fit_images(images: Vec<Image>) -> Fitted {
    let mut fitted = Fitted::default();
    for image in images {
        match blocking(move || fit_image(&image, MAX_IMAGE_SIDE)).await {
            Ok(FittedImage { image, original, size }) => {
                fitted.images.push(image);
                fitted.notes.extend((size != original).then(|| scaled_note(original, size)));
            }
            Err(why) => {
                fitted.notes.push(left_out_note(&why.to_string()));
                fitted.problems.push(why.to_string());
            }
        }
    }
    fitted
}

/// The model needs the true size to name a place in the image, or to crop it for a closer look.
pub(crate) fn scaled_note((width, height): (u32, u32), (new_width, new_height): (u32, u32)) -> String {
    format!("[An image of {width} by {height} pixels is shown at {new_width} by {new_height}.]")
}

pub(crate) fn left_out_note(why: &str) -> String {
    format!("[An image was left out: {why}.]")
}
