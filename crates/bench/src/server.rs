//! Many sessions streaming at once through one server.

use signoff_testkit::{Barrier, read, say};

use crate::measure::{peak_mb, timed};
use crate::repository::{file_name, project};

const SESSIONS: usize = 100;

pub fn measure() {
    let (project, all_streaming) = (project(50), Barrier::new());
    let half = "Some words of a long answer. ".repeat(200);
    project.model.push((0..SESSIONS).map(|_| say(&half).pause_at(&all_streaming).say(&half).and(read(&file_name(0)))));
    project.model.otherwise(say(&half));
    let served = project.serve(&[]);

    let mut clients: Vec<_> = (0..SESSIONS).map(|_| served.connect()).collect();
    let time = timed(|| {
        for client in &mut clients {
            client.say("Go");
            client.until("text_delta");
        }
        all_streaming.release();
        clients.iter_mut().for_each(|client| drop(client.finish()));
    });
    let lost = clients.iter().filter(|client| {
        let numbers: Vec<_> = client.events().iter().filter_map(|event| event["seq"].as_u64()).collect();
        let text: String = client.of("text_delta").iter().filter_map(|delta| delta["text"].as_str()).collect();
        !numbers.iter().copied().eq(1..=numbers.len() as u64) || text != half.repeat(3)
    });

    println!("| {SESSIONS} sessions at once | |\n|---|---|");
    println!("| Events received | {} |", clients.iter().map(|client| client.events().len()).sum::<usize>());
    println!("| Sessions that lost an event | {} |", lost.count());
    println!("| Peak memory | {:.0} MiB |\n| Time | {time:.0} ms |", peak_mb(served.pid()));
}
