//! Arithmetic on one lane's values, for the operations that the host lacks. It shares nothing with the compiler's
//! constant folder, so each can catch the other's mistakes.

pub mod approximate;
pub mod bits;
pub mod float;
pub mod narrow;
pub mod video;
