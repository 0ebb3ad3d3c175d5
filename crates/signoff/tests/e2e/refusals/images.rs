//! Images are made fit on their way in, and taken out or shrunk where a service refuses them all the same.

use super::*;

fn has_images(request: &ModelRequest) -> bool {
    !request.images().is_empty()
}

fn sizes(project: &Project) -> Vec<(u32, u32)> {
    sizes_in(&last_request(project))
}

fn media_types(project: &Project) -> Vec<String> {
    last_request(project).images().iter().map(|image| image.media_type.unwrap().to_owned()).collect()
}

#[test]
fn a_tall_screenshot_is_scaled_and_the_model_is_told_its_true_size() {
    for dialect in [Dialect::Anthropic, Dialect::Responses, Dialect::Chat] {
        let project = project().dialect(dialect).file("page.png", picture("png", 41, 8_200));
        let project = project.script([read("page.png"), say("A page.")]);
        assert_contains!(outputs(&run_in(&project, "plan", 0))[0], "41 by 8200 pixels is shown at 10 by 2000");
        assert_eq!(sizes(&project), [(10, 2_000)]);
    }
}

#[test]
fn an_attachment_of_too_many_bytes_arrives_with_all_its_pixels() {
    let photo = picture("png", 1_240, 1_240);
    assert!(photo.len() > 4_600_000);
    let project = project().dialect(Dialect::Anthropic).file("photo.png", photo).script([say("Noise.")]);
    run(&project, &["What is @photo.png"]).exits(0);
    assert_eq!(sizes(&project), [(1_240, 1_240)]);
}

#[test]
fn an_images_type_is_told_by_its_content_and_rare_types_are_converted() {
    let project = project().dialect(Dialect::Anthropic).file("a.png", picture("jpg", 9, 9));
    let project = project.file("b.jpg", picture("gif", 9, 9)).file("c", picture("webp", 9, 9)).script([say("Three.")]);
    run(&project, &["See @a.png @b.jpg @c"]).exits(0);
    assert_eq!(media_types(&project), ["image/jpeg", "image/png", "image/png"]);

    let jpeg = last_request(&project).images()[0].base64.to_owned();
    let served = project.serve(&[]);
    let mut client = served.connect();
    project.model.push([say("One.")]);
    let pasted = json!([{"media_type": "image/png", "base64": jpeg}, {"media_type": "image/png", "base64": "%"}]);
    client.command(json!({"type": "user_message", "text": "And this?", "images": pasted})).unwrap();
    assert_eq!(client.finish()["outcome"], "done");
    assert_eq!(media_types(&project), ["image/jpeg"]);
    assert!(client.of("notice").iter().any(|notice| notice["text"].haystack().contains("not valid base64")));
}

#[test]
fn an_image_that_cannot_be_read_is_left_out_with_its_cause() {
    let whole = picture("png", 50, 50);
    // A GIF's sixth byte starts its width and height.
    let mut vast = picture("gif", 1, 1);
    vast[6..10].fill(0xff);
    let project = project().file("cut.png", &whole[..whole.len() / 2]).file("vast.gif", vast);
    let project = project.script([read("cut.png").and(read("vast.gif")), say("Neither.")]);
    let run = run(&project, &["See @cut.png"]).exits(0);
    assert_contains!(notices(&run), "cut.png was not attached: it is damaged");
    let results = last_request(&project).results();
    assert_contains!(results[0].output, "left out: it is damaged");
    assert_contains!(results[1].output, "too many pixels to read (65535 by 65535)");
    assert_eq!(sizes(&project), []);
}

#[test]
fn a_model_that_reads_only_text_is_refused_once_in_any_services_words() {
    for (status, words) in [
        (400, "Invalid content type. image_url is only supported by certain models."),
        (404, "No endpoints found that support image input"),
        (400, "Failed to deserialize the JSON body: unknown variant `image_url`, expected `text`"),
        (400, "qwen3-coder is not a multimodal model"),
        (400, "At most 0 image(s) may be provided in one prompt."),
        (400, "Model does not support images"),
        (400, "this model does not support image input"),
        (500, "image input is not supported - hint: if this is unexpected, you may need to provide the mmproj"),
    ] {
        let project = project().file("a.png", picture("png", 9, 9));
        let project = project.script([read("a.png"), read("./a.png"), say("I cannot see.")]);
        refuse(&project, status, words, has_images);
        let run = run_in(&project, "plan", 0);
        assert_eq!(resets(&run), ["images_rejected"], "{words}");
        assert_contains!(notices(&run), "without 1 image: this model cannot see images");
        assert_contains!(outputs(&run)[1], "This model cannot see images");
        assert_repair_holds(&project);
    }
}

#[test]
fn of_too_many_images_the_latest_stay() {
    let project = (1..=3).fold(project(), |it, side| it.file(format!("{side}.png"), picture("png", side, side)));
    let project = project.script([read("1.png"), read("2.png"), read("3.png"), say("Seen.")]);
    refuse(&project, 400, "At most 2 image(s) may be provided in one prompt.", |request| request.images().len() > 2);
    assert_eq!(resets(&run_in(&project, "plan", 0)), ["images_rejected"]);
    assert_eq!(sizes(&project), [(2, 2), (3, 3)]);
    assert_repair_holds(&project);
}

#[test]
fn a_service_with_lower_limits_gets_smaller_images() {
    for (status, words) in [(400, "image exceeds 100 KB maximum"), (413, "Request Entity Too Large")] {
        let project = project().file("wide.png", picture("png", 1_600, 40)).script([say("Seen.")]);
        refuse(&project, status, words, |request| request.images().iter().any(|it| it.base64.len() > 100_000));
        assert_eq!(resets(&run(&project, &["See @wide.png"]).exits(0)), ["images_rejected"]);
        assert_eq!(sizes(&project), [(800, 20)]);
    }
}

#[test]
fn only_the_image_that_a_service_cannot_read_goes_and_earlier_reasoning_stays() {
    for (words, cause) in [("Could not process image", "images_rejected"), ("Error 1210", "history_rejected")] {
        let project = project().dialect(Dialect::Anthropic).file("1.png", picture("png", 1, 1));
        let project = project.file("2.png", picture("png", 2, 2));
        let project = project.script([read("1.png"), think("Hmm.").and(read("2.png")), say("Seen.")]);
        refuse(&project, 400, words, |request| sizes_in(request).contains(&(2, 2)));
        assert_eq!(resets(&run_in(&project, "plan", 0)), [cause]);
        assert_eq!(sizes(&project), [(1, 1)]);
        assert_contains!(last_request(&project).text(), "Hmm.");
        assert_repair_holds(&project);
    }
}

#[test]
fn an_explorers_history_is_repaired_too() {
    let explore = call("explore", json!({"task": "What does a.png show?"}));
    let project = project().file("a.png", picture("png", 9, 9));
    let project = project.script([explore, read("a.png"), say("I cannot see it."), say("Done.")]);
    refuse(&project, 400, "scripted is not a multimodal model", has_images);
    assert!(resets(&run_in(&project, "plan", 0)).is_empty());
    assert_contains!(last_request(&project).last_result().output, "I cannot see it.");
}
