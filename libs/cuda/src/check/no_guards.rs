//! Stands for `guards` on the systems where the host's own accesses are not watched.

use crate::driver::Driver;

#[derive(Default)]
pub struct Guards;

impl Driver {
    pub fn set_guards(&mut self) {}

    pub fn lift_guards(&mut self) {
        if let Some(checker) = &mut self.checker {
            checker.guards = Guards;
        }
    }
}
