//! Instructions and cubins as text.

mod print;
