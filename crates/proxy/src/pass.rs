//! One command's use of the proxy: what it may reach, and what stood in its way.

use std::sync::Arc;

use parking_lot::Mutex;
use signoff_protocol::Destination;

use crate::Proxy;
use crate::route::{self, Connection, Scheme, Trust};
use crate::terms::{Obstacle, Reach};

/// A result names a few. A crawler could otherwise fill it.
const MAX_OBSTACLES: usize = 8;

pub struct Pass {
    proxy: Arc<Proxy>,
    reach: Reach,
    obstacles: Mutex<Vec<Obstacle>>,
    /// Each connection that waits for a person holds a clone.
    waiting: Arc<()>,
}

impl Pass {
    pub fn new(proxy: Arc<Proxy>, reach: Reach) -> Self {
        Self { proxy, reach, obstacles: Mutex::default(), waiting: Arc::default() }
    }

    pub fn reach(&self) -> Reach {
        self.reach
    }

    /// If not, the proxy is there only to refuse, and to say what it refused.
    pub fn leads_anywhere(&self) -> bool {
        self.reach == Reach::Network || !self.proxy.patterns(self.reach).is_empty()
    }

    pub fn is_waiting_for_a_person(&self) -> bool {
        Arc::strong_count(&self.waiting) > 1
    }

    /// Since the last time that it was asked.
    pub fn take_obstacles(&self) -> Vec<Obstacle> {
        std::mem::take(&mut self.obstacles.lock())
    }

    /// The command has gone directly to this port of the machine's loopback.
    pub fn note_loopback(&self, port: u16) {
        let named = self.proxy.loopback_hosts(self.reach).into_iter().filter_map(|host| host.at_port(port));
        named.take(1).for_each(|destination| self.proxy.note_reached(&destination));
    }

    pub(crate) async fn connect(&self, destination: &Destination, scheme: Scheme) -> Result<Connection, Obstacle> {
        let mut connected = self.try_to_connect(destination, scheme).await;
        if let (Reach::Network, Err(closed @ Obstacle::Closed(_))) = (self.reach, &connected) {
            // The command may give up before the answer comes.
            self.note(closed);
            let _waiting = self.waiting.clone();
            self.proxy.ask_for(destination).await;
            self.obstacles.lock().retain(|obstacle| obstacle != closed);
            connected = self.try_to_connect(destination, scheme).await;
        }
        match &connected {
            Ok(_) => self.proxy.note_reached(destination),
            Err(obstacle) => self.note(obstacle),
        }
        connected
    }

    /// A name is judged before it is looked up, since the lookup alone would carry it out of the machine.
    async fn try_to_connect(&self, destination: &Destination, scheme: Scheme) -> Result<Connection, Obstacle> {
        let covering = self.proxy.patterns(self.reach).into_iter().filter(|(_, host)| host.covers(destination));
        let trust: Option<Trust> = covering.map(|(trust, _)| trust).max();
        route::connect(destination, scheme, trust.ok_or_else(|| Obstacle::Closed(destination.clone()))?).await
    }

    fn note(&self, obstacle: &Obstacle) {
        let mut obstacles = self.obstacles.lock();
        if obstacles.len() < MAX_OBSTACLES && !obstacles.contains(obstacle) {
            obstacles.push(obstacle.clone());
        }
    }
}
