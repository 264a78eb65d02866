//! `preserved`: what the cluster held and how it was set up survive, and pods leave it in good order.

mod budgets;
mod keeper;
mod kubectl;
mod machines;
mod settings;
mod stock;

use super::{Check, Parts};

pub fn check() -> Box<dyn Check> {
    Box::new(Parts(vec![
        Box::<keeper::Planted>::default(),
        Box::<budgets::Budgets>::default(),
        Box::<stock::Stocks>::default(),
        Box::<machines::Machines>::default(),
    ]))
}
