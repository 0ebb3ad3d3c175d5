//! The one loop. The main agent, explorers and the architect are this loop with other conversations, tools and limits.

mod agent_loop;
mod agents;
mod circles;
mod conversation;
mod editing;
mod logged;
mod recovery;
mod repairs;
mod unlogged;

pub(crate) use self::agent_loop::Agent;
pub(crate) use self::agents::{Agents, Staffing};
pub(crate) use self::conversation::Conversation;
pub(crate) use self::logged::Logged;
pub(crate) use self::unlogged::Unlogged;
