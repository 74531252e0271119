//! Changes to a function, one to a file. The pipeline gives their order.

mod aliases;
mod copy;
mod edges;
mod expand;
mod inline;
mod promote;
mod records;

pub use aliases::Aliases;
pub use copy::Copies;
pub use edges::{split_critical_edges, split_edge};
pub use expand::expand_transfers;
pub use inline::inline_calls;
pub use promote::promote_variables;
pub use records::{call_with_addresses, pass_records_by_address};
