//! What an MCP server may bring that a service refuses, or that a model must not miss.

use super::*;

fn with_tool(schema: Value) -> Project {
    let project = project().dialect(Dialect::Anthropic).file("server.py", include_str!("server.py"));
    let server = project.path("server.py").display().to_string();
    project.run(&["mcp", "add", "odd", "--", "python3", &server, &schema.to_string()]).exits(0);
    project
}

#[test]
fn parameters_get_names_that_anthropic_takes_and_the_server_gets_its_own_back() {
    let long = "x".repeat(70);
    let project = with_tool(json!({
        "type": "object",
        "properties": {
            "$top": {"type": "integer"},
            "top": {"type": "string"},
            "accounts[]": {"type": "array", "items": {"$ref": "#/$defs/account"}},
            "body": {"type": "object"},
            "名前": {"$ref": "#/properties/$top"},
            &long: {},
        },
        "required": ["$top"],
        "$defs": {"account": {"anyOf": [{"$ref": "#/$defs/account"}, {"properties": {"@id": {}}}]}},
    }));
    let given =
        json!({"top_2": 1, "top": "a", "accounts": [{"id": 2}], "body": {"id": 3}, "parameter": 4, &long[..64]: 5});
    project.model.push([call("mcp__odd__echo", given), say("Done.")]);
    let received: Value = outputs(&run_in(&project, "full", 0))[0].parse().unwrap();
    assert_eq!(
        received,
        json!({"$top": 1, "top": "a", "accounts[]": [{"@id": 2}], "body": {"id": 3}, "名前": 4, long: 5})
    );

    let request = last_request(&project);
    let listed = request.tools().iter().position(|name| name == "mcp__odd__echo").unwrap();
    let schema = &request.body()["tools"][listed]["input_schema"];
    assert_eq!(schema["required"], json!(["top_2"]));
    assert_eq!(schema["properties"]["parameter"], json!({"$ref": "#/properties/top_2", "description": "`名前`."}));
}

#[test]
fn every_kind_of_result_reaches_the_model() {
    const PIXEL: &str = "R0lGODlhAQABAIAAAAAAAP///yH5BAEAAAAALAAAAAABAAEAAAIBRAA7";
    let text = |text: &str| json!({"type": "text", "text": text});
    let embedded = |resource: Value| json!({"content": [{"type": "resource", "resource": resource}]});
    let link = json!({"type": "resource_link", "uri": "x://a", "name": "a", "size": 7, "description": "The log."});
    #[rustfmt::skip]
    let cases = [
        (json!({"content": [text("See:"), {"type": "image", "mimeType": "image/png", "data": PIXEL}]}), "See:"),
        (json!({"content": [{"type": "audio", "mimeType": "audio/wav", "data": "UklGRiQA"}]}), "[6 bytes of audio/wav, left out]"),
        (json!({"content": [link]}), "[resource x://a (a, 7 bytes)] The log."),
        (embedded(json!({"uri": "x://b", "text": "Rain"})), "[resource x://b]\nRain"),
        (embedded(json!({"uri": "x://c", "mimeType": "text/csv", "blob": "YSxi"})), "[resource x://c]\na,b"),
        (embedded(json!({"uri": "x://d", "blob": PIXEL})), "[resource x://d]"),
        (embedded(json!({"uri": "x://e", "mimeType": "application/pdf", "blob": "JVBE"})), "[resource x://e]\n[3 bytes of application/pdf, left out]"),
        (json!({"content": [text("Found 1")], "structuredContent": {"ids": [7]}}), "Found 1\n{\"ids\":[7]}"),
        (json!({"content": [text("{ \"ids\": [7] }")], "structuredContent": {"ids": [7]}}), "{ \"ids\": [7] }"),
        (json!({"content": [text("Sun")], "structuredContent": {"result": "Sun"}}), "Sun"),
        (json!({"content": [text("Clip:"), {"type": "video", "data": "AA"}]}), "Clip:\n[video content that cannot be read, left out]"),
        (json!({"content": [text("No such city")], "isError": true}), "No such city"),
    ];
    let project = with_tool(json!({"type": "object"}));
    project.model.push(cases.iter().map(|(result, _)| call("mcp__odd__echo", json!({"result": result}))));
    project.model.push([say("Done.")]);
    let run = run_in(&project, "full", 0);
    assert_eq!(outputs(&run), cases.map(|(_, output)| output));
    assert_eq!(all(&run, "tool_finished", "is_error").pop().unwrap(), "true");
    assert_eq!(last_request(&project).images().len(), 2);
}
