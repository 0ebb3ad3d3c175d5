//! From a proposed plan to one that is in force.

mod discussion;
mod planner;
mod vetting;

pub(crate) use self::planner::{PlanDecision, Planner, carried_plan, errors_in};
