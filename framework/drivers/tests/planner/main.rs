//! The planner, against a model that takes each step at once.

mod model;
mod properties;
mod safeguards;
mod workers;
