//! The rewrites of IR that every family needs before selection, and the means by which a family adds its own.

mod atomics;
mod carries;
mod indirect;
mod irreducible;
pub mod routines;
mod video;
mod writer;

pub use carries::expand_carries;
pub use indirect::{Callable, address_taken};
pub use irreducible::make_reducible;
pub use video::expand_video;
pub use writer::{Writer, expand_where};
