//! What every front end relies on the session for.

mod controls;
mod joining;
mod shown;

use super::*;

fn receipt_now(client: &mut Client, receipt: &Value) -> Value {
    client.query(json!({"query": "receipt", "receipt": receipt["seq"]}))
}

/// The rows under one heading of a receipt's view.
fn rows(view: &Value, heading: &str) -> Vec<Value> {
    let sections = view["sections"].as_array().unwrap().iter().filter(|section| section["heading"] == heading);
    sections.flat_map(|section| section["rows"].as_array().unwrap().clone()).collect()
}
